"""Which measures and curves are drawn, figure by figure. Fig. numbers are those of Goudar et al.

Nothing here decides what is tested: that is declared with the measures.
"""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell
from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.wcst import choices, exploring, scores, stages
from ruleshift.analysis.wcst.categories import CATEGORIES, in_words
from ruleshift.analysis.wcst.measures.listing import measures_of
from ruleshift.analysis.wcst.results import Analysis, WcstResults


class Points(NamedTuple):
    """A panel with a point for each participant, on one measure or on several side by side."""

    ids: str
    """The measures' IDs with spaces between them. A * stands for any text."""
    title: str
    y_label: str
    by: tuple[str, ...] = ()
    """The columns whose levels tell several measures apart along the axis."""
    line: float | None = None
    """A value to read the points against."""

    def rows(self, results: WcstResults) -> pd.DataFrame:
        """A row for each point, with its `participant`, `group`, `value`, and its levels in the columns `by`."""
        patterns = self.ids.split()
        parts = []
        for measure in measures_of(results):
            if any(fnmatchcase(measure.id, pattern) for pattern in patterns):
                where = measure.score.where if isinstance(measure.score, Cell) else {}
                levels = {column: where[column] for column in self.by}
                parts.append(results.counted_values(measure).assign(**levels))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


class Curves(NamedTuple):
    """A panel with a curve for each group: the column `y` of an analysis over its column `x`."""

    analysis: Analysis
    x: str
    y: str
    title: str
    x_label: str
    y_label: str
    where: Mapping[str, str] = {}
    """The value that other columns have in the panel's rows."""
    cumulative: bool = False

    def rows(self, results: WcstResults) -> pd.DataFrame:
        """The rows of the analysis that are drawn."""
        if not results.has_models and self.analysis not in _NEED_NO_MODEL:
            return pd.DataFrame()
        table = results.table(self.analysis)
        if table.empty:
            return table
        for column, level in self.where.items():
            table = table[table[column] == level]
        return table.dropna(subset=[self.x, self.y])


Panel = Points | Curves


class Layout(NamedTuple):
    """One figure: its panels, and the number of columns in which they stand."""

    name: str
    caption: str
    columns: int
    panels: list[Panel]


def _distribution(analysis: Analysis, x: str, title: str, x_label: str, **where: str) -> Curves:
    return Curves(analysis, x, "share", title, x_label, CUMULATIVE_SHARE, where, cumulative=True)


def _exploration_distribution(measure: str, title: str, x_label: str) -> Curves:
    return _distribution(exploring.exploration_distributions, "value", title, x_label, measure=measure)


def _chosen_card(given: str, title: str) -> Curves:
    return Curves(choices.chosen_card, "percentile", "p_chosen", title, _IN_BLOCK, PROBABILITY, {"given": given})


def _confidence(state: str) -> Curves:
    return Curves(
        choices.state_confidence,
        "posterior",
        "cumulative_share",
        state.capitalize(),
        "Posterior probability",
        CUMULATIVE_SHARE,
        {"state": state},
    )


def _course(category: str) -> Curves:
    title = in_words(category).capitalize()
    return Curves(
        stages.category_course, "percentile", "share", title, _IN_BLOCK, SHARE_OF_BLOCKS, {"category": category}
    )


PROBABILITY = "Probability"
CUMULATIVE_SHARE = "Cumulative share"
SHARE_OF_BLOCKS = "Share of blocks"
_TRIALS = "Trials"
_RATE = "Per 100 trials"
_SHARE = "Share"
_IN_BLOCK = "Percentile of block"
_AFTER_SWITCH = "Trial of the new rule"
_NEED_NO_MODEL = (scores.learning_distribution, scores.response_times)
_STATE = ("state",)
_HISTORY = ("history",)
_CATEGORY = ("category",)
_RULE_FAVORED = "p_continues.rule_favored_exploration"

