"""The classic test's kinds of error, for this task."""

import numpy as np
import pandas as pd

from ruleshift.core.arrays import Bools, Ints

ERRORS = ("switch_errors", "perseverative_errors", "non_perseverative_errors", "missed_trials")


def error_kinds(trials: pd.DataFrame, blocks: pd.DataFrame) -> Ints:
    """Each trial's index in `ERRORS`, and -1 if it is correct. `blocks` is `score_blocks` of the trials.

    While every choice since a switch has had the old rule, the first error is the switch error, and later ones are
    perseverative.
    """
    lengths = blocks["length"].to_numpy()
    answered = np.zeros(len(trials), dtype=bool)
    chose_old_rule = np.zeros(len(trials), dtype=bool)
    for _, column in trials.filter(regex="^chosen_").items():
        chosen_codes, features = pd.factorize(column)
        old_rule_codes = pd.Index(features, dtype=object).get_indexer(blocks["previous_rule"].astype(object))
        has_choice = chosen_codes >= 0
        answered |= has_choice
        chose_old_rule |= has_choice & (chosen_codes == np.repeat(old_rule_codes, lengths))

    wrong = answered & (trials["correct"].to_numpy() == 0)
    is_first_wrong = _count_in_block(wrong, lengths) == 1
    still_on_old_rule = _count_in_block(answered & ~chose_old_rule, lengths) == 0
    # These are in the order of ERRORS, and the first that holds decides.
    conditions = [wrong & still_on_old_rule & is_first_wrong, wrong & still_on_old_rule, wrong, ~answered]
    return np.select(conditions, range(len(ERRORS)), default=-1)


def _count_in_block(marked: Bools, lengths: Ints) -> Ints:
    """For each trial, how many trials of its block are `marked` up to it, itself included."""
    running_count = marked.cumsum()
    block_starts = lengths.cumsum() - lengths
    count_before_block = (running_count - marked)[block_starts]
    return running_count - np.repeat(count_before_block, lengths)
