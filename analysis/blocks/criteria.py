"""Each card-sorting session's criterion, which is also one of the things in which sessions can differ."""

import pandas as pd

from ruleshift.analysis.stats.differences import Differences
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.storage.parsing import convert
from ruleshift.participants.wcst.schema import SCHEMA


def criteria(trials: pd.DataFrame, override: Criterion | str | None = None) -> pd.Series:
    """The criterion of each trial: `override`, else the one stored with its session, else its species'."""
    if override is not None:
        return pd.Series(Criterion.parse(str(override)), trials.index)
    texts = trials["criterion"].fillna(trials["species"])
    return convert(trials.assign(criterion=texts), "criterion", Criterion.parse, "one like '5 or 8 of 10'")


def session_differences(trials: pd.DataFrame, groups: pd.Series) -> Differences:
    """The settings in which the sessions differ, their criterion included. `groups` is indexed by participant."""
    sessions = trials.drop_duplicates(SCHEMA.run_keys).reset_index(drop=True)
    grouped_sessions = sessions.assign(group=sessions["participant"].map(groups))
    return Differences(grouped_sessions, criterion=criteria(sessions).map(str))
