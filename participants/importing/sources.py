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
from ruleshift.participants.importing.json_tables import json_tables, looks_like_json
from ruleshift.participants.importing.maps import Map, is_answer
from ruleshift.participants.reading.finding import files_under
from ruleshift.participants.reading.other_designs import REWARD_COLUMN, refuse_other_designs
from ruleshift.participants.reading.reader import Paths
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.registry.participants_csv import is_registry
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.storage.spreadsheets import NotATableError

# A map can use these names as if they were columns.
FILE = "$file"
FOLDER = "$folder"
PATH = "$path"
SHEET = "$sheet"
PLACE_COLUMNS = (FILE, FOLDER, PATH, SHEET)
ORIGIN_COLUMNS = ["source_file", "source_row"]
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".txt", ".dat")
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
        return _table_name(self.path, self.sheet if self.has_siblings else "")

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
    """Builder writes a single key or time as a list, if the component stores all keys."""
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
    reasons: list[str] = []
    any_read = False
    for path in files:
        file_reasons: list[str] = []
        tables, has_typed_numbers = _read_file(path, mapping, notes, file_reasons)
        if not tables and path in given:
            raise RuleshiftError(" ".join(file_reasons))
        notes.extend(f"Not read: {reason}" for reason in file_reasons)
        reasons += file_reasons
        relative_path = Path(os.path.relpath(path, root)) if root else path
        for name, cells in tables.items():
            any_read = True
            yield Source(path, relative_path, name, len(tables) > 1, has_typed_numbers, cells)
    if not any_read:
        raise RuleshiftError(" ".join(["No table of trials was found.", *reasons[:3]]))


def _files(given: list[Path], notes: list[str], skip: set[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in given:
        found = [path]
        if path.is_dir():
            folder_notes: list[str] = []
            found = files_under(path, _SUFFIXES, folder_notes)
            if not found:
                raise RuleshiftError(" ".join([f"{path} holds no {', '.join(_SUFFIXES)} files.", *folder_notes]))
            notes += folder_notes
        for file in natsorted(found):
            if file.resolve() not in skip and not is_registry(file):
                files.setdefault(file.resolve(), file)
    return list(files.values())


def _common_folder(files: list[Path]) -> str | None:
    try:
        return os.path.commonpath([os.path.normpath(path.absolute().parent) for path in files])
    except ValueError:  # There are no files, or they are on two Windows drives.
        return None


def _read_file(
    path: Path, mapping: Map | None, notes: list[str], reasons: list[str]
) -> tuple[dict[str, pd.DataFrame], bool]:
    """The file's tables of trials by sheet, and whether its numbers are typed. `reasons` gets why others are not."""
    try:
        texts = spreadsheets.read_sheets(path)
    except NotATableError as error:
        reasons.append(str(error))
        return {}, False
    is_json = path.suffix.lower() == ".json" or looks_like_json(texts.get("", ""))
    contents = json_tables(texts[""], str(path)) if is_json else texts
    if not contents:
        reasons.append(f"{path} holds no JSON list of rows, as in [{{...}}, {{...}}].")
    tables = {}
    for name, content in contents.items():
        try:
            tables[name] = _read_table(content, _table_name(path, name if len(contents) > 1 else ""), mapping, notes)
        except NotATableError as error:
            reasons.append(str(error))
    return tables, is_json or "" not in texts


def _read_table(content: str | pd.DataFrame, where: str, mapping: Map | None, notes: list[str]) -> pd.DataFrame:
    wanted = _wanted(mapping) if mapping else set()
    if isinstance(content, pd.DataFrame):
        cells = content
    elif not content.strip():
        raise NotATableError(f"{where} is empty.")
    elif mapping is None:
        cells = text_tables.read_unknown(content, where, notes)
    elif mapping.by_number:
        cells = text_tables.read_by_number(content, where, notes)
    else:
        cells = text_tables.read_by_name(content, where, wanted)
    if set(ORIGIN_COLUMNS) <= set(cells.columns):
        raise NotATableError(f"{where} was written by an earlier import.")
    if mapping and not wanted <= set(cells.columns):
        _refuse_other_design(content, where)
        raise _lacking(cells, where, mapping)
    doubled = cells.columns.duplicated(keep=False)
    for name in cells.columns[doubled]:
        if name in wanted:
            raise RuleshiftError(f"{where}: the column {name} appears twice.")
    if cells.empty:
        raise NotATableError(f"{where} has no rows.")
    return cells.loc[:, ~doubled] if doubled.any() else cells


def _wanted(mapping: Map) -> set[str]:
    return {*mapping.columns.values(), *mapping.keep, *mapping.unanswered} - set(PLACE_COLUMNS)


def _refuse_other_design(content: str | pd.DataFrame, where: str) -> None:
    """A table may lack the map's columns because it comes from another design, which is the more useful message."""
    try:
        cells = _read_table(content, where, None, [])
    except RuleshiftError:
        return
    refuse_other_designs(cells.drop(columns=list(filter(REWARD_COLUMN.fullmatch, cells.columns))), where)


def _lacking(cells: pd.DataFrame, where: str, mapping: Map) -> RuleshiftError:
    """A table that has someone's answers must fit the map. One without, such as a list of conditions, need not."""
    absent = sorted(_wanted(mapping) - set(cells.columns))
    message = f"{where} has no column {absent[0]}. Its columns are {', '.join(cells.columns)[:500]}."
    if absent[0].isdigit() and not mapping.by_number:
        message += " To give columns by number, write the numbers without quotes."
    answers = {theirs for ours, theirs in mapping.columns.items() if is_answer(ours)}
    return RuleshiftError(message) if answers & set(cells.columns) else NotATableError(message)
