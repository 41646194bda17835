"""Which participants may be summarised together."""

import pandas as pd

from ruleshift.core.wording import listing


def group_labels(units: pd.DataFrame, setting: pd.Series | None = None) -> pd.Series:
    """Label each participant or run with their `group`, if there is that column, and otherwise with their species.

    Species and `setting` are added where they vary within a group, and so is whatever is not a real session:
    'human, 5 or 8 of 10 (simulated wsls)'.
    """
    species = units["species"].astype("string")
    labels = species
    if "group" in units:
        groups = units["group"].astype("string")
        # Those without a group must not join a group that a lab has called "unknown".
        no_group = "not given" if groups.eq("unknown").any() else "unknown"
        labels = _add_where_it_varies(groups.fillna(no_group), species)
    if setting is not None:
        labels = _add_where_it_varies(labels, setting.astype("string"))
    return (labels + _source_in_brackets(units)).astype(object)


def ungrouped(units: pd.DataFrame, labels: pd.Series) -> set[str]:
    """Return the `labels` of the units that have no value for `group`. They are compared with no one."""
    if "group" not in units:
        return set()
    return set(labels[units["group"].isna().to_numpy()])


def ungrouped_note(labels: set[str]) -> str:
    """Tell the reader about the labels that `ungrouped` returned."""
    return f"Those with no value for --group are compared with no one: {listing(sorted(labels))}."


def _add_where_it_varies(labels: pd.Series, setting: pd.Series) -> pd.Series:
    varies = setting.groupby(labels).transform("nunique") > 1
    return labels.mask(varies & setting.notna(), labels + ", " + setting)


def _source_in_brackets(units: pd.DataFrame) -> pd.Series:
    """Write ' (pilot)' or ' (simulated wsls)', and nothing for a real session.

    An agent that is named after the species is not repeated.
    """
    agent = (" " + units["agent"].astype("string")).fillna("")
    agent = agent.where(units["agent"] != units["species"], "")
    brackets = " (" + units["source"].astype("string") + agent + ")"
    return brackets.where(units["source"] != "real", "")
