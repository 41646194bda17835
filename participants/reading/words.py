"""The words that a table of unknown design holds."""

from collections.abc import Iterable

import pandas as pd

from ruleshift.participants.storage.parsing import MISSING, NO, YES, plain

YES_WORDS = frozenset({*YES, "present", "correct", "win", "reward", "rewarded"})
NO_WORDS = frozenset({*NO, "absent", "incorrect", "wrong", "loss", "lose", "unrewarded"})
_ENOUGH_ROWS = 1000  # This many rows show the design.


def distinct_words(column: pd.Series) -> set[str]:
    """The column's values as they are compared, without empty cells."""
    return {plain(cell) for cell in column.unique()} - MISSING


def first_words(cells: pd.DataFrame, columns: Iterable[str]) -> set[str]:
    """The distinct words in the first rows of these columns."""
    words = set()
    for column in columns:
        words |= distinct_words(cells[column].iloc[:_ENOUGH_ROWS])
    return words
