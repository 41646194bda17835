"""The stages of a block: their lengths, exploitation at its end, and perseveration at its start (Fig. 5 and 6)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import CATEGORIES, PERSIST
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.results import Rows, WcstResults
from ruleshift.analysis.wcst.scored import distribution, mean
from ruleshift.analysis.wcst.state_tables import state_table
from ruleshift.core.arrays import Ints
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.wcst.rules import Criterion

TRIALS_AFTER_SWITCH = 10
_AGENTS_A_BLOCK = 10
_LONGEST_AGENT = 500  # In trials. An agent that seldom chooses the rule would otherwise never finish.


def category_course(results: WcstResults) -> pd.DataFrame:
    """Compute how the six categories of trial follow each other through a block (Fig. 5b).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `category` and `percentile`:

        - `percentile`: the place in the block, from 5 to 95.
        - `share`: the share of kept blocks that are in the category there.
    """

    def rows(decoded: Decoded) -> Rows:
        for category in CATEGORIES:
            in_category = decoded.in_category(category).astype(float)
            for percentile, share in decoded.by_percentile(in_category):
                yield {"category": category, "percentile": percentile, "share": share}

    return state_table(results, rows, ["category", "percentile", "share"])


def category_statistics(results: WcstResults) -> pd.DataFrame:
    """Compute how long each category lasts in kept blocks, and how much of their length it explains (Fig. 5c).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`) and `category`:

        - `mean`: in trials a block.
        - `variance`: of that number over blocks, dividing by n.
        - `reward_rate`: the share of the category's trials that were correct.
        - `share_of_mean`: its share of the blocks' mean length. The six sum to 1 (Supp. Fig. 7).
        - `share_of_variance`: its covariance with the length, over the length's variance. The six sum to 1.
    """

    def rows(decoded: Decoded) -> Rows:
        if len(decoded.kept_blocks) == 0:
            return
        lengths = decoded.category_counts.sum(axis=1)
        lengths_vary = np.ptp(lengths) > 0
        correct = decoded.data.trials["correct"].to_numpy()
        for category in CATEGORIES:
            counts = _trials_in_each_block(decoded, category)
            covariance = np.mean(counts * (lengths - lengths.mean()))
            yield {
                "category": category,
                "mean": counts.mean(),
                "variance": counts.var() if len(counts) > 1 else np.nan,
                "reward_rate": mean(correct[decoded.in_category(category)]),
                "share_of_mean": counts.sum() / max(lengths.sum(), 1),
                "share_of_variance": covariance / lengths.var() if lengths_vary else np.nan,
            }

    columns = ["category", "mean", "variance", "reward_rate", "share_of_mean", "share_of_variance"]
    return state_table(results, rows, columns)


def exploitation(results: WcstResults) -> pd.DataFrame:
    """Compute how long rule exploitation lasts, and how often the rule is chosen in it (Fig. 6a and b).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant`, with their `group`:

        - `length`: the mean number of trials of rule exploitation in a kept block.
        - `p_rule_chosen`: the share of those trials on which the chosen card had the rule.
    """

    def rows(decoded: Decoded) -> Rows:
        lengths = _trials_in_each_block(decoded, "rule_exploitation")
        yield {"length": mean(lengths), "p_rule_chosen": _p_rule_chosen(decoded)}

    return state_table(results, rows, ["length", "p_rule_chosen"])


def exploitation_lengths(results: WcstResults) -> pd.DataFrame:
    """Compare the lengths of rule exploitation with those that occasional slips alone would give (Fig. 6c).

    Ten agents take over each block at its first trial of exploitation. Each chooses the rule with the participant's
    probability until the criterion is met. Blocks without exploitation are left out.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `kind` and `length`:

        - `kind`: "observed" for the participant, or "simulated" for the agents.
        - `length`: in trials, from 0 to the longest.
        - `share`: the share of blocks that have this length of exploitation.
    """

    def rows(decoded: Decoded) -> Rows:
        rng = random_stream(results.seed, decoded.data.participant, "exploitation")
        p_rule_chosen = _p_rule_chosen(decoded)
        is_exploiting = decoded.in_category("rule_exploitation")
        blocks, first_cases, observed = np.unique(decoded.block[is_exploiting], return_index=True, return_counts=True)
        first_positions = decoded.position[is_exploiting][first_cases]
        criteria = decoded.blocks["criterion"].iloc[blocks]

        simulated = []
        for block, first_position, criterion_text in zip(blocks, first_positions, criteria, strict=True):
            criterion = Criterion.parse(criterion_text)
            earlier_outcomes = decoded.outcomes[block][:first_position]
            for _ in range(_AGENTS_A_BLOCK):
                simulated.append(_trials_to_finish(earlier_outcomes, criterion, p_rule_chosen, rng))

        for kind, lengths in (("observed", observed), ("simulated", np.array(simulated, dtype=int))):
            for length, share in distribution(lengths):
                yield {"kind": kind, "length": length, "share": share}

    return state_table(results, rows, ["kind", "length", "share"])


def perseveration(results: WcstResults) -> pd.DataFrame:
    """Compute how long the old rule stays in the persist state after a switch (Fig. 6d and f).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant`, with their `group`:

        - `length`: the mean number of trials of perseveration in a kept block.
        - `p_persists_after_error`: the probability that the old rule stays in persist when, during perseveration, it
          was chosen and not rewarded.
    """

    def rows(decoded: Decoded) -> Rows:
        later = decoded.after
        follows_perseveration = decoded.in_category("perseveration")[later - 1]
        in_same_block = decoded.position[later] > 0
        now = later[follows_perseveration & in_same_block]
        old_rule_failed = decoded.was_rule[now] & (decoded.history[now] == HISTORIES.index("C-"))
        yield {
            "length": mean(_trials_in_each_block(decoded, "perseveration")),
            "p_persists_after_error": mean(decoded.states[now][old_rule_failed] == PERSIST),
        }

    return state_table(results, rows, ["length", "p_persists_after_error"])


def after_switch(results: WcstResults) -> pd.DataFrame:
    """Follow the old rule through the first ten trials of kept blocks (Fig. 6e).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`) and `trial`:

        - `trial`: 1 for the new rule's first.
        - `p_chosen`: the probability that the chosen card has the old rule.
        - `p_persist`: the probability that the old rule is in the persist state.
    """

    def rows(decoded: Decoded) -> Rows:
        is_old_rule = decoded.was_rule & ~decoded.is_rule
        for position in range(TRIALS_AFTER_SWITCH):
            at_position = decoded.kept & (decoded.position == position)
            cases = is_old_rule & at_position[:, None]
            yield {
                "trial": position + 1,
                "p_chosen": mean(decoded.data.chosen[cases]),
                "p_persist": mean(decoded.states[cases] == PERSIST),
            }

    return state_table(results, rows, ["trial", "p_chosen", "p_persist"])


def _trials_in_each_block(decoded: Decoded, category: str) -> Ints:
    return decoded.category_counts[:, CATEGORIES.index(category)]


def _p_rule_chosen(decoded: Decoded) -> float:
    is_exploiting = decoded.in_category("rule_exploitation")
    return mean(decoded.data.chosen[decoded.is_rule & is_exploiting[:, None]])


def _trials_to_finish(
    earlier_outcomes: list[int], criterion: Criterion, p_correct: float, rng: np.random.Generator
) -> int:
    """How many more trials a block takes, at least one, if each is correct with the same probability."""
    outcomes = list(earlier_outcomes)
    for trials in range(1, _LONGEST_AGENT + 1):
        outcomes.append(rng.random() < p_correct)
        if criterion.window(outcomes):
            return trials
    return _LONGEST_AGENT
