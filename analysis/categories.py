"""The six stages of learning a rule (Goudar et al., Fig. 5a), from the decoded states."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.model import NAMES

CATEGORIES = (
    "perseveration",
    "random_search",
    "non_rule_exploration",
    "rule_favored_exploration",
    "rule_preferred",
    "rule_exploitation",
)
PERSIST, PREFERRED = NAMES.index("persist"), NAMES.index("preferred")


def categorize_trials(states: pd.DataFrame, blocks: pd.DataFrame) -> pd.DataFrame:
    """The category of each trial in one participant's `blocks`, and the block's index.

    `states` has a row a (participant, session, trial) and a column a feature, coded in the order of `NAMES`.
    Trials that it lacks, since they serve as history only, are left out.
    """
    trials = blocks.loc[blocks.index.repeat(blocks["length"])].rename_axis("block").reset_index()
    trials["trial"] = trials["first_trial"] + trials.groupby("block").cumcount()
    rows = states.index.get_indexer(pd.MultiIndex.from_frame(trials[states.index.names]))
    trials, codes = trials[rows >= 0], states.to_numpy()[rows[rows >= 0]]
    is_rule, was_rule = (
        trials[[key]].to_numpy(object) == states.columns.to_numpy(object) for key in ("rule", "previous_rule")
    )
    explored = (codes == PERSIST) | (codes == PREFERRED)
    persists = pd.Series((was_rule & (codes == PERSIST)).any(axis=1), trials.index)
    tests = [
        persists.groupby(trials["block"]).cummin().to_numpy(dtype=bool),
        ~explored.any(axis=1),
        ~(explored & is_rule).any(axis=1),
        explored.sum(axis=1) > 1,
        (is_rule & (codes == PREFERRED)).any(axis=1),
    ]
    category = pd.Categorical.from_codes(np.select(tests, range(len(tests)), len(tests)), CATEGORIES)
    return trials[[*states.index.names, "block"]].assign(category=category)


def count_categories(categorized: pd.DataFrame) -> pd.DataFrame:
    """For each block's index, its trials in each category."""
    return pd.get_dummies(categorized["category"], dtype=int).groupby(categorized["block"]).sum()
