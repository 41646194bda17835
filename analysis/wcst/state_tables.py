"""What the tables of decoded states share."""

from collections.abc import Callable

import pandas as pd

from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant


def state_table(
    results: WcstResults, rows: Callable[[Decoded], Rows], columns: list[str], *, named: bool = True
) -> pd.DataFrame:
    """`by_participant`, with these `columns` even if no one has a row, as when no fit's states have names."""
    return by_participant(results, rows, named=named).reindex(columns=["participant", "group", *columns])
