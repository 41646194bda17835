"""The six stages of learning a rule (Goudar et al., Fig. 5a), from the decoded states."""

import numpy as np
import pandas as pd

from ruleshift.core.arrays import Bools, Ints

CATEGORIES = (
    "perseveration",
    "random_search",
    "non_rule_exploration",
    "rule_favored_exploration",
    "rule_preferred",
    "rule_exploitation",
)
PERSIST, PREFERRED, RANDOM, AVOID = range(4)  # In the order of iohmm.NAMES.


def categorize(states: Ints, is_rule: Bools, was_rule: Bools, block: Ints) -> Ints:
    """Each trial's index in `CATEGORIES`. The first three arguments have the shape (trials, features)."""
    explored = states <= PREFERRED
    old_rule_persists = pd.Series((was_rule & (states == PERSIST)).any(axis=1))
    # A trial takes the first category whose condition holds, and rule exploitation if none does.
    conditions = {
        "perseveration": old_rule_persists.groupby(block).cummin().to_numpy(dtype=bool),
        "random_search": ~explored.any(axis=1),
        "non_rule_exploration": ~(explored & is_rule).any(axis=1),
        "rule_favored_exploration": explored.sum(axis=1) > 1,
        "rule_preferred": (is_rule & (states == PREFERRED)).any(axis=1),
    }
    indices = [CATEGORIES.index(name) for name in conditions]
    return np.select(list(conditions.values()), indices, default=CATEGORIES.index("rule_exploitation"))


def in_words(name: object) -> str:
    """A category, or any other level of a table, as it is written in a sentence."""
    return str(name).replace("non_rule", "non-rule").replace("rule_favored", "rule-favored").replace("_", " ")
