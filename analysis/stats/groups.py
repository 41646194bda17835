"""Which participants may be summarised together."""

import pandas as pd

from ruleshift.core.wording import listing


def group_labels(units: pd.DataFrame, setting: pd.Series | None = None) -> pd.Series:
    """A label for each participant or run: their `group`, if there is that column, and otherwise their species.

    Species and `setting` are added where they vary within a group, and so is whatever is not a real session:
    'human, 5 or 8 of 10 (simulated wsls)'.
    """
    labels = units["species"].astype("string")
    if "group" in units:
        given = units["group"].astype("string")
        labels = _split(given.fillna("not given" if given.eq("unknown").any() else "unknown"), labels)
    if setting is not None:
        labels = _split(labels, setting.astype("string"))
    agent = (" " + units["agent"].astype("string")).fillna("").where(units["agent"] != units["species"], "")
    mark = (" (" + units["source"].astype("string") + agent + ")").where(units["source"] != "real", "")
    return (labels + mark).astype(object)


def ungrouped(units: pd.DataFrame, labels: pd.Series) -> set[str]:
    """The `labels` of the units that have no value for `group`. They are compared with no one."""
    return set(labels[units["group"].isna().to_numpy()]) if "group" in units else set()


def ungrouped_note(labels: set[str]) -> str:
    return f"Those with no value for --group are compared with no one: {listing(sorted(labels))}."


def _split(labels: pd.Series, setting: pd.Series) -> pd.Series:
    varies = setting.groupby(labels).transform("nunique") > 1
    return labels.mask(varies & setting.notna(), labels + ", " + setting)
