"""Finding the tables in a folder, and naming whatever else is there."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.participants.outputs import results_in
from ruleshift.participants.registry.participants_csv import is_registry
from ruleshift.participants.sessions.records import is_bids, is_study, session_name

TABLES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_FILES = 500_000
_LOOK_LIKE_DATA = (*TABLES, ".xls", ".xlsm", ".ods", ".numbers")
_SIDE_FILES = ("_events.tsv", "_actions.tsv", "_gaze.tsv", "_gaze.rest", ".rescued")
_NAMED = 50  # files in a note; the rest are counted


class _Found(NamedTuple):
    path: Path
    is_where_data_belong: bool


def files_under(folder: Path, suffixes: Collection[str], notes: list[str]) -> list[Path]:
    """The files of these kinds in a folder and its subfolders, in order. Any others are named in `notes`.

    Of a study only data/ is searched, and of a BIDS dataset only the events. Registries, hidden files, a
    session's other files and our own results are passed over without a note.
    """
    found = list(islice(_walk(folder, visited=set(), results=set()), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise RuleshiftError(f"{folder} holds over {MAX_FILES:,} files. Name the folders or files to read.")
    tables = [file.path for file in found if file.is_where_data_belong and file.path.suffix.lower() in suffixes]
    records = [path.with_suffix(".json") for path in tables]
    accounted_for = {*tables, *records}
    unread = [file.path for file in found if file.path not in accounted_for]

    lone_records = {path for path in unread if path.suffix == ".json" and _is_among_sessions(path)}
    notes += [f"The log {path.stem}.csv is missing, though its record is there." for path in sorted(lone_records)]
    others = [path.relative_to(folder).as_posix() for path in unread if path not in lone_records]
    if others:
        notes.append(
            f"Not read in {folder}: {listing(others, _NAMED)}. Trials are read from "
            f"{', '.join(suffixes)} files, and in a study only from those under data/."
        )
    return tables


def scores_file(study: Path) -> Path:
    """A study's declarations.csv, which has the scores of typed replies, or the workbook that has taken its place."""
    text_file = study / "declarations.csv"
    workbook = text_file.with_suffix(".xlsx")
    return workbook if workbook.exists() and not text_file.exists() else text_file


def _walk(folder: Path, visited: set[Path], results: set[Path]) -> Iterator[_Found]:
    """Each file that deserves reading or naming. `results` are the files that our commands have written."""
    if folder.resolve() in visited:  # A link has led back to it.
        return
    visited.add(folder.resolve())
    entries = natsorted(folder.iterdir(), key=lambda path: path.name)
    if any(path.name.startswith(".ruleshift-") for path in entries):
        results = results | results_in(folder)
    if is_bids(folder):
        for path in natsorted(folder.glob("sub-*/**/beh/*_events.tsv")):
            yield _Found(path, is_where_data_belong=True)
        entries = [path for path in entries if not path.name.startswith("sub-")]

    holds_more_than_data = is_study(folder) or is_bids(folder)
    for path in entries:
        if path in results or _is_passed_over(path):
            continue
        inside = _walk(path, visited, results) if path.is_dir() else [_Found(path, is_where_data_belong=True)]
        if not holds_more_than_data or path.name == "data":
            yield from inside
        elif path != scores_file(folder):
            for file in inside:
                if file.path.suffix.lower() in _LOOK_LIKE_DATA:
                    yield _Found(file.path, is_where_data_belong=False)


def _is_passed_over(path: Path) -> bool:
    is_hidden = path.name.startswith(("~$", "."))  # Spreadsheets and macOS leave such files.
    return is_hidden or is_registry(path) or _is_side_file(path)


def _is_among_sessions(path: Path) -> bool:
    return path.match("data/*/*") and is_study(path.absolute().parents[2])


def _is_side_file(path: Path) -> bool:
    name = session_name(path)
    if name is None:
        return False
    return name.ending in _SIDE_FILES or path.suffix.lower() in (".edf", ".bak")
