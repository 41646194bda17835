"""Scoring the card-sorting task's blocks against the learning criterion."""

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import criteria
from ruleshift.core.arrays import Bools
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.dataframes import as_read
from ruleshift.participants.wcst.schema import SCHEMA


def score_blocks(trials: pd.DataFrame, criterion: Criterion | str | None = None) -> pd.DataFrame:
    """Split card-sorting trials into blocks, and score each against the learning criterion.

    A block is a run of trials with one rule and, where the table has them, one block number. No model is fitted.

    Parameters
    ----------
    trials : pandas.DataFrame
        Card-sorting trials of any number of participants, as in ``read_trials(...).wcst``.
    criterion : str or Criterion, optional
        "human", "monkey", or a criterion like "5 or 8 of 10". By default each session has the one that is stored
        with it, or else that of its species.

    Returns
    -------
    pandas.DataFrame
        A row for every block, kept or not, with these columns:

        - `participant`, `session`: whose block it is.
        - `first_trial`: the number of its first trial in the session.
        - `rule`, `previous_rule`: features. A session's first block has no previous rule.
        - `length`: in trials.
        - `trials_to_criterion`: the length minus the window that met the criterion, and at least 0. It is empty if
          the block's last trials do not meet the criterion.
        - `criterion`: the one that it was scored by, such as "5 or 8 of 10".
        - `status`: "first" for a session's first block, "unfinished" if it has no score, and otherwise "kept".
    """
    trials = as_read(trials, "wcst", needs=["block"] if criterion else ["block", "criterion"])
    starts_session = _changes(trials["participant"]) | _changes(trials["session"])
    starts = np.flatnonzero(starts_session | _changes(trials["rule"]) | _changes(trials["block"]))
    lengths = np.diff(starts, append=len(trials))
    is_first_block = starts_session[starts]
    first_trials = trials.iloc[starts]

    block_criteria = criteria(first_trials, criterion)
    outcomes = trials["correct"].tolist()
    scores = [
        block_criterion.trials_before(outcomes[start : start + length])
        for block_criterion, start, length in zip(block_criteria, starts, lengths, strict=True)
    ]

    blocks = first_trials[[*SCHEMA.run_keys, "trial", "rule"]].rename(columns={"trial": "first_trial"})
    return blocks.assign(
        previous_rule=blocks["rule"].shift().mask(is_first_block),
        length=lengths,
        trials_to_criterion=pd.array(scores, "Int64"),
        criterion=block_criteria.map(str),
        status=np.select([is_first_block, pd.isna(scores)], ["first", "unfinished"], default="kept"),
    ).reset_index(drop=True)


def _changes(column: pd.Series) -> Bools:
    """Whether each value differs from the one before. The first does, and two empty cells are alike."""
    codes, _ = pd.factorize(column)
    return np.diff(codes, prepend=-2) != 0
