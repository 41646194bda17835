"""What both tasks' results share: each analysis is computed once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd


class Tables:
    def table(self, analysis: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
        """`analysis(self)`, computed once however many tests and figures use it."""
        if analysis not in self._tables:
            self._tables[analysis] = analysis(self)
        return self._tables[analysis]

    @cached_property
    def _tables(self) -> dict[Callable[[Any], pd.DataFrame], pd.DataFrame]:
        return {}
