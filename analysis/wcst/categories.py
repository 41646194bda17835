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
PERSIST, PREFERRED, RANDOM, AVOID = range(4)  # in the order of iohmm.NAMES


def categorize(states: Ints, is_rule: Bools, was_rule: Bools, block: Ints) -> Ints:
    """Each trial's index in `CATEGORIES`. The first three arguments are (trials, features)."""
    explored = states <= PREFERRED
    persists = pd.Series((was_rule & (states == PERSIST)).any(axis=1))
    tests = [
        persists.groupby(block).cummin().to_numpy(dtype=bool),
        ~explored.any(axis=1),
        ~(explored & is_rule).any(axis=1),
        explored.sum(axis=1) > 1,
        (is_rule & (states == PREFERRED)).any(axis=1),
    ]
    return np.select(tests, range(len(tests)), len(tests))


def in_words(name: object) -> str:
    """A category, or any other level of a table, as it is written in a sentence."""
    return str(name).replace("non_rule", "non-rule").replace("rule_favored", "rule-favored").replace("_", " ")
