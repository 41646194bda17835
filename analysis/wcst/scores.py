"""Scores that need no model: learning speed, kinds of error, shift cost, response times and position bias."""

import re

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.errors import ERRORS, error_kinds
from ruleshift.analysis.wcst.results import Rows, WcstResults, scores_by_participant
from ruleshift.analysis.wcst.scored import Scored, distribution, mean
from ruleshift.core.arrays import Ints
from ruleshift.experiments.wcst.rules import Criterion

AROUND_SWITCH = range(-4, 11)


def learning_speed(results: WcstResults) -> pd.DataFrame:
    """Tabulate each participant's mean trials to criterion (Fig. 1b, Supp. Fig. 1), and their shift cost.

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`, with or without a fit.

    Returns
    -------
    pandas.DataFrame
        A row for each ``participant``, with their ``group`` and these means over kept blocks, in trials:

        - ``trials_to_criterion``.
        - ``under_human_criterion``: the same, rescored at the first trial that meets the human criterion.
        - ``intradimensional``: after shifts to another feature of the old rule's dimension.
        - ``extradimensional``: after shifts to another dimension.
        - ``shift_cost``: extradimensional minus intradimensional.
    """
    return scores_by_participant(results, _learning_speed_rows)


def learning_distribution(results: WcstResults) -> pd.DataFrame:
    """Tabulate how trials to criterion are distributed over each participant's blocks (Fig. 1b).

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`, with or without a fit.

    Returns
    -------
    pandas.DataFrame
        The columns ``participant``, ``group``, ``trials_to_criterion`` (each number from 0 to the largest), and the
        ``share`` of kept blocks that took that many.
    """
    return scores_by_participant(results, _learning_distribution_rows)


def standard_scores(results: WcstResults) -> pd.DataFrame:
    """Count the classic test's scores for this task, over all blocks.

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`, with or without a fit.

    Returns
    -------
    pandas.DataFrame
        A row for each ``participant``, with their ``group``, their number of ``trials``, and these counts. Each is
        also given per 100 trials, in a column that ends in ``_per_100``.

        - ``rules_completed``: blocks that met the criterion.
        - ``switch_errors``: the first error after a switch, if every choice since has had the old rule. No one can
          avoid it.
        - ``perseverative_errors``: later errors, while every choice since the switch has had the old rule.
        - ``non_perseverative_errors``: all other wrong choices.
        - ``missed_trials``: trials without a choice.
        - ``failures_to_maintain_set``: wrong choices after at least half of the criterion's run of correct trials.
    """
    return scores_by_participant(results, _standard_score_rows)


def response_times(results: WcstResults) -> pd.DataFrame:
    """Tabulate response times around the switches into kept blocks.

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`, with or without a fit.

    Returns
    -------
    pandas.DataFrame
        The columns ``participant``, ``group``, ``trial`` (from -4 to 10, where 1 is the new rule's first), and
        ``rt_s``, the median response time in seconds. A trial without any response time has no row.
    """
    return scores_by_participant(results, _response_time_rows)


def side_bias(results: WcstResults) -> pd.DataFrame:
    """Tabulate how each participant's choices were spread over the cards' positions.

    Parameters
    ----------
    results : WcstResults
        From `analyze_wcst`, with or without a fit.

    Returns
    -------
    pandas.DataFrame
        The columns ``participant``, ``group``, ``card`` (the position, from 1), the ``share`` of choices that went
        there, and ``bias``, which is that share minus an even one. Trials without the column ``choice`` give no rows.
    """
    return scores_by_participant(results, _side_bias_rows)


def _learning_speed_rows(scored: Scored) -> Rows:
    kept = scored.blocks.iloc[scored.kept_blocks]
    trials_to_criterion = kept["trials_to_criterion"].to_numpy(float)

    # A rule that is no known feature has the dimension NaN, so its shift is of neither kind.
    dimension_of: dict[str, int] = {}
    for number, features in enumerate(scored.deck.values()):
        dimension_of |= dict.fromkeys(features, number)
    new_dimension = kept["rule"].map(dimension_of).to_numpy(float)
    old_dimension = kept["previous_rule"].map(dimension_of).to_numpy(float)
    is_intradimensional = (new_dimension == old_dimension) & (kept["rule"] != kept["previous_rule"])
    is_extradimensional = abs(new_dimension - old_dimension) > 0

    intradimensional = mean(trials_to_criterion[is_intradimensional])
    extradimensional = mean(trials_to_criterion[is_extradimensional])
    yield {
        "trials_to_criterion": mean(trials_to_criterion),
        "under_human_criterion": mean(_rescored(scored, Criterion.parse("human"))),
        "intradimensional": intradimensional,
        "extradimensional": extradimensional,
        "shift_cost": extradimensional - intradimensional,
    }


