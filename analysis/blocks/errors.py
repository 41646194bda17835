"""The classic test's kinds of error, for this task."""

import numpy as np
import pandas as pd

from ruleshift.core.arrays import Bools, Ints

ERRORS = ("switch_errors", "perseverative_errors", "non_perseverative_errors", "missed_trials")


def error_kinds(trials: pd.DataFrame, blocks: pd.DataFrame) -> Ints:
    """Each trial's index in `ERRORS`, and -1 if it is correct. `blocks` is `score_blocks` of the trials."""
    lengths, answered, has_old = blocks["length"].to_numpy(), np.zeros(len(trials), bool), np.zeros(len(trials), bool)
    for _, column in trials.filter(regex="^chosen_").items():
        codes, names = pd.factorize(column)
        old = np.repeat(pd.Index(names, dtype=object).get_indexer(blocks["previous_rule"].astype(object)), lengths)
        answered, has_old = answered | (codes >= 0), has_old | ((codes >= 0) & (codes == old))

    def so_far(marked: Bools) -> Ints:
        """In the block, this trial included."""
        counts = marked.cumsum()
        return counts - np.repeat((counts - marked)[lengths.cumsum() - lengths], lengths)

    wrong, holding = answered & (trials["correct"].to_numpy() == 0), so_far(answered & ~has_old) == 0
    return np.select([wrong & holding & (so_far(wrong) == 1), wrong & holding, wrong, ~answered], range(4), -1)
