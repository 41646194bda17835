"""Numbers from cells that are kept as text, so that an archive has them as they were logged."""

import re

import numpy as np
import pandas as pd

from ruleshift.participants.schema import Schema
from ruleshift.participants.storage.parsing import number

NUMBER = re.compile(r"\s*-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


def holds_text(schema: Schema, name: str) -> bool:
    """Whether the task says that this column is text. Its cells are then no numbers, even if they are 1,2 or 007."""
    column = schema.column(name)
    return column is not None and column.kind == "text"


def numbers(cells: pd.Series) -> pd.Series:
    """The cells as numbers, with NaN for any cell that is not a number."""
    if cells.dtype == float:
        return cells
    # Each distinct text is parsed once.
    codes, texts = pd.factorize(cells.to_numpy(object), use_na_sentinel=False)
    values = np.array([number(text) if NUMBER.fullmatch(str(text)) else np.nan for text in texts], dtype=float)
    return pd.Series(values[codes], cells.index)
