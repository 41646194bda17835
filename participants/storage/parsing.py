"""Turning columns of text into values, with errors that name the file, the row and the column.

pandas takes a while to load, so it is imported by the functions that use it.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from ruleshift.core.errors import RuleshiftError

if TYPE_CHECKING:
    import pandas as pd

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null"})
# As people type them, and as spreadsheets write TRUE and FALSE in the user's language.
_YES = """true yes vrai oui wahr ja verdadero sí si vero sì verdadeiro sim waar sant sann sand tosi kyllä prawda tak
    pravda ano igaz igen doğru evet истина да так αληθές ναι 是 はい 예 네 כן نعم"""
_NO = """false no faux non falsch nein falso não nao onwaar nee falskt usann falsk nej nei epätosi ei fałsz nie
    nepravda ne hamis nem yanlış yanliş hayır hayir ложь нет ні ψευδές όχι 否 いいえ 아니오 아니요 לא لا"""
YES = frozenset(_YES.casefold().split())
NO = frozenset(_NO.casefold().split())


class ColumnError(RuleshiftError):
    """A table has a wrong value. `columns` names the columns that the message is about."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def refuse(
    table: "pd.DataFrame", bad: npt.ArrayLike, problem: Callable[[Any], str], columns: Sequence[str] = ()
) -> None:
    """Raise for the first row of `table` that is `bad` in these `columns`, with what `problem` says of that row.

    The table has the columns `file` and `row` too.
    """
    bad_rows = np.flatnonzero(bad)
    if not len(bad_rows):
        return
    row = table.iloc[bad_rows[0]]
    more = f" ({len(bad_rows) - 1} more rows are like it.)" if len(bad_rows) > 1 else ""
    raise ColumnError(f"{row['file']}, row {row['row']}: {problem(row)}{more}", columns)


def convert(
    table: "pd.DataFrame",
    column: str,
    parse: Callable[[str], Any],
    allowed: str,
    *,
    optional: bool = False,
    missing: frozenset[str] = MISSING,
) -> "pd.Series":
    """The values in a column of text, with None for a cell that is `missing`. Only an `optional` column may have such.

    `parse` is given each distinct cell once, trimmed and case-folded, and raises ValueError on bad text. The error
    that users then see says that `allowed` was expected.
    """
    import pandas as pd

    cells = table[column] if column in table else pd.Series("", index=table.index, dtype=object)
    index_of_each_row, distinct_cells = pd.factorize(cells, use_na_sentinel=False)
    values = np.full(len(distinct_cells), None, dtype=object)
    is_bad = np.zeros(len(distinct_cells), dtype=bool)
    for index, cell in enumerate(distinct_cells):
        text = cell.strip().casefold() if isinstance(cell, str) else ""
        try:
            values[index] = None if text in missing else parse(text)
        except ValueError:
            is_bad[index] = True
        if values[index] is None and not optional:
            is_bad[index] = True

    def problem(row: Mapping[str, Any]) -> str:
        cell = row.get(column)
        found = repr(cell) if isinstance(cell, str) and cell.strip() else "empty"
        return f"{column} is {found}; expected {allowed}."

    refuse(table, is_bad[index_of_each_row], problem, [column])
    return pd.Series(values[index_of_each_row], index=table.index, dtype=object)


def one_of(table: "pd.DataFrame", column: str, options: Sequence[str], *, optional: bool = False) -> "pd.Series":
    """Like `convert`, for a column whose every cell is one of the lower-case `options`."""

    def parse(text: str) -> str:
        if text not in options:
            raise ValueError(text)
        return text

    return convert(table, column, parse, f"one of {', '.join(options)}", optional=optional)


# Parsers of one cell


def number(text: str) -> float:
    """A number with a decimal point or a decimal comma."""
    return float(text.replace(",", "."))


def probability(text: str) -> float:
    value = number(text)
    if not 0 <= value <= 1:
        raise ValueError(text)
    return value


def whole(low: int, high: int) -> Callable[[str], int]:
    """A parser of the whole numbers from `low` to `high`, both included."""

    def parse(text: str) -> int:
        value = number(text)
        if not (value.is_integer() and low <= value <= high):
            raise ValueError(text)
        return int(value)

    return parse


def flag(text: str) -> int:
    """1 or 0, from that number or from a word for yes or no."""
    if text in YES:
        return 1
    if text in NO:
        return 0
    return whole(0, 1)(text)


def label(text: str) -> str:
    """A session's or block's name: '2', '02' and '2.0' are the same."""
    if re.fullmatch(r"#[\w/]+[!?]|#+", text):  # a spreadsheet's error, such as #REF!
        raise ValueError(text)
    try:
        return str(whole(0, 10**15)(text))
    except ValueError:
        return text


def plain(value: object) -> str:
    """A value as it is compared: '2', '2.0' and 2 are the same, and so are 'Left' and 'left'."""
    text = str(value).strip().casefold()
    try:
        return label(text)
    except ValueError:
        return text


def as_typed(value: object) -> str:
    """A number, truth value or date as a cell of a text file would hold it. A missing value is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and not math.isnan(value):
        return str(int(value)) if value.is_integer() else str(value)
    import pandas as pd

    is_missing = pd.isna(value) is True  # for a list, pandas answers with an array
    return "" if is_missing else str(value)
