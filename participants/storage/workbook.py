"""Excel workbooks: reading their sheets as text, and setting cells without disturbing anything else."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any
from xml.dom import minidom
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import as_typed

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_sheets(data: bytes, path: Path) -> dict[str, str]:
    """Each sheet as CSV text, by its name.

    A formula gives the value that was saved with it, or its own text, as in '=A1>3', if there is none. A cell
    that is merged over several rows has its value in each.
    """
    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            warnings.filterwarnings("ignore", module="openpyxl")  # they are about styles and rules, which we leave
            sheets = _read_cells(data)
            parts = _sheet_parts(archive)
            for name, rows in sheets.items():
                for cells in _MERGED.findall(archive.read(parts[name])):
                    _fill_down(rows, cells.decode())
    except (ValueError, KeyError, ParseError, zipfile.BadZipFile) as error:
        raise RuleshiftError(f"{path} is not an Excel workbook: {error}") from error
    return {name: _as_csv(rows) for name, rows in sheets.items()}


def with_cells(data: bytes, sheet: str, cells: Mapping[tuple[int, int], str]) -> bytes:
    """The workbook with text in these cells, each given by its row and column from 1.

    Only the one sheet's XML changes. Saving through openpyxl would drop every formula's value, and every chart.
    """
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        part = _sheet_parts(old)[sheet]
        document = minidom.parseString(old.read(part))
        for extent in document.getElementsByTagNameNS("*", "dimension"):  # optional, and about to be out of date
            extent.parentNode.removeChild(extent)  # type: ignore[union-attr]
        rows = document.getElementsByTagNameNS("*", "sheetData")[0]
        for (row, column), text in cells.items():
            _set_text(_child(_child(rows, "row", str(row)), "c", f"{get_column_letter(column)}{row}"), text)
        for item in old.infolist():
            new.writestr(item, document.toxml("utf-8") if item.filename == part else old.read(item))
    return saved.getvalue()


def _read_cells(data: bytes) -> dict[str, list[list[str]]]:
    @cache
    def as_written() -> dict[str, list[Any]]:
        return _load(data, data_only=False)

    def text(sheet: str, cell: Any) -> str:
        if cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n":  # a style, or an unsaved formula
            formula = as_written()[sheet][cell.row - 1][cell.column - 1].value
            return as_typed(getattr(formula, "text", formula))
        return as_typed(cell.value)

    return {
        sheet: [[text(sheet, cell) for cell in row] for row in rows]
        for sheet, rows in _load(data, data_only=True).items()
    }


def _load(data: bytes, data_only: bool) -> dict[str, list[Any]]:
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        return {sheet.title: list(sheet.rows) for sheet in book.worksheets}


def _fill_down(rows: list[list[str]], merged: str) -> None:
    column, top, _, bottom = range_boundaries(merged)
    for row in rows[top - 1 : bottom]:
        row += [""] * (column - len(row))
        row[column - 1] = rows[top - 1][column - 1]


def _as_csv(rows: list[list[str]]) -> str:
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's file within the archive."""
    links = minidom.parseString(archive.read("xl/_rels/workbook.xml.rels")).getElementsByTagNameNS("*", "Relationship")
    targets = {link.getAttribute("Id"): link.getAttribute("Target") for link in links}
    parts = {}
    for sheet in minidom.parseString(archive.read("xl/workbook.xml")).getElementsByTagNameNS("*", "sheet"):
        target = next(targets[value] for (_, name), value in sheet.attributes.itemsNS() if name == "id")
        parts[sheet.getAttribute("name")] = target[1:] if target.startswith("/") else f"xl/{target}"
    return parts


def _child(parent: Any, tag: str, reference: str) -> Any:
    """The row or cell with this reference, such as '7' or 'B7'. If there is none, it is added in its place."""

    def position(reference: str) -> int:
        return int(reference) if tag == "row" else coordinate_to_tuple(reference)[1]

    later, place = None, 0
    for child in (node for node in parent.childNodes if node.localName == tag):
        place = position(child.getAttribute("r")) if child.hasAttribute("r") else place + 1
        if place == position(reference):
            return child
        if place > position(reference):
            later = child
            break
    added = parent.insertBefore(_element(parent, tag), later)
    added.setAttribute("r", reference)
    return added


def _set_text(cell: Any, text: str) -> None:
    if cell.getElementsByTagNameNS("*", "f"):
        raise RuleshiftError(f"its cell {cell.getAttribute('r')} holds a formula")
    while cell.firstChild:
        cell.removeChild(cell.firstChild)
    cell.setAttribute("t", "inlineStr")
    holder = cell.appendChild(_element(cell, "is")).appendChild(_element(cell, "t"))
    holder.appendChild(cell.ownerDocument.createTextNode(text))


def _element(relative: Any, tag: str) -> Any:
    """A new element in the same XML namespace."""
    name = f"{relative.prefix}:{tag}" if relative.prefix else tag
    return relative.ownerDocument.createElementNS(relative.namespaceURI, name)
