"""The measures of exploration, and of the six categories of trials within a block. They need named states."""

from dataclasses import replace

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst import exploring, stages
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.measures.declaring import at_levels, from_model
from ruleshift.analysis.wcst.results import WcstResults

_RULE_FAVORED = "rule_favored_exploration"
_NON_RULE = "non_rule_exploration"

# Exploration (Fig. 4).

_EXPLORATION = [
    from_model(
        "features_per_block",
        "Features explored per block",
        "features",
        Cell(exploring.exploration, "features_per_block"),
        "The mean number of features that are under exploration at some time in a kept block.",
        tested=True,
    ),
    from_model(
        "exploration_run_length",
        "Length of an exploration run",
        "trials",
        Cell(exploring.exploration, "run_length"),
        "The mean number of trials in a row for which a feature is under exploration, in kept blocks.",
        tested=True,
    ),
    from_model(
        "features_at_once",
        "Features explored at once",
        "features",
        Cell(exploring.exploration, "features_at_once"),
        "The mean number of features under exploration, on the trials of kept blocks that have any.",
        tested=True,
    ),
    from_model(
        "share_exploring",
        "Trials with exploration",
        "share",
        Cell(exploring.exploration, "share_exploring"),
        "The share of the trials of kept blocks on which some feature is under exploration.",
        tested=True,
    ),
    from_model(
        "random_choices",
        "Random choices",
        "share",
        Cell(exploring.exploration, "random_choices"),
        "Of the choices made while some feature is under exploration, the share of cards that have no such feature.",
        tested=True,
    ),
]

# The six categories of trials (Fig. 5 and 6, Supp. Fig. 7).

_CATEGORIES = [
    *at_levels(
        "category_length",
        "Trials of {category} per block",
        "trials",
        Cell(stages.category_statistics, "mean"),
        "The mean number of a kept block's trials that are in the category {category}.",
        tested=True,
        category=CATEGORIES,
    ),
    *at_levels(
        "category_length_variance",
        "Variance of the trials of {category} per block",
        "trials squared",
        Cell(stages.category_statistics, "variance"),
        "The variance, over kept blocks, of the number of trials in the category {category}.",
        tested=True,
        category=CATEGORIES,
    ),
    *at_levels(
        "reward_rate",
        "Reward rate in {category}",
        "probability",
        Cell(stages.category_statistics, "reward_rate"),
        "The share of the trials in the category {category} that were correct.",
        tested=True,
        category=CATEGORIES,
    ),
    *at_levels(
        "share_of_block_length",
        "Share of {category} in the mean block length",
        "share",
        Cell(stages.category_statistics, "share_of_mean"),
        "The share of the trials of kept blocks that are in the category {category}.",
        category=CATEGORIES,
    ),
    *at_levels(
        "share_of_block_variance",
        "Share of {category} in the variance of block length",
        "share",
        Cell(stages.category_statistics, "share_of_variance"),
        "The covariance of a block's trials of {category} with its length, divided by the variance of its length.",
        category=CATEGORIES,
    ),
    from_model(
        "p_rule_chosen_in_exploitation",
        "Choice probability of the rule in exploitation",
        "probability",
        Cell(stages.exploitation, "p_rule_chosen"),
        "How often the rule is chosen on trials of rule exploitation.",
        tested=True,
    ),
    from_model(
        "p_persists_after_error",
        "Persistence of the old rule after an error",
        "probability",
        Cell(stages.perseveration, "p_persists_after_error"),
        "How often the old rule stays in persist when, during perseveration, it was chosen and not rewarded.",
        tested=True,
    ),
]

# Features other than the rule that stay under exploration (Fig. 7, Supp. Fig. 8).


def _continuing_difference(results: WcstResults) -> pd.DataFrame:
    """The `joint` probability of `continued_exploration`, in rule-favored minus non-rule exploration."""
    table = results.table(exploring.continued_exploration)
    if table.empty:
        return table
    joint = table.pivot(index=["participant", "history"], columns="category", values="joint")
    return (joint[_RULE_FAVORED] - joint[_NON_RULE]).rename("difference").reset_index()


_ALL_HISTORIES = ("all", *HISTORIES)
CONTINUING_DIFFERENCES = at_levels(
    "p_continues_difference",
    "Continued exploration after {history}, rule-favored minus non-rule",
    "probability",
    Cell(_continuing_difference, "difference"),
    "The joint probability of {history} and of a non-rule feature staying under exploration, in rule-favored "
    "exploration minus that in non-rule exploration.",
    history=_ALL_HISTORIES,
)
_CONTINUING = at_levels(
    "p_continues",
    "Continued exploration of a non-rule feature in {category}, after {history}",
    "probability",
    Cell(exploring.continued_exploration, "p_continues"),
    "In {category}, how often an explored feature that is not the rule is still explored after {history}.",
    category=(_RULE_FAVORED, _NON_RULE),
    history=_ALL_HISTORIES,
)
# It is tested overall, and after the two histories that are evidence against the feature (Fig. 7c and d).
_TESTED_CONTINUING = [f"p_continues.{_RULE_FAVORED}.{history}" for history in ("all", "NC+", "C-")]
_CONTINUED_EXPLORATION = [
    from_model(
        "non_rule_run_length",
        "Length of a non-rule feature's exploration",
        "trials",
        Cell(exploring.exploration, "non_rule_run_length"),
        "The mean number of trials in a row for which one other feature is explored beside the rule.",
        tested=True,
    ),
    *(replace(measure, tested=measure.id in _TESTED_CONTINUING) for measure in _CONTINUING),
    *at_levels(
        "p_history_of_non_rule",
        "Probability of the history {history} for a non-rule feature in {category}",
        "probability",
        Cell(exploring.continued_exploration, "p_history"),
        "In {category}, how often a trial that explores a feature other than the rule is {history}.",
        category=(_RULE_FAVORED, _NON_RULE),
        history=_ALL_HISTORIES,
    ),
    *at_levels(
        "p_continues_joint",
        "Joint probability of {history} and continued exploration in {category}",
        "probability",
        Cell(exploring.continued_exploration, "joint"),
        "In {category}, the joint probability of {history} and of a non-rule feature staying under exploration.",
        category=(_RULE_FAVORED, _NON_RULE),
        history=_ALL_HISTORIES,
    ),
    *CONTINUING_DIFFERENCES,
]

STAGE_MEASURES = (*_EXPLORATION, *_CATEGORIES, *_CONTINUED_EXPLORATION)
