"""The measures that come from the IOHMM-GLM: how well it fits, and what its states do.

Many are one statistic at several levels. Their IDs end in the levels, as in ``p_chosen.persist``.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst import choices, exploring, moves, stages
from ruleshift.analysis.wcst.categories import CATEGORIES, in_words
from ruleshift.analysis.wcst.decoded import PERCENTILES
from ruleshift.analysis.wcst.measures.scores import participants
from ruleshift.analysis.wcst.results import WcstResults

_RULE_FAVORED = "rule_favored_exploration"
_NON_RULE = "non_rule_exploration"
_ANY_HISTORY = "all"
_LEVELS_IN_WORDS = {
    "NC-": "an error in which the feature was not chosen (NC-)",
    "NC+": "a reward in which the feature was not chosen (NC+)",
    "C-": "an error in which the feature was chosen (C-)",
    "C+": "a reward in which the feature was chosen (C+)",
    _ANY_HISTORY: "any trial",
}
_GIVEN_IN_WORDS = {"history": "earlier trials", "states": "the Viterbi states"}


def _measure(measure_id: str, name: str, unit: str, cell: Cell, meaning: str, tested: bool = False) -> Measure:
    return Measure(measure_id, name, unit, cell, meaning=meaning, tested=tested, needs_fit=True)


def _at_levels(
    measure_id: str, name: str, unit: str, cell: Cell, meaning: str, tested: bool = False, **levels: Sequence[str]
) -> list[Measure]:
    """A measure for each combination of the `levels`, which are given by the column of the cell's table.

    `name` and `meaning` say where each level goes, as in 'Choice probability in the {state} state'.
    """
    measures = []
    for combination in product(*levels.values()):
        where = dict(zip(levels, combination, strict=True))
        in_brief = {column: in_words(level) for column, level in where.items()}
        in_full = {column: _LEVELS_IN_WORDS.get(level, in_words(level)) for column, level in where.items()}
        level_id = ".".join([measure_id, *combination])
        level_cell = replace(cell, where=where)
        measures.append(
            _measure(level_id, name.format(**in_brief), unit, level_cell, meaning.format(**in_full), tested)
        )
    return measures


def _testing(measures: list[Measure], tested_ids: Collection[str]) -> list[Measure]:
    """The measures, of which only these are tested."""
    return [replace(measure, tested=measure.id in tested_ids) for measure in measures]


# How well the model fits.


def _chosen_card_above_chance(results: WcstResults) -> pd.DataFrame:
    table = results.table(choices.chosen_card)
    return table.assign(above_chance=table["p_chosen"] - table["chance"]) if len(table) else table


def above_chance_id(given: str, percentile: float) -> str:
    """The ID of the measure that is tested at one point of Fig. 2c."""
    return f"p_chosen_card_above_chance.{given}.{percentile:g}"


_CHOSEN_CARD = [
    _measure(
        f"p_chosen_card.{given}",
        f"Probability of the chosen card, given {words}",
        "probability",
        Cell(choices.chosen_card, "p_chosen", {"given": given, "percentile": None}),
        f"The mean probability that the object-choice model gives the chosen card, given {words}.",
    )
    for given, words in _GIVEN_IN_WORDS.items()
]
_CHOSEN_CARD_ABOVE_CHANCE = [
    _measure(
        above_chance_id(given, percentile),
        f"Probability of the chosen card minus chance, given {words}, at percentile {percentile:g}",
        "probability",
        Cell(_chosen_card_above_chance, "above_chance", {"given": given, "percentile": percentile}),
        f"The mean probability that the object-choice model gives the chosen card, given {words}, at percentile "
        f"{percentile:g} of a kept block, minus chance.",
    )
    for (given, words), percentile in product(_GIVEN_IN_WORDS.items(), PERCENTILES)
]

FIT_MEASURES = (
    _measure(
        "iohmm.loglik",
        "Log-likelihood of the IOHMM-GLM",
        "nats",
        Cell(participants, "loglik"),
        "The total log-likelihood of the participant's feature choices under their IOHMM-GLM.",
    ),
    _measure(
        "iohmm.aic",
        "AIC of the IOHMM-GLM",
        "dimensionless",
        Cell(participants, "aic"),
        "Akaike's information criterion of the participant's IOHMM-GLM.",
    ),
    _measure(
        "iohmm.bic",
        "BIC of the IOHMM-GLM",
        "dimensionless",
        Cell(participants, "bic"),
        "The Bayesian information criterion, with each feature on each trial as one observation.",
    ),
    _measure(
        "iohmm.states_named",
        "States could be named",
        "0 or 1",
        Cell(participants, "states_named"),
        "This is 1 if the fit supports names for its states, and otherwise 0.",
    ),
    _measure(
        "iohmm.converged",
        "The fit converged",
        "0 or 1",
        Cell(participants, "converged"),
        "This is 1 if expectation maximisation converged, and otherwise 0.",
    ),
    *_CHOSEN_CARD,
    *_CHOSEN_CARD_ABOVE_CHANCE,
)

# Choices in each state (Fig. 3a, Supp. Fig. 4).

_CHOICES = [
    *_at_levels(
        "p_chosen",
        "Choice probability in the {state} state",
        "probability",
        Cell(choices.choice_by_state, "model"),
        "The model's probability that a feature in the {state} state is chosen.",
        tested=True,
        state=NAMES,
    ),
    *_at_levels(
        "p_chosen_counted",
        "Observed choice probability in the {state} state",
        "probability",
        Cell(choices.choice_by_state, "counted"),
        "How often a feature whose Viterbi state is {state} was chosen.",
        state=NAMES,
    ),
    _measure(
        "p_avoid_beside_explored",
        "Avoided features with an explored one in their dimension",
        "probability",
        Cell(choices.choice_by_state, "beside_explored", {"state": "avoid"}),
        "How often a feature in the avoid state has another feature of its dimension under exploration.",
        tested=True,
    ),
    *_at_levels(
        "p_chosen_by_history",
        "Choice probability in the {state} state after {history}",
        "probability",
        Cell(choices.choice_by_history, "model"),
        "The model's probability that a feature in the {state} state is chosen after {history}. It needs lag 1.",
        state=NAMES,
        history=HISTORIES,
    ),
    *_at_levels(
        "p_chosen_by_history_counted",
        "Observed choice probability in the {state} state after {history}",
        "probability",
        Cell(choices.choice_by_history, "counted"),
        "How often a feature whose Viterbi state is {state} was chosen after {history}.",
        state=NAMES,
        history=HISTORIES,
    ),
    *_at_levels(
        "p_history_in_state",
        "Probability of the history {history} in the {state} state",
        "probability",
        Cell(choices.choice_by_history, "p_history"),
        "How often the trial before was {history}, for a feature in the {state} state.",
        state=NAMES,
        history=HISTORIES,
    ),
]

# Moves between states (Fig. 3b to 3d, Supp. Fig. 5).

_INDIRECT_HISTORIES = ("NC-", "NC+")
_CHANGE_AFTER_ERROR, _CHANGE_AFTER_REWARD = _at_levels(
    "preferred_choice_change",
    "Change in a preferred feature's choice probability after {history}",
    "probability",
    Cell(moves.indirect_effects, "choice_change"),
    "How often a preferred feature is chosen after {history}, minus how often any preferred feature is chosen.",
    tested=True,
    history=_INDIRECT_HISTORIES,
)
_MOVES = [
    *_at_levels(
        "p_transition",
        "Transition probability from {from_state} to {to_state} after {history}",
        "probability",
        Cell(moves.transitions, "model"),
        "The model's probability that a feature goes from {from_state} to {to_state} after {history}. It needs lag 1.",
        history=HISTORIES,
        from_state=NAMES,
        to_state=NAMES,
    ),
    *_at_levels(
        "p_transition_counted",
        "Observed transition probability from {from_state} to {to_state} after {history}",
        "probability",
        Cell(moves.transitions, "counted"),
        "How often a feature whose Viterbi state was {from_state} was next in {to_state}, after {history}.",
        history=HISTORIES,
        from_state=NAMES,
        to_state=NAMES,
    ),
    *_at_levels(
        "p_preferred_moves",
        "Transitions of a preferred feature after {history}",
        "probability",
        Cell(moves.indirect_effects, "p_moves"),
        "How often a preferred feature moves after {history}: up to persist after an error, and down to random or "
        "avoid after a reward.",
        tested=True,
        history=_INDIRECT_HISTORIES,
    ),
    *_at_levels(
        "p_chosen_moves_too",
        "Opposite transitions of the chosen feature after {history}",
        "probability",
        Cell(moves.indirect_effects, "p_chosen_moves_too"),
        "When a preferred feature moves after {history}, how often the chosen feature of its dimension moves the "
        "other way, if it can.",
        tested=True,
        history=_INDIRECT_HISTORIES,
    ),
    _CHANGE_AFTER_ERROR,
    _CHANGE_AFTER_REWARD,
]

# Exploration (Fig. 4).

_EXPLORATION = [
    _measure(
        "features_per_block",
        "Features explored per block",
        "features",
        Cell(exploring.exploration, "features_per_block"),
        "The mean number of features that are under exploration at some time in a kept block.",
        tested=True,
    ),
    _measure(
        "exploration_run_length",
        "Length of an exploration run",
        "trials",
        Cell(exploring.exploration, "run_length"),
        "The mean number of trials in a row for which a feature is under exploration, in kept blocks.",
        tested=True,
    ),
    _measure(
        "features_at_once",
        "Features explored at once",
        "features",
        Cell(exploring.exploration, "features_at_once"),
        "The mean number of features under exploration, on the trials of kept blocks that have any.",
        tested=True,
    ),
    _measure(
        "share_exploring",
        "Trials with exploration",
        "share",
        Cell(exploring.exploration, "share_exploring"),
        "The share of the trials of kept blocks on which some feature is under exploration.",
        tested=True,
    ),
    _measure(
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
    *_at_levels(
        "category_length",
        "Trials of {category} per block",
        "trials",
        Cell(stages.category_statistics, "mean"),
        "The mean number of a kept block's trials that are in the category {category}.",
        tested=True,
        category=CATEGORIES,
    ),
    *_at_levels(
        "category_length_variance",
        "Variance of the trials of {category} per block",
        "trials squared",
        Cell(stages.category_statistics, "variance"),
        "The variance, over kept blocks, of the number of trials in the category {category}.",
        tested=True,
        category=CATEGORIES,
    ),
    *_at_levels(
        "reward_rate",
        "Reward rate in {category}",
        "probability",
        Cell(stages.category_statistics, "reward_rate"),
        "The share of the trials in the category {category} that were correct.",
        tested=True,
        category=CATEGORIES,
    ),
    *_at_levels(
        "share_of_block_length",
        "Share of {category} in the mean block length",
        "share",
        Cell(stages.category_statistics, "share_of_mean"),
        "The share of the trials of kept blocks that are in the category {category}.",
        category=CATEGORIES,
    ),
    *_at_levels(
        "share_of_block_variance",
        "Share of {category} in the variance of block length",
        "share",
        Cell(stages.category_statistics, "share_of_variance"),
        "The covariance of a block's trials of {category} with its length, divided by the variance of its length.",
        category=CATEGORIES,
    ),
    _measure(
        "p_rule_chosen_in_exploitation",
        "Choice probability of the rule in exploitation",
        "probability",
        Cell(stages.exploitation, "p_rule_chosen"),
        "How often the rule is chosen on trials of rule exploitation.",
        tested=True,
    ),
    _measure(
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


_ALL_HISTORIES = (_ANY_HISTORY, *HISTORIES)
_CONTINUING_DIFFERENCES = _at_levels(
    "p_continues_difference",
    "Continued exploration after {history}, rule-favored minus non-rule",
    "probability",
    Cell(_continuing_difference, "difference"),
    "The joint probability of {history} and of a non-rule feature staying under exploration, in rule-favored "
    "exploration minus that in non-rule exploration.",
    history=_ALL_HISTORIES,
)
_CONTINUING = _at_levels(
    "p_continues",
    "Continued exploration of a non-rule feature in {category}, after {history}",
    "probability",
    Cell(exploring.continued_exploration, "p_continues"),
    "In {category}, how often an explored feature that is not the rule is still explored after {history}.",
    category=(_RULE_FAVORED, _NON_RULE),
    history=_ALL_HISTORIES,
)
_CONTINUED_EXPLORATION = [
    _measure(
        "non_rule_run_length",
        "Length of a non-rule feature's exploration",
        "trials",
        Cell(exploring.exploration, "non_rule_run_length"),
        "The mean number of trials in a row for which one other feature is explored beside the rule.",
        tested=True,
    ),
    # The paper tests it overall, and after the two histories that are evidence against the feature.
    *_testing(_CONTINUING, [f"p_continues.{_RULE_FAVORED}.{history}" for history in (_ANY_HISTORY, "NC+", "C-")]),
    *_at_levels(
        "p_history_of_non_rule",
        "Probability of the history {history} for a non-rule feature in {category}",
        "probability",
        Cell(exploring.continued_exploration, "p_history"),
        "In {category}, how often a trial that explores a feature other than the rule is {history}.",
        category=(_RULE_FAVORED, _NON_RULE),
        history=_ALL_HISTORIES,
    ),
    *_at_levels(
        "p_continues_joint",
        "Joint probability of {history} and continued exploration in {category}",
        "probability",
        Cell(exploring.continued_exploration, "joint"),
        "In {category}, the joint probability of {history} and of a non-rule feature staying under exploration.",
        category=(_RULE_FAVORED, _NON_RULE),
        history=_ALL_HISTORIES,
    ),
    *_CONTINUING_DIFFERENCES,
]

STATE_MEASURES = (*_CHOICES, *_MOVES, *_EXPLORATION, *_CATEGORIES, *_CONTINUED_EXPLORATION)
"""These have values only for participants whose states have names."""

TESTED_AGAINST_ZERO = (*_CHOSEN_CARD_ABOVE_CHANCE, _CHANGE_AFTER_REWARD, _CHANGE_AFTER_ERROR, *_CONTINUING_DIFFERENCES)
