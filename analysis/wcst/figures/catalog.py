"""Which numbers are drawn and compared, figure by figure. Fig. numbers are those of Goudar et al."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

from ruleshift.analysis.iohmm import NAMES
from ruleshift.analysis.wcst import choices, exploring, moves, scores, stages
from ruleshift.analysis.wcst.categories import CATEGORIES, in_words
from ruleshift.analysis.wcst.results import Analysis, WcstResults


class Panel(NamedTuple):
    """One `column` of an analysis, over the columns `by`, in the rows that match `where`."""

    analysis: Analysis
    column: str
    title: str
    unit: str
    by: tuple[str, ...] = ()
    where: Mapping[str, tuple[object, ...]] = {}
    kind: Literal["compared", "points", "curve", "cumulative"] = "compared"
    """The first two have a point for each participant, and the first a test between groups."""
    across: str = ""
    """The label of a curve's axis."""
    level: float | None = None
    """Of a line to read the values against."""

    def rows(self, results: WcstResults) -> pd.DataFrame:
        table = results.table(self.analysis)
        if table.empty:
            return table
        for column, values in self.where.items():
            table = table[table[column].isin(values)]
        if self.by:  # each level's rows together, in the analysis's order, whoever lacks a value
            table = table.iloc[table.groupby(list(self.by), sort=False).ngroup().fillna(-1).argsort(kind="stable")]
        return table.dropna(subset=[self.column, *self.by])


class Plate(NamedTuple):
    name: str
    caption: str
    columns: int
    panels: list[Panel]


def _curve(analysis: Analysis, column: str, title: str, unit: str, by: str, across: str, **where: object) -> Panel:
    return Panel(analysis, column, title, unit, (by,), {key: (value,) for key, value in where.items()}, "curve", across)


def _spread(analysis: Analysis, title: str, by: str, across: str, **where: object) -> Panel:
    return _curve(analysis, "share", title, "Cumulative share", by, across, **where)._replace(kind="cumulative")


_TRIALS, _RATE, _P, _SHARE = "Trials", "Per 100 trials", "Probability", "Share"
_BLOCK, _SWITCH = "Percentile of block", "Trial of the new rule"
_SPREADS = exploring.exploration_distributions
_FAVORED = exploring.SEARCHING[:1]

