"""One number for a participant in a condition."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Measure:
    """One number for a participant in a condition."""

    id: str
    name: str
    unit: str
    score: Callable[[pd.DataFrame], float]
