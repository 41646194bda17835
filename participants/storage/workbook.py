"""Excel workbooks: reading their sheets as text, and setting cells without disturbing anything else.

A workbook is a zip archive with one XML file for each sheet.
"""

import csv
import io
import re
import warnings
import zipfile
import zlib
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

_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')  # openpyxl's fast mode does not report these
_UNREADABLE = (ValueError, KeyError, OSError, ParseError, zipfile.BadZipFile, zlib.error)


# Reading


def read_sheets(data: bytes, path: Path) -> dict[str, str]:
    """Each sheet as CSV text, by its name.

    A formula gives the value that was saved with it, or its text, as in '=A1>3', if there is none. A cell that is
    merged over several rows has its value in each.
    """
    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            warnings.filterwarnings("ignore", module="openpyxl")  # they are about styles and rules, which we leave
            sheets = _read_cells(data)
            sheet_files = _sheet_files(archive)
            for name, rows in sheets.items():
                for merged_range in _MERGED_RANGE.findall(archive.read(sheet_files[name])):
                    _fill_down(rows, merged_range.decode())
    except _UNREADABLE as error:
        raise RuleshiftError(f"{path} is not an Excel workbook: {error}") from error
    return {name: _as_csv(rows) for name, rows in sheets.items()}


def _read_cells(data: bytes) -> dict[str, list[list[str]]]:
    """The text of each sheet's cells, row by row."""

    @cache
    def with_formulas() -> dict[str, list[Any]]:
        """This second reading is slow, and few workbooks need it."""
        return _load(data, data_only=False)

    def text_of(sheet: str, cell: Any) -> str:
        may_be_unsaved_formula = cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n"
        if not may_be_unsaved_formula:
            return as_typed(cell.value)
        formula = with_formulas()[sheet][cell.row - 1][cell.column - 1].value
        return as_typed(getattr(formula, "text", formula))  # an array formula is an object, and others are text

    sheets: dict[str, list[list[str]]] = {}
    for sheet, rows in _load(data, data_only=True).items():
        sheets[sheet] = []
        for row in rows:
            sheets[sheet].append([text_of(sheet, cell) for cell in row])
    return sheets


def _load(data: bytes, data_only: bool) -> dict[str, list[Any]]:
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        return {sheet.title: list(sheet.rows) for sheet in book.worksheets}


def _fill_down(rows: list[list[str]], merged_range: str) -> None:
    """Give each row of a range such as 'B2:B9' the value of its top cell."""
    column, top, _, bottom = range_boundaries(merged_range)
    for row in rows[top - 1 : bottom]:
        row += [""] * (column - len(row))
        row[column - 1] = rows[top - 1][column - 1]


def _as_csv(rows: list[list[str]]) -> str:
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _sheet_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's file within the archive, by the sheet's name."""
    links = _find_all(minidom.parseString(archive.read("xl/_rels/workbook.xml.rels")), "Relationship")
    targets = {link.getAttribute("Id"): link.getAttribute("Target") for link in links}
    files = {}
    for sheet in _find_all(minidom.parseString(archive.read("xl/workbook.xml")), "sheet"):
        attributes = {name: value for (_namespace, name), value in sheet.attributes.itemsNS()}
        target = targets[attributes["id"]]
        files[sheet.getAttribute("name")] = target[1:] if target.startswith("/") else f"xl/{target}"
    return files


# Setting cells


def with_cells(data: bytes, sheet: str, cells: Mapping[tuple[int, int], str]) -> bytes:
    """The workbook with text in these cells, each given by its row and column from 1.

    Only the one sheet's XML changes. Saving through openpyxl would drop every formula's value, and every chart.
    """
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        sheet_file = _sheet_files(old)[sheet]
        for item in old.infolist():
            content = old.read(item)
            if item.filename == sheet_file:
                content = _sheet_with_cells(content, cells)
            new.writestr(item, content)
    return saved.getvalue()


def _sheet_with_cells(xml: bytes, cells: Mapping[tuple[int, int], str]) -> bytes:
    document = minidom.parseString(xml)
    for stated_size in _find_all(document, "dimension"):  # it is optional, and about to be out of date
        stated_size.parentNode.removeChild(stated_size)
    rows = _find_all(document, "sheetData")[0]
    for (row_number, column_number), text in cells.items():
        row = _find_or_add(rows, "row", str(row_number))
        cell = _find_or_add(row, "c", f"{get_column_letter(column_number)}{row_number}")
        _set_text(cell, text)
    return document.toxml("utf-8")


def _find_or_add(parent: Any, tag: str, reference: str) -> Any:
    """The row or cell with this reference, such as '7' or 'B7'. If there is none, it is added in its place."""
    wanted = _position(tag, reference)
    position = 0
    next_child = None
    for child in parent.childNodes:
        if child.localName != tag:
            continue
        # A row or cell without a reference directly follows the one before it.
        position = _position(tag, child.getAttribute("r")) if child.hasAttribute("r") else position + 1
        if position == wanted:
            return child
        if position > wanted:
            next_child = child
            break
    added = parent.insertBefore(_new_element(parent, tag), next_child)
    added.setAttribute("r", reference)
    return added


def _position(tag: str, reference: str) -> int:
    """A row's number, or a cell's column number."""
    if tag == "row":
        return int(reference)
    _, column = coordinate_to_tuple(reference)
    return column


def _set_text(cell: Any, text: str) -> None:
    if _find_all(cell, "f"):
        raise RuleshiftError(f"its cell {cell.getAttribute('r')} holds a formula")
    while cell.firstChild:
        cell.removeChild(cell.firstChild)
    cell.setAttribute("t", "inlineStr")
    inline_string = cell.appendChild(_new_element(cell, "is"))
    text_element = inline_string.appendChild(_new_element(cell, "t"))
    text_element.appendChild(cell.ownerDocument.createTextNode(text))


def _find_all(element: Any, tag: str) -> Any:
    """The elements with this tag below `element`, in any XML namespace."""
    return element.getElementsByTagNameNS("*", tag)


def _new_element(relative: Any, tag: str) -> Any:
    """A new element in the same XML namespace as `relative`."""
    name = f"{relative.prefix}:{tag}" if relative.prefix else tag
    return relative.ownerDocument.createElementNS(relative.namespaceURI, name)
