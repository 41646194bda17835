"""The stages of a block: their lengths, exploitation at its end, and perseveration at its start (Fig. 5 and 6)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import CATEGORIES, PERSIST
from ruleshift.analysis.wcst.decoded import Decoded, distribution, mean
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.wcst.rules import Criterion

TRIALS_AFTER_SWITCH = 10
_AGENTS_A_BLOCK = 10
_LONGEST_AGENT = 500  # trials; an agent that seldom chooses the rule would never finish


def category_course(results: WcstResults) -> pd.DataFrame:
    """The `share` of kept blocks that are in each `category`, by `percentile` of the block (Fig. 5b)."""

    def rows(own: Decoded) -> Rows:
        for category in CATEGORIES:
            for percentile, share in own.by_percentile(own.in_category(category).astype(float)):
                yield {"category": category, "percentile": percentile, "share": share}

    return by_participant(results, rows)


def category_statistics(results: WcstResults) -> pd.DataFrame:
    """Each `category`'s trials a block (`mean`, and `variance` with n) and `reward_rate` (Fig. 5c).

    `share_of_mean` and `share_of_variance` split those of block length, the second by each category's covariance
    with the length. Each sums to 1 (Supp. Fig. 7).
    """

    def rows(own: Decoded) -> Rows:
        if not len(counts := own.category_counts):
            return
        length, correct = counts.sum(axis=1), own.data.trials["correct"].to_numpy()
        for category, own_counts in zip(CATEGORIES, counts.T, strict=True):
            covariance = np.mean(own_counts * (length - length.mean()))
            yield {
                "category": category,
                "mean": own_counts.mean(),
                "variance": own_counts.var() if len(length) > 1 else np.nan,
                "reward_rate": mean(correct[own.in_category(category)]),
                "share_of_mean": own_counts.sum() / max(length.sum(), 1),
                "share_of_variance": covariance / length.var() if np.ptp(length) else np.nan,
            }

    return by_participant(results, rows)


def exploitation(results: WcstResults) -> pd.DataFrame:
    """Trials of rule exploitation a block, and how often the rule is chosen in them (Fig. 6a and b)."""

    def rows(own: Decoded) -> Rows:
        yield {"length": mean(own.category_counts[:, -1]), "p_rule_chosen": _p_rule_chosen(own)}

    return by_participant(results, rows)


def exploitation_lengths(results: WcstResults) -> pd.DataFrame:
    """The `share` of blocks with each `length` of exploitation, of the `kind` observed or simulated (Fig. 6c).

    An agent takes over each block at its first trial of exploitation, and chooses the rule with the participant's
    probability until the criterion is met. Blocks without exploitation are left out.
    """

    def rows(own: Decoded) -> Rows:
        rng, chance = random_stream(results.seed, own.data.participant, "exploitation"), _p_rule_chosen(own)
        inside = own.in_category("rule_exploitation")
        blocks, firsts, observed = np.unique(own.block[inside], return_index=True, return_counts=True)
        simulated = []
        for block, start, text in zip(
            blocks, own.position[inside][firsts], own.blocks["criterion"].iloc[blocks], strict=True
        ):
            criterion = Criterion.parse(text)
            for _ in range(_AGENTS_A_BLOCK):
                outcomes = [*own.outcomes[block][:start], rng.random() < chance]
                while not criterion.window(outcomes) and len(outcomes) < start + _LONGEST_AGENT:
                    outcomes.append(rng.random() < chance)
                simulated.append(len(outcomes) - start)
        for kind, lengths in (("observed", observed), ("simulated", np.array(simulated, dtype=int))):
            yield from ({"kind": kind, "length": length, "share": share} for length, share in distribution(lengths))

    return by_participant(results, rows)


def perseveration(results: WcstResults) -> pd.DataFrame:
    """Trials of perseveration a block (Fig. 6d), and `p_persists_after_error` (Fig. 6f).

    That is how often the old rule stays in persist when, during perseveration, it was chosen and not rewarded.
    """

    def rows(own: Decoded) -> Rows:
        now = own.after[own.in_category("perseveration")[own.after - 1] & (own.position[own.after] > 0)]
        refuted = own.was_rule[now] & (own.history[now] == HISTORIES.index("C-"))
        yield {
            "length": mean(own.category_counts[:, 0]),
            "p_persists_after_error": mean(own.states[now][refuted] == PERSIST),
        }

    return by_participant(results, rows)


def after_switch(results: WcstResults) -> pd.DataFrame:
    """On each `trial` of a new rule, how often the old one is chosen, and is in persist (Fig. 6e)."""

    def rows(own: Decoded) -> Rows:
        for position in range(TRIALS_AFTER_SWITCH):
            old = own.was_rule & ~own.is_rule & (own.kept & (own.position == position))[:, None]
            yield {
                "trial": position + 1,
                "p_chosen": mean(own.data.chosen[old]),
                "p_persist": mean(own.states[old] == PERSIST),
            }

    return by_participant(results, rows)


def _p_rule_chosen(own: Decoded) -> float:
    return mean(own.data.chosen[own.is_rule & own.in_category("rule_exploitation")[:, None]])
