"""Which participants may be summarised together."""

import pandas as pd


def group_labels(trials: pd.DataFrame, base: pd.Series) -> pd.Series:
    """For each trial, `base` with a mark for whatever is not a real session: 'human (simulated wsls)'."""
    agent = (" " + trials["agent"].astype("string")).fillna("")
    mark = (" (" + trials["source"].astype("string") + agent + ")").where(trials["source"] != "real", "")
    return (base.astype("string") + mark).astype(object)


def split_by(base: pd.Series, setting: pd.Series) -> pd.Series:
    """`base`, with the value of `setting` added wherever that varies within it: 'human, 5 or 8 of 10'."""
    varies = setting.groupby(base).transform("nunique") > 1
    return base.mask(varies & setting.notna(), base + ", " + setting.astype("string"))


def sessions_that_differ(trials: pd.DataFrame, column: str) -> list[str]:
    """The participants whose sessions have more than one value in `column`."""
    counts = trials.groupby("participant", sort=False)[column].nunique()
    return list(counts.index[counts > 1])


def listing(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