LEARNING = [
    Plate(
        "learning_speed",
        "Trials to criterion (Fig. 1b), and rescored at the first trial that meets the human criterion (Supp. Fig. 1).",
        3,
        [
            Panel(scores.learning_speed, "trials_to_criterion", "Trials to criterion", _TRIALS),
            _spread(scores.learning_distribution, "Over blocks", "trials_to_criterion", "Trials to criterion"),
            Panel(scores.learning_speed, "under_human_criterion", "Under the human criterion", _TRIALS),
        ],
    ),
    Plate(
        "standard_scores",
        "The classic scores. Shift cost is trials to criterion after extradimensional shifts, less those after "
        "intradimensional ones.",
        3,
        [
            Panel(scores.standard_scores, "rules_completed_per_100", "Rules completed", _RATE),
            Panel(scores.standard_scores, "perseverative_errors_per_100", "Perseverative errors", _RATE),
            Panel(scores.standard_scores, "non_perseverative_errors_per_100", "Non-perseverative errors", _RATE),
            Panel(scores.standard_scores, "failures_to_maintain_set_per_100", "Failures to maintain set", _RATE),
            Panel(scores.standard_scores, "missed_trials_per_100", "Missed trials", _RATE),
            Panel(scores.learning_speed, "shift_cost", "Shift cost", _TRIALS, level=0),
        ],
    ),
    Plate(
        "responding",
        "Median response times around a switch, and each card position's share of choices less an even one. In "
        "ruleshift's logs, cards 1 to 4 are above, below, left and right.",
        2,
        [
            _curve(scores.response_times, "rt_s", "Around a switch", "Response time (s)", "trial", _SWITCH),
            Panel(scores.side_bias, "bias", "Side bias", "Share of choices", ("card",), kind="points", level=0),
        ],
    ),
    Plate(
        "chosen_card",
        "The probability that the object-choice model gives the chosen card, on the trials that it was fitted to "
        "(Fig. 2c). Marks above a curve show where it differs from chance.",
        2,
        [
            _curve(choices.chosen_card, "p_chosen", title, _P, "percentile", _BLOCK, given=given)
            for given, title in (("history", "Predicted from earlier trials"), ("states", "Given the Viterbi states"))
        ],
    ),
]
STATES = [
    Plate(
        "state_confidence",
        "How sure the model is of its Viterbi states (Supp. Fig. 2b). A curve that rises late is sure.",
        4,
        [
            _curve(
                choices.state_confidence,
                "cumulative_share",
                state.capitalize(),
                "Cumulative share",
                "posterior",
                "Posterior probability",
                state=state,
            )
            for state in NAMES
        ],
    ),
    Plate(
        "choice_by_state",
        "The probability of choosing a feature in each state (Fig. 3a), and that an avoided feature has an explored "
        "one in its dimension (Supp. Fig. 4c).",
        3,
        [
            Panel(choices.choice_by_state, "model", "Chosen, by the model", _P, ("state",)),
            Panel(choices.choice_by_state, "counted", "Chosen, counted", _P, ("state",), kind="points"),
            Panel(choices.choice_by_state, "beside_explored", "Avoid beside explored", _P),
        ],
    ),
    Plate(
        "choice_by_history",
        "Choice by state and history (Supp. Fig. 4a and b). On the trial before, the feature was chosen (C) or not "
        "(NC), and the trial rewarded (+) or not (-).",
        1,
        [
            Panel(choices.choice_by_history, column, title, _P, ("state", "history"), kind="points")
            for column, title in (
                ("model", "Chosen, by the model"),
                ("counted", "Chosen, counted"),
                ("p_history", "History, given the state"),
            )
        ],
    ),
]
STAGES = [
    Plate(
        "indirect_effects",
        "A preferred feature that was not chosen may be promoted to persist after an error (NC-), or demoted after a "
        "reward (NC+). Shown are how often it is, how often the chosen feature of its dimension then moves the other "
        "way (Fig. 3c), and how its chance of being chosen changes (Fig. 3d).",
        3,
        [
            Panel(moves.indirect_effects, "p_moves", "Preferred feature moves", _P, ("history",)),
            Panel(moves.indirect_effects, "p_chosen_moves_too", "Chosen feature moves too", _P, ("history",)),
            Panel(moves.indirect_effects, "choice_change", "Change in choosing it", _P, ("history",), level=0),
        ],
    ),
    Plate(
        "exploration",
        "Exploration (Fig. 4a to e). A random choice is of a card with no explored feature, while some feature is "
        "explored.",
        3,
        [
            Panel(exploring.exploration, "features_per_block", "Features explored a block", "Features"),
            Panel(exploring.exploration, "run_length", "Exploration runs", _TRIALS),
            Panel(exploring.exploration, "features_at_once", "Features explored at once", "Features"),
            _spread(_SPREADS, "Over blocks", "value", "Features explored", measure="features_per_block"),
            _spread(_SPREADS, "Over runs", "value", _TRIALS, measure="run_length"),
            _spread(_SPREADS, "Over trials", "value", "Features explored", measure="features_at_once"),
            Panel(exploring.exploration, "share_exploring", "Trials with exploration", _SHARE),
            Panel(exploring.exploration, "random_choices", "Random choices", _SHARE),
        ],
    ),
    Plate(
        "category_course",
        "The six categories over the course of a block (Fig. 5b).",
        3,
        [
            _curve(
                stages.category_course,
                "share",
                in_words(name).capitalize(),
                "Share of blocks",
                "percentile",
                _BLOCK,
                category=name,
            )
            for name in CATEGORIES
        ],
    ),
    Plate(
        "category_statistics",
        "Each category's trials a block and reward rate (Fig. 5c), and its share of the mean and variance of block "
        "length (Supp. Fig. 7).",
        1,
        [
            Panel(stages.category_statistics, "mean", "Mean length", _TRIALS, ("category",)),
            Panel(stages.category_statistics, "variance", "Variance of length", "Trials²", ("category",)),
            Panel(stages.category_statistics, "reward_rate", "Reward rate", _P, ("category",)),
            Panel(
                stages.category_statistics,
                "share_of_mean",
                "Share of mean block length",
                _SHARE,
                ("category",),
                kind="points",
            ),
            Panel(
                stages.category_statistics,
                "share_of_variance",
                "Share of its variance",
                _SHARE,
                ("category",),
                kind="points",
            ),
        ],
    ),
    Plate(
        "exploitation",
        "Rule exploitation (Fig. 6a to c). Simulated agents take over where it begins, and choose the rule with the "
        "participant's probability until the criterion is met.",
        2,
        [
            Panel(stages.exploitation, "length", "Exploitation a block", _TRIALS, kind="points"),
            Panel(stages.exploitation, "p_rule_chosen", "Rule chosen in exploitation", _P),
            *(
                _spread(stages.exploitation_lengths, kind.capitalize(), "length", "Trials of exploitation", kind=kind)
                for kind in ("observed", "simulated")
            ),
        ],
    ),
    Plate(
        "perseveration",
        "Perseveration on the old rule (Fig. 6d to f).",
        2,
        [
            Panel(stages.perseveration, "length", "Perseveration a block", _TRIALS, kind="points"),
            Panel(stages.perseveration, "p_persists_after_error", "Old rule persists after an error", _P),
            _curve(stages.after_switch, "p_chosen", "Old rule is chosen", _P, "trial", _SWITCH),
            _curve(stages.after_switch, "p_persist", "Old rule is in persist", _P, "trial", _SWITCH),
        ],
    ),
    Plate(
        "rule_favored",
        "Rule-favored exploration (Fig. 7a to d): its length, runs of one non-rule feature within it, and whether "
        "such a feature is still explored on the next trial, overall and after evidence against it (C-, NC+).",
        3,
        [
            Panel(exploring.exploration, "rule_favored_length", "Rule-favored, a block", _TRIALS, kind="points"),
            Panel(exploring.exploration, "non_rule_run_length", "Non-rule runs", _TRIALS),
            Panel(
                exploring.continued_exploration,
                "p_continues",
                "Non-rule feature stays",
                _P,
                ("history",),
                {"category": _FAVORED, "history": ("all", "NC+", "C-")},
            ),
            _spread(_SPREADS, "Over blocks", "value", _TRIALS, measure="rule_favored_length"),
            _spread(_SPREADS, "Over runs", "value", _TRIALS, measure="non_rule_run_length"),
        ],
    ),
    Plate(
        "continued_exploration",
        "Whether a non-rule feature stays under exploration, in the two categories that have one (Fig. 7e and f, "
        "Supp. Fig. 8). The joint probability is the product of the other two.",
        1,
        [
            Panel(exploring.continued_exploration, column, title, _P, ("category", "history"), kind="points")
            for column, title in (
                ("joint", "Stays, jointly with the history"),
                ("p_history", "History"),
                ("p_continues", "Stays, given the history"),
            )
        ],
    ),
]
PLATES = {plate.name: plate for plate in (*LEARNING, *STATES, *STAGES)}
