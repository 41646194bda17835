"""Scoring the card-sorting task's blocks against the learning criterion."""

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import criteria
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.checking import WCST_SESSION
from ruleshift.participants.reading.dataframes import as_read


def score_blocks(trials: pd.DataFrame, criterion: Criterion | str | None = None) -> pd.DataFrame:
    """One row for every block, kept or not.

    A block is a run of trials with one rule and, where the table has them, one block number. `status` is
    'first' for a session's first block, 'unfinished' if its last trials do not meet the criterion, and otherwise
    'kept'. `trials_to_criterion` is the length less the window that met the criterion, and at least 0.
    """
    trials = as_read(trials, "wcst", needs=["block"] if criterion else ["block", "criterion"])
    changed = {key: np.diff(pd.factorize(trials[key])[0], prepend=-2) != 0 for key in [*WCST_SESSION, "rule", "block"]}
    starts = np.flatnonzero(np.any(list(changed.values()), axis=0))
    lengths = np.diff(starts, append=len(trials))
    first = (changed["participant"] | changed["session"])[starts]
    own = criteria(trials.iloc[starts], criterion)
    outcomes = trials["correct"].tolist()
    scores = [c.trials_before(outcomes[a : a + n]) for c, a, n in zip(own, starts, lengths, strict=True)]

    blocks = trials.iloc[starts][[*WCST_SESSION, "trial", "rule"]].rename(columns={"trial": "first_trial"})
    return blocks.assign(
        previous_rule=blocks["rule"].shift().mask(first),
        length=lengths,
        trials_to_criterion=pd.array(scores, "Int64"),
        criterion=own.map(str),
        status=np.select([first, pd.isna(scores)], ["first", "unfinished"], "kept"),
    ).reset_index(drop=True)
