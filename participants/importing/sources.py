"""Finding a lab's tables in files, folders and sheets, and reading each as text."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing import text_tables
from ruleshift.participants.importing.formats import READERS, read_file
from ruleshift.participants.importing.importers import importer_for, refuse_related_designs
from ruleshift.participants.importing.maps import FILE, FOLDER, PATH, PLACE_COLUMNS, SHEET, Map
from ruleshift.participants.reading.finding import files_under
from ruleshift.participants.reading.reader import Paths
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.registry.participants_csv import is_registry
from ruleshift.participants.storage.spreadsheets import NotATableError

_ORIGIN_COLUMNS = {"source_file", "source_row"}  # An import adds these to the table that it writes.
_BUILDER_LIST = re.compile(r"\[['\"]?([^,]*?)['\"]?\]")


class Source(NamedTuple):
    """One of their tables."""

    path: Path
    relative_path: Path
    """Its path from the folder that holds all the files given."""
    sheet: str
    """The name of its sheet or JSON list; empty for a text file."""
    has_siblings: bool
    """Whether other tables are read from the same file."""
    has_typed_numbers: bool
    """Whether the file stores numbers as numbers, so that a point is certainly a decimal point."""
    cells: pd.DataFrame
    """Untrimmed text, indexed by row number."""

    @property
    def where(self) -> str:
        """What errors call the table."""
        return _table_name(self.path, self.sheet if self.has_siblings else "")

    @property
    def short_name(self) -> str:
        """What notes call the table."""
        return _table_name(self.relative_path, self.sheet if self.has_siblings else "")

    def column(self, name: str) -> pd.Series:
        """One column as trimmed text."""
        if name in PLACE_COLUMNS:
            return pd.Series(self.place(name), index=self.cells.index, dtype=object)
        cells = self.cells[name].to_numpy(object)
        trimmed = {cell: _trimmed(cell) for cell in set(cells)}
        return pd.Series([trimmed[cell] for cell in cells], index=self.cells.index, dtype=object)

    def place(self, name: str) -> str:
        """What a name such as $file stands for in this table."""
        return {
            FILE: self.path.stem,
            FOLDER: self.path.resolve().parent.name,
            PATH: self.relative_path.with_suffix("").as_posix(),
            SHEET: self.sheet or self.path.stem,
        }[name]


def _table_name(path: Path, sheet_name: str) -> str:
    return Table(path, sheet_name, {}, pd.DataFrame()).name


def _trimmed(cell: str) -> str:
    """PsychoPy Builder writes a single key or time as a list, if the component stores all keys."""
    cell = cell.strip()
    in_list = _BUILDER_LIST.fullmatch(cell) if cell.startswith("[") else None
    return in_list[1] if in_list else cell


def read_sources(paths: Paths, mapping: Map | None, notes: list[str], skip: Collection[Path] = ()) -> Iterator[Source]:
    """Each table that holds trials. The others are named in `notes`.

    Without a `mapping`, any table counts. The files in `skip` are passed over, and so are registries.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = _files(given, notes, {path.resolve() for path in skip})
    root = _common_folder(files)
    all_passed_over: list[NotATableError] = []
    any_read = False
    for path in files:
        relative_path = Path(os.path.relpath(path, root)) if root else path
        sources, passed_over = _read_file(path, relative_path, mapping, notes)
        if not sources and path in given:  # A file that the user named must hold a table.
            raise RuleshiftError(" ".join(str(error) for error in passed_over))
        notes.extend(f"Not read: {error}" for error in passed_over)
        all_passed_over += passed_over
        if sources:
            any_read = True
        yield from sources
    if not any_read:
        reasons = [str(error) for error in all_passed_over[:3]]
        raise RuleshiftError(" ".join(["No table of trials was found.", *reasons]))


def _files(given: list[Path], notes: list[str], skip: set[Path]) -> list[Path]:
    """The files at these paths, each of them once."""
    files: dict[Path, Path] = {}
    for path in given:
        found = _files_in_folder(path, notes) if path.is_dir() else [path]
        for file in found:
            if file.resolve() not in skip and not is_registry(file):
                files.setdefault(file.resolve(), file)
    return list(files.values())


