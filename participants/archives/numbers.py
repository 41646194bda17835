"""Numbers from cells that are kept as text, so that an archive has them as they were logged."""

import re

import numpy as np
import pandas as pd

from ruleshift.participants.storage.parsing import number

NUMBER = re.compile(r"\s*-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


def numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is not one."""
    if cells.dtype == float:
        return cells
    codes, texts = pd.factorize(cells.to_numpy(object), use_na_sentinel=False)
    values = np.array([number(text) if NUMBER.fullmatch(str(text)) else np.nan for text in texts], dtype=float)
    return pd.Series(values[codes], cells.index)
