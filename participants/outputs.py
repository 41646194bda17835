"""Folders of results. They are replaced whole or not at all, and nothing is touched that we did not write.

Beside its files, each command keeps a hidden list of them with their checksums. A file is the command's own only
while it still has that checksum, so a table that someone has added to is theirs.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.records import enclosing_folders, is_study
from ruleshift.participants.storage.durable import replace_file

_DRAFT_PREFIX = ".ruleshift-draft-"
_LIST_OF_0_2_0 = ".ruleshift-files"  # what `analyze` kept in that version: names without checksums


@contextmanager
def replacing(folder: Path, owner: str, *, expected: Iterable[str] = (), inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder to write in. If the block ends well, its files replace `owner`'s earlier ones in `folder`.

    `expected` names files that will be written, so that one in their way is refused before the work is done.
    `inputs` are files that the work reads. One that `owner` wrote earlier is from then on never removed.
    """
    check_place(folder)
    listing = _Listing(folder, owner)
    # A table or figure that someone has changed cannot be removed, and must not stay among newer ones either.
    in_subfolders = [name for name in listing.checksums if "/" in name]
    for name in [*expected, *in_subfolders]:
        listing.check_free(name)
    with _draft_in(folder) as draft:
        yield draft / "new"
        _swap(draft, _Listing(folder, owner), inputs)  # the list is read again, since the work may have taken hours


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Like `replacing`, for a folder that is written once, and so needs no list."""
    check_empty(folder)
    with _draft_in(folder) as draft:
        yield draft / "new"
        check_empty(folder)
        folders_first = sorted((draft / "new").iterdir(), key=Path.is_file)
        _move_all([(path, folder / path.name) for path in folders_first])


def check_empty(folder: Path) -> None:
    """Like `check_place`, and refuse a folder that holds anything but our drafts."""
    check_place(folder)
    if any(not path.name.startswith(_DRAFT_PREFIX) for path in folder.glob("*")):
        raise RuleshiftError(f"{folder} is not empty. An archive needs a new folder.")


def check_place(folder: Path) -> None:
    """Refuse to write results where a study keeps its sessions, or in place of a file."""
    for place in enclosing_folders(folder / "file"):
        if place.name.casefold() == "data" and is_study(place.parent):
            raise RuleshiftError(f"{folder} is among the sessions of the study {place.parent}. Choose another folder.")
    if folder.exists() and not folder.is_dir():
        raise RuleshiftError(f"{folder} is a file, not a folder.")


def results_in(folder: Path) -> set[Path]:
    """The files that analyses have written in `folder` and below. An imported table is data, and not among them."""
    owners = {"analyze"}  # which may have left only the list of 0.2.0
    for path in folder.glob(".ruleshift-*.json"):
        owner = path.stem.removeprefix(".ruleshift-")
        if not owner.startswith("import"):
            owners.add(owner)
    return {folder / name for owner in owners for name in _Listing(folder, owner).checksums}


class _Listing:
    """What one command has written in a folder, by each file's path within it.

    `checksums` has those that a file may have and still be ours. There are two while files are being swapped.
    `kept` has the files that are never removed, since they have been the input of a later run.
    """

    def __init__(self, folder: Path, owner: str) -> None:
        self.folder = folder
        self.path = folder / f".ruleshift-{owner}.json"
        self.older_list = folder / _LIST_OF_0_2_0 if owner == "analyze" else None
        self.checksums: dict[str, list[str]] = {}
        self.kept: list[str] = []
        if self.path.exists():
            self._read()
        elif self.older_list and self.older_list.exists():
            self._read_older_list(self.older_list)
        self.checksums = {name: sums for name, sums in self.checksums.items() if _stays_inside(name)}

    def owns(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and not path.is_symlink() and _checksum(path) in self.checksums.get(name, ())

    def check_free(self, name: str) -> None:
        """Refuse if anything of this name is there that is not ours."""
        path = self.folder / name
        if os.path.lexists(path) and not self.owns(name):
            why = "has been changed since ruleshift wrote it" if name in self.checksums else "is not ours to replace"
            raise RuleshiftError(f"{path} {why}. Nothing was written. Move it away, or choose another --out.")

    def save(self, checksums: dict[str, list[str]], kept: list[str]) -> None:
        replace_file(self.path, json.dumps({"checksums": checksums, "kept": kept}, indent=1).encode(), sync=False)

    def _read(self) -> None:
        try:
            stored = json.loads(self.path.read_bytes())
            checksums = stored["checksums"]
            kept = stored["kept"]
        except (ValueError, KeyError):  # without a list that can be read, nothing here is ours
            return
        self.checksums = checksums
        self.kept = kept

    def _read_older_list(self, older_list: Path) -> None:
        """That list was written just before the report. A file that is over 10 s newer has been changed since."""
        written_by = older_list.stat().st_mtime + 10
        for name in [*older_list.read_text(encoding="utf-8").split(), "report.html"]:
            path = self.folder / name
            if path.is_file():
                self.checksums[name] = [_checksum(path)] if path.stat().st_mtime < written_by else []
        self.kept = ["models.json"]  # that list names it also where it had been an input


def _swap(draft: Path, listing: _Listing, inputs: Iterable[Path]) -> None:
    """Move the listing's files out to the draft's old/, and those in the draft's new/ into their place.

    The files at the top, such as the report, leave first and arrive last. So no report stands beside other tables.
    """
    folder = listing.folder
    new = _checksums_deepest_first(draft / "new")
    old = sorted(filter(listing.owns, listing.checksums), key=lambda name: name.count("/"))
    unchanged = [name for name in new if (folder / name).is_file() and _checksum(folder / name) == new[name]]
    arriving = [name for name in new if name not in unchanged]
    for name in arriving:
        listing.check_free(name)

    input_paths = {path.resolve() for path in inputs}
    kept = []
    for name in old:
        if name in new:
            shutil.copymode(folder / name, draft / "new" / name)
        elif name in listing.kept or (folder / name).resolve() in input_paths:
            kept.append(name)
    leaving = [name for name in old if name not in kept and name not in unchanged]

    # If the process is killed among the moves, the next run must know both the old and the new files as ours.
    old_or_new = {name: listing.checksums[name] for name in old}
    for name, checksum in new.items():
        old_or_new[name] = [*listing.checksums.get(name, []), checksum]
    listing.save(old_or_new, kept)

    moves_out = [(folder / name, draft / "old" / name) for name in leaving]
    moves_in = [(draft / "new" / name, folder / name) for name in arriving]
    _move_all(moves_out + moves_in)

    final = {name: [checksum] for name, checksum in new.items()}
    for name in kept:
        final[name] = listing.checksums[name]
    listing.save(final, kept)
    if listing.older_list:
        listing.older_list.unlink(missing_ok=True)


def _checksums_deepest_first(folder: Path) -> dict[str, str]:
    paths = sorted(folder.rglob("*"), key=lambda path: len(path.parts), reverse=True)
    return {path.relative_to(folder).as_posix(): _checksum(path) for path in paths if path.is_file()}


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or after an error or Ctrl-C undo those that were made."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException as error:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        if isinstance(error, OSError):
            stuck_file, _ = begun[-1]
            raise RuleshiftError(
                f"Cannot replace {stuck_file.name} ({error.strerror}), so the earlier results stay as they were. "
                "If it is open in another program, close it."
            ) from error
        raise


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """A hidden folder with an empty new/ in it. Afterwards it is gone, and so is `folder` if it is new and empty."""
    _remove_abandoned_drafts(folder)
    folders_to_make = [path for path in (folder, *folder.parents) if not path.exists()]
    draft = folder / f"{_DRAFT_PREFIX}{os.getpid()}-{time.time_ns()}"
    try:
        (draft / "new").mkdir(parents=True)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        for path in folders_to_make:
            with suppress(OSError):  # it is not empty if the work ended well
                path.rmdir()


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts of processes that were killed."""
    for draft in folder.glob(f"{_DRAFT_PREFIX}[0-9]*-*"):
        process_id, _, _ = draft.name.removeprefix(_DRAFT_PREFIX).partition("-")
        if not psutil.pid_exists(int(process_id)):
            shutil.rmtree(draft, ignore_errors=True)


def _stays_inside(name: str) -> bool:
    """Whether a listed path is within the folder. A list that someone has changed must not reach other files."""
    return not Path(name).anchor and ".." not in Path(name).parts


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