LEARNING = [
    Layout(
        "learning_speed",
        "Trials to criterion (Fig. 1b), their distribution over blocks, and the same score when each block is ended "
        "at the first trial that meets the human criterion (Supp. Fig. 1).",
        3,
        [
            Points("trials_to_criterion", "Trials to criterion", _TRIALS),
            _distribution(scores.learning_distribution, "trials_to_criterion", "Distribution", "Trials to criterion"),
            Points("trials_to_human_criterion", "Under the human criterion", _TRIALS),
        ],
    ),
    Layout(
        "standard_scores",
        "The classic scores. Shift cost is trials to criterion after extradimensional shifts, minus those after "
        "intradimensional ones.",
        3,
        [
            Points("rules_completed_per_100", "Rules completed", _RATE),
            Points("perseverative_errors_per_100", "Perseverative errors", _RATE),
            Points("non_perseverative_errors_per_100", "Non-perseverative errors", _RATE),
            Points("failures_to_maintain_set_per_100", "Failures to maintain set", _RATE),
            Points("missed_trials_per_100", "Missed trials", _RATE),
            Points("shift_cost", "Shift cost", _TRIALS, line=0),
        ],
    ),
    Layout(
        "responding",
        "Median response times around a rule switch, and each card position's share of choices minus an even share. "
        "In ruleshift's logs, cards 1 to 4 are above, below, left and right.",
        2,
        [
            Curves(scores.response_times, "trial", "rt_s", "Around a rule switch", _AFTER_SWITCH, "Response time (s)"),
            Points("side_bias.*", "Side bias", "Share of choices", by=("card",), line=0),
        ],
    ),
    Layout(
        "chosen_card",
        "The probability that the object-choice model gives the chosen card, on the trials that it was fitted to "
        "(Fig. 2c). Marks above a curve show where it differs from chance.",
        2,
        [_chosen_card("history", "Predicted from earlier trials"), _chosen_card("states", "Given the Viterbi states")],
    ),
]
STATES = [
    Layout(
        "state_confidence",
        "The distribution of the posterior probability of each Viterbi state (Supp. Fig. 2b). The later a curve "
        "rises, the more certain the model is of that state.",
        4,
        [_confidence(state) for state in NAMES],
    ),
    Layout(
        "choice_by_state",
        "Choice probability in each state, from the model and as observed (Fig. 3a). Also the probability that an "
        "avoided feature has another feature of its dimension under exploration (Supp. Fig. 4c).",
        3,
        [
            Points("p_chosen.*", "Choice probability, model", PROBABILITY, by=_STATE),
            Points("p_chosen_counted.*", "Choice probability, observed", PROBABILITY, by=_STATE),
            Points("p_avoid_beside_explored", "Avoid, another explored", PROBABILITY),
        ],
    ),
    Layout(
        "choice_by_history",
        "Choice probability by state and history (Supp. Fig. 4a and b). On the trial before, the feature was chosen "
        "(C) or not (NC), and the trial was rewarded (+) or not (-).",
        1,
        [
            Points("p_chosen_by_history.*", "Choice probability, model", PROBABILITY, by=_STATE + _HISTORY),
            Points("p_chosen_by_history_counted.*", "Choice probability, observed", PROBABILITY, by=_STATE + _HISTORY),
            Points("p_history_in_state.*", "Probability of each history in a state", PROBABILITY, by=_STATE + _HISTORY),
        ],
    ),
]
STAGES = [
    Layout(
        "indirect_effects",
        "A preferred feature that was not chosen may be promoted to persist after an error (NC-), or demoted after a "
        "reward (NC+). The panels show how often it is, how often the chosen feature of its dimension then makes the "
        "opposite transition (Fig. 3c), and how its own choice probability changes (Fig. 3d).",
        3,
        [
            Points("p_preferred_moves.*", "Promotion or demotion", PROBABILITY, by=_HISTORY),
            Points("p_chosen_moves_too.*", "Opposite transition", PROBABILITY, by=_HISTORY),
            Points("preferred_choice_change.*", "Change in p(chosen)", PROBABILITY, by=_HISTORY, line=0),
        ],
    ),
    Layout(
        "exploration",
        "Exploration (Fig. 4a to e). A run is the trials in a row for which one feature is under exploration. A "
        "random choice is of a card with no explored feature, while some feature is explored.",
        3,
        [
            Points("features_per_block", "Features explored per block", "Features"),
            Points("exploration_run_length", "Exploration run length", _TRIALS),
            Points("features_at_once", "Features explored at once", "Features"),
            _exploration_distribution("features_per_block", "Distribution over blocks", "Features explored"),
            _exploration_distribution("run_length", "Distribution over runs", _TRIALS),
            _exploration_distribution("features_at_once", "Distribution over trials", "Features explored"),
            Points("share_exploring", "Trials with exploration", _SHARE),
            Points("random_choices", "Random choices", _SHARE),
        ],
    ),
    Layout(
        "category_course",
        "The six categories over the course of a block (Fig. 5b).",
        3,
        [_course(category) for category in CATEGORIES],
    ),
    Layout(
        "category_statistics",
        "Each category's trials per block and its reward rate (Fig. 5c), and its share of the mean and of the "
        "variance of block length (Supp. Fig. 7).",
        1,
        [
            Points("category_length.*", "Mean length", _TRIALS, by=_CATEGORY),
            Points("category_length_variance.*", "Variance of length", "Trials²", by=_CATEGORY),
            Points("reward_rate.*", "Reward rate", PROBABILITY, by=_CATEGORY),
            Points("share_of_block_length.*", "Share of the mean block length", _SHARE, by=_CATEGORY),
            Points("share_of_block_variance.*", "Share of the variance of block length", _SHARE, by=_CATEGORY),
        ],
    ),
    Layout(
        "exploitation",
        "Rule exploitation (Fig. 6a to c). Simulated agents take over where it begins, and choose the rule with the "
        "participant's probability until the criterion is met.",
        2,
        [
            Points("category_length.rule_exploitation", "Exploitation per block", _TRIALS),
            Points("p_rule_chosen_in_exploitation", "Choice probability of the rule", PROBABILITY),
            _distribution(stages.exploitation_lengths, "length", "Observed", "Trials of exploitation", kind="observed"),
            _distribution(
                stages.exploitation_lengths, "length", "Simulated", "Trials of exploitation", kind="simulated"
            ),
        ],
    ),
    Layout(
        "perseveration",
        "Perseveration on the old rule (Fig. 6d to f).",
        2,
        [
            Points("category_length.perseveration", "Perseveration per block", _TRIALS),
            Points("p_persists_after_error", "Old rule persists after an error", PROBABILITY),
            Curves(stages.after_switch, "trial", "p_chosen", "Old rule is chosen", _AFTER_SWITCH, PROBABILITY),
            Curves(stages.after_switch, "trial", "p_persist", "Old rule is in persist", _AFTER_SWITCH, PROBABILITY),
        ],
    ),
    Layout(
        "rule_favored",
        "Rule-favored exploration (Fig. 7a to d): its length, the length of the runs in which one non-rule feature "
        "is explored within it, and whether such a feature is still explored on the next trial, overall and after "
        "evidence against it (NC+, C-).",
        3,
        [
            Points("category_length.rule_favored_exploration", "Length per block", _TRIALS),
            Points("non_rule_run_length", "Non-rule run length", _TRIALS),
            Points(
                f"{_RULE_FAVORED}.all {_RULE_FAVORED}.NC+ {_RULE_FAVORED}.C-",
                "Continued exploration",
                PROBABILITY,
                by=_HISTORY,
            ),
            _exploration_distribution("rule_favored_length", "Distribution over blocks", _TRIALS),
            _exploration_distribution("non_rule_run_length", "Distribution over runs", _TRIALS),
        ],
    ),
    Layout(
        "continued_exploration",
        "Whether a non-rule feature stays under exploration, in the two categories that have one (Fig. 7e and f, "
        "Supp. Fig. 8). The joint probability is the product of the other two.",
        1,
        [
            Points("p_continues_joint.*", "Joint probability", PROBABILITY, by=_CATEGORY + _HISTORY),
            Points("p_history_of_non_rule.*", "Probability of the history", PROBABILITY, by=_CATEGORY + _HISTORY),
            Points("p_continues.*", "Continued exploration, given the history", PROBABILITY, by=_CATEGORY + _HISTORY),
        ],
    ),
]
PLATES = {layout.name: layout for layout in (*LEARNING, *STATES, *STAGES)}
