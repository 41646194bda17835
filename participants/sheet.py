"""Tables as people save them, read as text; and tables written so that a spreadsheet runs nothing."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from bs4.dammit import UnicodeDammit

from ruleshift.participants.errors import RuleshiftError

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 50_000_000  # they are compressed
_SEPARATORS = ",;\t|"
_TITLE_LINES = 100


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    if not path.is_file():
        raise RuleshiftError(f"{path}: no such file.")
    limit = min(limit, MAX_BYTES, MAX_WORKBOOK_BYTES if path.suffix.lower() == ".xlsx" else limit)
    if (size := path.stat().st_size) > limit:
        raise RuleshiftError(f"{path} has {size / 1e6:.3g} MB; the limit is {limit / 1e6:.3g} MB for such a file.")
    return path.read_bytes()


def decode(data: bytes, path: Path) -> str:
    """The text in the file `path`, whose content is `data`; of an Excel workbook, its first sheet as CSV."""
    if path.suffix.lower() == ".xlsx":
        try:
            cells = pd.read_excel(io.BytesIO(data), header=None, dtype=str, na_filter=False, engine="openpyxl")
        except (ValueError, KeyError, zipfile.BadZipFile) as error:
            raise RuleshiftError(f"{path} is not an Excel workbook: {error}") from error
        return cells.to_csv(header=False, index=False, lineterminator="\n")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def tables_in(folder: Path, *others: str) -> list[Path]:
    """Spreadsheets and macOS leave files that start with ~ or a dot, which are not tables."""
    kinds = (".csv", ".tsv", ".xlsx", *others)
    return [path for path in folder.iterdir() if path.suffix.lower() in kinds and path.name[0] not in "~."]


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def headers(text: str) -> Iterator[Header]:
    """Each way in which one of the first lines could be the header."""
    for number, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            yield Header(number, separator, [column_name(cell) for cell in cells])


def find_header(text: str, path: Path, required: Collection[str]) -> Header:
    """The first line that names the `required` columns. Any lines above it are a title."""
    if found := next((header for header in headers(text) if set(required) <= set(header.names)), None):
        return found
    raise RuleshiftError(f"{path} has no header row that names the columns {', '.join(required)}.")


def parse_sheet(text: str, path: Path, header: Header) -> pd.DataFrame:
    """The cells below `header`, as untrimmed text, indexed by the row number that a spreadsheet shows."""
    named = [name for name in header.names if name]
    if twice := sorted({name for name in named if named.count(name) > 1}):
        raise RuleshiftError(f"{path}: the column {twice[0]} appears twice.")
    width = len(header.names)
    # The title is blanked, not cut, so that rows keep their numbers. A spare column takes a trailing separator.
    body = "\n" * (header.line + 1) + "".join(text.split("\n", header.line + 1)[header.line + 1 :])
    try:
        cells = pd.read_csv(
            io.StringIO(header.separator * width + body),
            sep=header.separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).iloc[header.line + 1 :]
    except pd.errors.ParserError as error:
        raise RuleshiftError(f"{path}: a row has stray quotes or more cells than the header. {error}") from error
    cells.index += 1
    if len(overlong := cells.index[cells[width].to_numpy() != ""]):
        raise RuleshiftError(f"{path}, row {overlong[0]}: there are more cells than the header's {width}.")
    cells.columns = [*header.names, ""]
    return cells[named]


def write_table(table: pd.DataFrame, path: Path, **options: str) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.rename(columns=_defuse)
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column) and any(_defuse(cell) is not cell for cell in column.unique()):
            table[name] = table[name].astype("category").map(_defuse, na_action="ignore")
    table.to_csv(path, index=False, lineterminator="\n", **options)


def _defuse(cell: object) -> object:
    risky = (
        isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and not re.fullmatch(r"-[\d.,]+(e-?\d+)?", cell)
    )
    return f"'{cell}" if risky else cell
