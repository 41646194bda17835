"""The tables of tests: between groups, and within each group against zero."""

import pandas as pd

from ruleshift.analysis.stats.comparisons import against_zero, between_groups
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.measures.listing import measures_of, tested_against_zero
from ruleshift.analysis.wcst.results import WcstResults

# Labs' scripts filter on the wording in the column `measure`, so it is fixed here and does not follow the measures'
# names. Each is listed by the first part of the measure's ID, and the ID's further parts fill the braces.
_BETWEEN_GROUPS_WORDING = {
    "trials_to_criterion": "Trials to criterion",
    "trials_to_human_criterion": "Under the human criterion",
    "rules_completed_per_100": "Rules completed",
    "perseverative_errors_per_100": "Perseverative errors",
    "non_perseverative_errors_per_100": "Non-perseverative errors",
    "failures_to_maintain_set_per_100": "Failures to maintain set",
    "missed_trials_per_100": "Missed trials",
    "shift_cost": "Shift cost",
    "p_chosen": "Chosen, by the model, {0}",
    "p_avoid_beside_explored": "Avoid beside explored",
    "p_preferred_moves": "Preferred feature moves, {0}",
    "p_chosen_moves_too": "Chosen feature moves too, {0}",
    "preferred_choice_change": "Change in choosing it, {0}",
    "features_per_block": "Features explored a block",
    "exploration_run_length": "Exploration runs",
    "features_at_once": "Features explored at once",
    "share_exploring": "Trials with exploration",
    "random_choices": "Random choices",
    "category_length": "Mean length, {0}",
    "category_length_variance": "Variance of length, {0}",
    "reward_rate": "Reward rate, {0}",
    "p_rule_chosen_in_exploitation": "Rule chosen in exploitation",
    "p_persists_after_error": "Old rule persists after an error",
    "non_rule_run_length": "Non-rule runs",
    "p_continues": "Non-rule feature stays, {1}",
}
_WITHIN_GROUPS_WORDING = {
    "shift_cost": "Shift cost",
    "p_chosen_card_above_chance": "Chosen card less chance, given {0}, percentile {1}",
    "preferred_choice_change": "Change in choosing an unchosen preferred feature, {0}",
    "p_continues_difference": "Non-rule feature stays, rule-favored less non-rule, {0}",
}


def group_comparisons(results: WcstResults) -> pd.DataFrame:
    """Compare each pair of groups on each tested measure, by the bootstrap t test.

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`. Without a fit, only the scores that need no model are tested.

    Returns
    -------
    pandas.DataFrame
        A row for each test that the data can carry, with these columns:

        - ``measure``, in words, and last of all ``measure_id``, as in measures.csv.
        - ``group`` and ``other``, their sizes ``n`` and ``n_other``, and their ``mean`` and ``mean_other``.
        - ``difference``, which is ``mean`` minus ``mean_other``, with its 95% interval from ``low`` to ``high``.
        - ``hedges_g``, with its 95% interval from ``g_low`` to ``g_high``.
        - ``t``, ``p``, and ``p_fdr``, which is corrected over the whole table (Benjamini-Hochberg).
        - ``sessions_differ_in``, only if the sessions behind some test differ in their settings.
    """
    tests = between_groups(results, measures_of(results))
    return _reworded(tests, _BETWEEN_GROUPS_WORDING)


def within_group_tests(results: WcstResults) -> pd.DataFrame:
    """Test whether each group's mean of a difference is 0, by the bootstrap t test.

    The differences are the shift cost, the chosen card against chance (Fig. 2c), the indirect effects (Fig. 3d), and
    continued exploration in rule-favored minus non-rule exploration (Fig. 7e and f).

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`. Without a fit, only the shift cost is tested.

    Returns
    -------
    pandas.DataFrame
        A row for each test that the data can carry. The columns are those of `group_comparisons`, without ``other``,
        ``n_other``, ``mean`` and ``mean_other``. ``difference`` is the group's mean.
    """
    tests = against_zero(results, tested_against_zero(results))
    return _reworded(tests, _WITHIN_GROUPS_WORDING)


def _reworded(tests: pd.DataFrame, wording: dict[str, str]) -> pd.DataFrame:
    """The tests with the fixed wording in `measure`. A measure that has none keeps its name."""
    labels = []
    for measure_id, name in zip(tests["measure_id"], tests["measure"], strict=True):
        statistic, *levels = measure_id.split(".")
        labels.append(wording[statistic].format(*map(in_words, levels)) if statistic in wording else name)
    return tests.assign(measure=pd.Series(labels, tests.index, dtype=object))
