"""The measures that need no model."""

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.analysis.wcst.scores import learning_speed, side_bias, standard_scores


def participants(results: WcstResults) -> pd.DataFrame:
    """The table of participants, as an analysis that a `Cell` can name."""
    return results.participants


def _count_and_rate(column: str, name: str, what: str, tested: bool = True) -> list[Measure]:
    """A classic score as a count, and per 100 trials. Only the second is tested, since sessions differ in length."""
    count = Measure(
        column,
        name,
        "count",
        Cell(standard_scores, column),
        meaning=f"The number of {what}.",
        tested=False,
    )
    rate = Measure(
        f"{column}_per_100",
        f"{name} per 100 trials",
        "per 100 trials",
        Cell(standard_scores, f"{column}_per_100"),
        meaning=f"Per 100 trials, the number of {what}.",
        tested=tested,
    )
    return [count, rate]


SHIFT_COST = Measure(
    "shift_cost",
    "Shift cost",
    "trials",
    Cell(learning_speed, "shift_cost"),
    meaning="Mean trials to criterion after extradimensional shifts, minus those after intradimensional shifts.",
)

SCORES = (
    Measure(
        "trials_to_criterion",
        "Trials to criterion",
        "trials",
        Cell(learning_speed, "trials_to_criterion"),
        meaning="The mean, over kept blocks, of a block's length minus the window in which the criterion was met.",
    ),
    Measure(
        "trials_to_human_criterion",
        "Trials to the human criterion",
        "trials",
        Cell(learning_speed, "under_human_criterion"),
        meaning="Mean trials to criterion, with each kept block ended at the first trial that meets the human one.",
    ),
    *_count_and_rate("rules_completed", "Rules completed", "blocks that met the criterion"),
    *_count_and_rate(
        "switch_errors",
        "Switch errors",
        "first errors after a switch, made while every choice since the switch had the old rule",
        tested=False,
    ),
    *_count_and_rate(
        "perseverative_errors",
        "Perseverative errors",
        "errors after a block's first, made while every choice since the switch had the old rule",
    ),
    *_count_and_rate(
        "non_perseverative_errors",
        "Non-perseverative errors",
        "wrong choices that are neither switch errors nor perseverative errors",
    ),
    *_count_and_rate(
        "failures_to_maintain_set",
        "Failures to maintain set",
        "wrong choices after at least half of the criterion's run of correct trials",
    ),
    *_count_and_rate("missed_trials", "Missed trials", "trials without a choice"),
    SHIFT_COST,
    Measure(
        "trials_to_criterion.intradimensional",
        "Trials to criterion after intradimensional shifts",
        "trials",
        Cell(learning_speed, "intradimensional"),
        meaning="Mean trials to criterion where the new rule is another feature of the old rule's dimension.",
        tested=False,
    ),
    Measure(
        "trials_to_criterion.extradimensional",
        "Trials to criterion after extradimensional shifts",
        "trials",
        Cell(learning_speed, "extradimensional"),
        meaning="Mean trials to criterion where the new rule is of another dimension than the old rule.",
        tested=False,
    ),
    Measure(
        "accuracy",
        "Accuracy",
        "share",
        Cell(participants, "accuracy"),
        meaning="The share of all trials that were correct. A trial without a choice is an error.",
        tested=False,
    ),
    Measure(
        "sessions",
        "Sessions",
        "count",
        Cell(participants, "sessions"),
        meaning="The number of sessions that were analysed.",
        tested=False,
    ),
    Measure(
        "trials",
        "Trials",
        "trials",
        Cell(participants, "trials"),
        meaning="The number of trials that were analysed, without practice and aborted attempts.",
        tested=False,
    ),
    Measure(
        "blocks",
        "Kept blocks",
        "count",
        Cell(participants, "blocks"),
        meaning="The number of blocks that met the criterion and were not the first of their session.",
        tested=False,
    ),
    Measure(
        "blocks_unfinished",
        "Unfinished blocks",
        "count",
        Cell(participants, "blocks_unfinished"),
        meaning="The number of blocks that ended short of the criterion and were not the first of their session.",
        tested=False,
    ),
)


def position_measures(results: WcstResults) -> list[Measure]:
    """The bias towards each position that a card had in these results."""
    table = results.table(side_bias)
    cards = sorted(table["card"].unique()) if len(table) else []
    return [
        Measure(
            f"side_bias.{card}",
            f"Bias towards card {card}",
            "share",
            Cell(side_bias, "bias", {"card": card}),
            meaning=f"The share of choices that went to position {card}, minus an even share.",
            tested=False,
        )
        for card in cards
    ]