def _rescored(scored: Scored, criterion: Criterion) -> list[float]:
    """The trials to criterion that the kept blocks would have had under this one, for those that met it."""
    kept = scored.blocks.iloc[scored.kept_blocks]
    scores = []
    for block, score, scored_by in zip(scored.kept_blocks, kept["trials_to_criterion"], kept["criterion"], strict=True):
        rescored = score if scored_by == str(criterion) else _score_when_first_met(scored.outcomes[block], criterion)
        if rescored is not None:
            scores.append(float(rescored))
    return scores


def _score_when_first_met(outcomes: list[int], criterion: Criterion) -> int | None:
    longest_window = max(criterion.of_last, criterion.in_a_row)
    for length in range(1, len(outcomes) + 1):
        latest = outcomes[max(0, length - longest_window) : length]
        if criterion.window(latest):
            return criterion.trials_before(outcomes[:length])
    return None


def _learning_distribution_rows(scored: Scored) -> Rows:
    scores = scored.blocks["trials_to_criterion"].iloc[scored.kept_blocks].to_numpy(int)
    for score, share in distribution(scores):
        yield {"trials_to_criterion": score, "share": share}


def _standard_score_rows(scored: Scored) -> Rows:
    kinds = error_kinds(scored.trials, scored.blocks)
    counts = {"rules_completed": scored.blocks["trials_to_criterion"].count()}
    for code, name in enumerate(ERRORS):
        counts[name] = np.count_nonzero(kinds == code)
    counts["failures_to_maintain_set"] = _failures_to_maintain_set(scored, kinds)
    rates = {f"{name}_per_100": 100 * number / len(kinds) for name, number in counts.items()}
    yield {"trials": len(kinds), **counts, **rates}


def _failures_to_maintain_set(scored: Scored, kinds: Ints) -> int:
    """`kinds` has each trial's index in `ERRORS`, and -1 where it is correct."""
    trial = np.arange(len(kinds))
    is_error = kinds >= 0

    # A run of correct trials begins with its block, or just after an error.
    follows_error = np.append(False, is_error[:-1])
    after_latest_error = np.maximum.accumulate(np.where(follows_error, trial, 0))
    run_start = np.maximum(after_latest_error, np.repeat(scored.starts, scored.lengths))
    correct_in_a_row = trial - run_start

    criteria = scored.blocks["criterion"]
    in_a_row = {text: Criterion.parse(text).in_a_row for text in criteria.unique()}
    needed_in_a_row = np.repeat(criteria.map(in_a_row).to_numpy(int), scored.lengths)
    had_set = 2 * correct_in_a_row >= needed_in_a_row
    is_wrong_choice = is_error & (kinds != ERRORS.index("missed_trials"))
    return int(np.count_nonzero(had_set & is_wrong_choice))


def _response_time_rows(scored: Scored) -> Rows:
    all_times = scored.trials["rt_s"].to_numpy()
    starts = scored.starts[scored.kept_blocks]
    new_lengths = scored.lengths[scored.kept_blocks]
    old_lengths = scored.lengths[scored.kept_blocks - 1]
    for trial in AROUND_SWITCH:
        # A trial counts only while it lies in the block before the switch, or in the one after it.
        is_within = (-old_lengths < trial) & (trial <= new_lengths)
        times = all_times[starts[is_within] + trial - 1]
        times = times[~np.isnan(times)]
        if len(times):
            yield {"trial": trial, "rt_s": np.median(times)}


def _side_bias_rows(scored: Scored) -> Rows:
    choices = scored.trials["choice"].dropna().to_numpy(int)
    if not len(choices):
        return
    counts = np.bincount(choices - 1, minlength=_number_of_cards(scored))
    for card, share in enumerate(counts / len(choices), start=1):
        yield {"card": card, "share": share, "bias": share - 1 / len(counts)}


def _number_of_cards(scored: Scored) -> int:
    """As many as the layouts show, or without layouts as many as a dimension has features."""
    numbers = []
    for column in scored.trials.columns:
        match = re.match(r"card(\d+)_", column)
        if match and scored.trials[column].notna().any():
            numbers.append(int(match[1]))
    return max(numbers or map(len, scored.deck.values()))