def _files_in_folder(folder: Path, notes: list[str]) -> list[Path]:
    folder_notes: list[str] = []
    found = files_under(folder, list(READERS), folder_notes)
    if not found:
        raise RuleshiftError(" ".join([f"{folder} holds no {', '.join(READERS)} files.", *folder_notes]))
    notes += folder_notes
    return natsorted(found)


def _common_folder(files: list[Path]) -> str | None:
    try:
        return os.path.commonpath([os.path.normpath(path.absolute().parent) for path in files])
    except ValueError:  # There are no files, or they are on two Windows drives.
        return None


def _read_file(
    path: Path, relative_path: Path, mapping: Map | None, notes: list[str]
) -> tuple[list[Source], list[NotATableError]]:
    """The file's tables of trials, and an error for each thing in it that is no such table."""
    try:
        contents = read_file(path)
    except NotATableError as error:
        return [], [error]
    tables = {}
    passed_over = []
    for sheet, content in contents.tables.items():
        where = _table_name(path, sheet if len(contents.tables) > 1 else "")
        try:
            tables[sheet] = _read_table(content, where, mapping, notes)
        except NotATableError as error:
            passed_over.append(error)
    has_siblings = len(tables) > 1
    sources = [
        Source(path, relative_path, sheet, has_siblings, contents.has_typed_numbers, cells)
        for sheet, cells in tables.items()
    ]
    return sources, passed_over


def _read_table(content: str | pd.DataFrame, where: str, mapping: Map | None, notes: list[str]) -> pd.DataFrame:
    """The table's cells, without columns whose name occurs twice. It must have the columns that the map uses."""
    cells = content if isinstance(content, pd.DataFrame) else _parse_text(content, where, mapping, notes)
    if _ORIGIN_COLUMNS.issubset(cells.columns):
        raise NotATableError(f"{where} was written by an earlier import.")
    if mapping and not mapping.their_columns.issubset(cells.columns):
        _refuse_related_design(content, where, mapping)
        raise _error_for_lacking_columns(cells, where, mapping)
    is_doubled = cells.columns.duplicated(keep=False)
    for name in cells.columns[is_doubled]:
        if mapping and name in mapping.their_columns:
            raise RuleshiftError(f"{where}: the column {name} appears twice.")
    if cells.empty:
        raise NotATableError(f"{where} has no rows.")
    return cells.loc[:, ~is_doubled] if is_doubled.any() else cells


def _parse_text(text: str, where: str, mapping: Map | None, notes: list[str]) -> pd.DataFrame:
    if not text.strip():
        raise NotATableError(f"{where} is empty.")
    if mapping is None:
        return text_tables.read_unknown(text, where, notes)
    if mapping.by_number:
        return text_tables.read_by_number(text, where, notes)
    return text_tables.read_by_name(text, where, mapping.their_columns)


def _refuse_related_design(content: str | pd.DataFrame, where: str, mapping: Map) -> None:
    """A table may lack the map's columns because it comes from another design, which is the more useful message."""
    try:
        cells = _read_table(content, where, None, [])
    except RuleshiftError:
        return
    refuse_related_designs(cells, where, mapping.task)


def _error_for_lacking_columns(cells: pd.DataFrame, where: str, mapping: Map) -> RuleshiftError:
    """A table that has someone's answers must fit the map. One without, such as a list of conditions, need not."""
    absent = min(mapping.their_columns - set(cells.columns))
    message = f"{where} has no column {absent}. Its columns are {', '.join(cells.columns)[:500]}."
    if absent.isdigit() and not mapping.by_number:
        message += " To give columns by number, write the numbers without quotes."
    importer = importer_for(mapping.task)
    has_answers = any(importer.is_answer(ours) and theirs in cells for ours, theirs in mapping.columns.items())
    return RuleshiftError(message) if has_answers else NotATableError(message)
