"""Checking the sections before anything is written, since a lab's script or task can supply any of them."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.core.errors import RuleshiftError

_FILE_NAME = re.compile(r"\w[\w-]{0,99}")
_LISTS = {"findings": str, "notes": str, "methods": str, "references": str, "plates": Plate, "tables": Table}


def check_contents(section: Section) -> None:
    """Refuse a section whose parts are not what `Section` describes."""
    subject = f"In the section {section.title!r},"
    for part, kind in _LISTS.items():
        items = getattr(section, part)
        if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
            raise RuleshiftError(f"{subject} {part} must be a list of {kind.__name__}.")
    for plate in section.plates:
        if not hasattr(plate.figure, "savefig"):
            raise RuleshiftError(
                f"{subject} the figure {plate.name!r} is a {type(plate.figure).__name__}; expected a matplotlib Figure."
            )
    if not isinstance(section.files, dict):
        raise RuleshiftError(f"{subject} files must be a dict from names to DataFrames.")
    for name, table in [*section.files.items(), *((table.title, table.cells) for table in section.tables)]:
        if not isinstance(table, pd.DataFrame):
            raise RuleshiftError(f"{subject} the table {name!r} is a {type(table).__name__}; expected a DataFrame.")


def with_labels_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Files and the page show no index, so one that labels the rows, as after a groupby or a pivot, becomes columns."""
    if isinstance(table.columns, pd.MultiIndex):
        names = [" ".join(map(str, levels)).strip() for levels in table.columns]
        table = table.set_axis(names, axis="columns")
    only_counts_rows = table.index.names == [None] and (table.empty or pd.api.types.is_integer_dtype(table.index))
    is_in_columns = set(table.index.names) <= set(table.columns)
    if only_counts_rows or is_in_columns:
        return table
    return table.reset_index(allow_duplicates=True)


def check_file_names(sections: Sequence[Section], other_tables: Iterable[str]) -> None:
    """Refuse a name that would put a file outside its folder, or in the place of another."""
    table_names = {name.casefold() for name in other_tables}
    figure_names: set[str] = set()
    for section in sections:
        for name in section.files:
            _claim(name, table_names, f"The section {section.title!r} has a table")
        for plate in section.plates:
            _claim(plate.name, figure_names, f"The section {section.title!r} has a figure")


def _claim(name: object, taken: set[str], subject: str) -> None:
    if not isinstance(name, str) or not _FILE_NAME.fullmatch(name):
        raise RuleshiftError(
            f"{subject} named {name!r}; expected up to 100 letters, digits, _ and -, without a folder or an ending."
        )
    # Windows and macOS take names that differ only in case for one file.
    if name.casefold() in taken:
        raise RuleshiftError(f"{subject} named {name!r}, and so has another part of the report. Give it another name.")
    taken.add(name.casefold())
