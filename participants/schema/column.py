"""One column of a trial table: what it means, what it may hold, and how its text becomes values."""

import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import MISSING, convert, flag, number, plain, whole
from ruleshift.participants.storage.spreadsheets import column_name

Kind = Literal["text", "whole", "number"]
_PLACEHOLDER = re.compile(r"<\w+>")
_LARGEST_WHOLE = 10**15  # A float holds every whole number up to this one exactly.


@dataclass(frozen=True)
class Column:
    """One column of a trial table.

    Parameters
    ----------
    name : str
        The column's name, in lower case and without spaces or hyphens. A name with placeholders stands for a family
        of columns: ``<n>`` is any number, as in ``look<n>_s``, and any other, such as ``<side>``, is any text.
    meaning : str
        A sentence for the archives' descriptions. It may use the name's placeholders.
    allowed : tuple of str, range or type
        What a cell may hold: one of these words, a whole number in this range, 0 or 1 for ``bool``, any whole number
        for ``int``, any number for ``float``, or any text for ``str``. Text is read in lower case, and words as they
        are spelt here.
    unit : str
        The unit as BIDS spells it, such as ``"s"`` or ``"deg"``.
    may_be_empty : bool
        Whether a cell may be empty, as the answer is on a trial without one.
    required : bool
        Whether every table has the column. If not, its cells may be empty, and are so for a table that lacks it.
    read : bool
        Whether analyses read the column. If not, it is only logged and exported.
    parser : callable or None
        Replaces the usual way to read `allowed`. It is given a cell's trimmed text in lower case, and returns the
        value or raises ValueError.
    expected : str
        Replaces what an error says that a cell should hold, as in "expected a probability".

    Examples
    --------
    >>> Column("choice", "The side that was picked.", range(1, 3), may_be_empty=True).kind
    'whole'
    """

    name: str
    meaning: str = field(repr=False)
    allowed: tuple[str, ...] | range | type
    _: KW_ONLY
    unit: str = ""
    may_be_empty: bool = False
    required: bool = field(default=True, repr=False)
    read: bool = field(default=True, repr=False)
    parser: Callable[[str], Any] | None = field(default=None, repr=False)
    expected: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not _is_plain_name(self.name):
            raise RuleshiftError(
                f"A column is named {self.name!r}; expected a name in lower case, without spaces or hyphens."
            )
        if not _is_allowed_values(self.allowed):
            raise RuleshiftError(
                f"The column {self.name} allows {self.allowed!r}; expected a tuple of different words, a range that "
                "is not empty, or one of bool, int, float and str."
            )

    @property
    def kind(self) -> Kind:
        """What the column holds: ``"text"``, ``"whole"`` numbers (0 or 1 too), or any ``"number"``."""
        if self.allowed is float:
            return "number"
        if self.allowed is str or isinstance(self.allowed, tuple):
            return "text"
        return "whole"

    @property
    def is_family(self) -> bool:
        """Whether the name has placeholders, and so stands for several columns."""
        return "<" in self.name

    def names_among(self, names: Iterable[str]) -> list[str]:
        """Pick out this column, or the members of this family.

        Parameters
        ----------
        names : iterable of str
            The names of a table's columns.

        Returns
        -------
        list of str
            Those that are this column, in their order.
        """
        if not self.is_family:
            return [name for name in names if name == self.name]
        return [name for name in names if self._pattern.fullmatch(str(name))]

    def named(self, name: str) -> "Column | None":
        """Find the member of this family that has a given name.

        Parameters
        ----------
        name : str
            The name of a table's column, such as ``"look2_s"``.

        Returns
        -------
        Column or None
            The column, with the placeholders in its name and meaning filled in. None if the name is another's.
        """
        match = self._pattern.fullmatch(name)
        if match is None:
            return None
        if not self.is_family:
            return self
        if not _is_plain_name(name):
            return None
        meaning = self.meaning
        for placeholder, text in zip(_PLACEHOLDER.findall(self.name), match.groups(), strict=True):
            meaning = meaning.replace(placeholder, text)
        return replace(self, name=name, meaning=meaning)

    def parse(self, cells: pd.DataFrame) -> pd.Series:
        """Read this column's text as values, or refuse its first wrong cell.

        Parameters
        ----------
        cells : DataFrame
            A table of text. Its columns ``file`` and ``row`` say where each row came from.

        Returns
        -------
        Series
            Text as objects, and numbers as floats. Whole numbers are integers, or ``Int64`` if they may be empty.
        """
        optional = self.may_be_empty or not self.required
        parser, expected = _usual_parser(self.allowed)
        missing = MISSING
        if isinstance(self.allowed, tuple):  # An allowed word such as "none" is a value, not an empty cell.
            missing = MISSING - {plain(word) for word in self.allowed}
        values = convert(
            cells, self.name, self.parser or parser, self.expected or expected, optional=optional, missing=missing
        )
        if self.kind == "number":
            return values.astype(float)
        if self.kind == "whole":
            return values.astype("Int64") if optional else values.astype(int)
        return values

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        numbered = re.escape(self.name).replace("<n>", r"(\d+)")
        return re.compile(_PLACEHOLDER.sub("(.+)", numbered))


def holds_allowed_values(column: Column, values: pd.Series) -> bool:
    """Whether these values are still as `Column.parse` gives them."""
    allowed = range(2) if column.allowed is bool else column.allowed
    if allowed is str:
        return True
    if isinstance(allowed, type):
        return pd.api.types.is_numeric_dtype(values)
    return all(pd.isna(value) or value in allowed for value in set(values.to_numpy().tolist()))


def _is_plain_name(name: str) -> bool:
    """Whether the name is spelt as reading spells every header."""
    return bool(name) and name == column_name(name)


def _is_allowed_values(allowed: object) -> bool:
    if isinstance(allowed, range):
        return len(allowed) > 0
    if isinstance(allowed, tuple):
        words = {plain(word) for word in allowed if isinstance(word, str) and word.strip()}
        return 0 < len(words) == len(allowed)
    return any(allowed is kind for kind in (bool, int, float, str))


def _usual_parser(allowed: tuple[str, ...] | range | type) -> tuple[Callable[[str], Any], str]:
    """The function that reads a cell, and the words for what it expects."""
    if isinstance(allowed, tuple):
        return _word_parser(allowed), f"one of {', '.join(allowed)}"
    if isinstance(allowed, range):
        steps = f" in steps of {abs(allowed.step)}" if abs(allowed.step) > 1 else ""
        return _range_parser(allowed), f"a whole number from {allowed[0]} to {allowed[-1]}{steps}"
    if allowed is bool:
        return flag, "0 or 1"
    if allowed is int:
        return _any_whole_number, "a whole number, without separators between its digits"
    if allowed is float:
        return number, "a number"
    return str, "some text"


def _any_whole_number(text: str) -> int:
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]000", text):  # 2,000 could be two or two thousand.
        raise ValueError(text)
    return whole(-_LARGEST_WHOLE, _LARGEST_WHOLE)(text)


def _word_parser(words: tuple[str, ...]) -> Callable[[str], str]:
    spellings = {plain(word): word for word in words}

    def parse(text: str) -> str:
        if plain(text) not in spellings:
            raise ValueError(text)
        return spellings[plain(text)]

    return parse


def _range_parser(allowed: range) -> Callable[[str], int]:
    def parse(text: str) -> int:
        value = number(text)
        if not (value.is_integer() and int(value) in allowed):
            raise ValueError(text)
        return int(value)

    return parse
