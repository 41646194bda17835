"""Finding the tables in a folder, and naming whatever else is there."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.participants.declarations import scores_file
from ruleshift.participants.outputs import results_in
from ruleshift.participants.registry.participants_csv import is_registry
from ruleshift.participants.sessions.records import is_bids, is_study, session_name

TABLES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_FILES = 500_000
_LOOK_LIKE_DATA = (*TABLES, ".xls", ".xlsm", ".ods", ".numbers")
_SIDE_FILES = ("_events.tsv", "_actions.tsv", "_gaze.tsv", "_gaze.rest", ".rescued")
_NAMED = 50  # files in a note; the rest are counted


def files_under(folder: Path, suffixes: Collection[str], notes: list[str]) -> list[Path]:
    """The files of these kinds in a folder and its subfolders, in order. Any others are named in `notes`.

    Of a study only data/ is searched, and of a BIDS dataset only the events. Registries, hidden files, a
    session's other files and our own results are passed over without a note.
    """
    listed = list(islice(_walk(folder, set(), set()), MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise RuleshiftError(f"{folder} holds over {MAX_FILES:,} files. Name the folders or files to read.")
    found = [path for path, is_data in listed if is_data and path.suffix.lower() in suffixes]
    accounted_for = {*found, *(path.with_suffix(".json") for path in found)}
    unread = [path for path, _ in listed if path not in accounted_for]
    orphans = {path for path in unread if path.suffix == ".json" and _is_among_sessions(path)}
    notes += [f"The log {path.stem}.csv is missing, though its record is there." for path in sorted(orphans)]
    others = [path.relative_to(folder).as_posix() for path in unread if path not in orphans]
    if others:
        notes.append(
            f"Not read in {folder}: {listing(others, _NAMED)}. Trials are read from "
            f"{', '.join(suffixes)} files, and in a study only from those under data/."
        )
    return found


def _walk(folder: Path, visited: set[Path], results: set[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file that deserves reading or naming, and whether it lies where data belong."""
    if folder.resolve() in visited:  # a link has led back to it
        return
    visited.add(folder.resolve())
    entries = natsorted(folder.iterdir(), key=lambda path: path.name)
    if any(path.name.startswith(".ruleshift-") for path in entries):
        results = results | results_in(folder)
    if is_bids(folder):
        yield from ((path, True) for path in natsorted(folder.glob("sub-*/**/beh/*_events.tsv")))
        entries = [path for path in entries if not path.name.startswith("sub-")]
    holds_more_than_data = is_study(folder) or is_bids(folder)
    for path in entries:
        # Spreadsheets and macOS leave files that start with ~$ or a dot.
        if path.name.startswith(("~$", ".")) or path in results or is_registry(path) or _is_side_file(path):
            continue
        inside = _walk(path, visited, results) if path.is_dir() else [(path, True)]
        if not holds_more_than_data or path.name == "data":
            yield from inside
        elif path != scores_file(folder):
            yield from ((file, False) for file, _ in inside if file.suffix.lower() in _LOOK_LIKE_DATA)


def _is_among_sessions(path: Path) -> bool:
    return path.match("data/*/*") and is_study(path.absolute().parents[2])


def _is_side_file(path: Path) -> bool:
    name = session_name(path)
    return bool(name and (name.ending in _SIDE_FILES or path.suffix.lower() in (".edf", ".bak")))
