"""Comparing columns of text. Each distinct cell is looked at once, since a column has few."""

import pandas as pd

from ruleshift.participants.storage.parsing import MISSING, plain


def plain_cells(column: pd.Series) -> pd.Series:
    """The cells as they are compared: 2.0 as 2, and Left as left."""
    return column.map({cell: plain(cell) for cell in column.unique()}).astype(object)


def is_empty(column: pd.Series) -> pd.Series:
    """Whether each cell is empty, or has a word such as NA."""
    return column.isin([cell for cell in column.unique() if cell.casefold() in MISSING])


def marks_a_trial(marker: pd.Series) -> pd.Series:
    """Whether each plain cell of the column that marks trials has a value. A stimulus may be called none."""
    return ~marker.isin(MISSING - {"none"})
