"""How many features are explored, and for how long (Fig. 4 and 7, Supp. Fig. 8)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.decoded import Decoded, distribution, mean, run_lengths
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant
from ruleshift.core.arrays import Ints

SEARCHING = ("rule_favored_exploration", "non_rule_exploration")


def exploration(results: WcstResults) -> pd.DataFrame:
    """The means of Fig. 4 and Fig. 7a and b, over kept blocks.

    - `share_exploring`: of trials, those with a feature under exploration.
    - `random_choices`: of those that have a choice, the ones whose card has no explored feature.
    - The rest are the means of `exploration_distributions`.
    """

    def rows(own: Decoded) -> Rows:
        exploring = np.asarray(own.explored.any(axis=1))
        choosing = own.kept & exploring & own.data.chosen.any(axis=1)
        yield {
            "share_exploring": mean(exploring[own.kept]),
            "random_choices": mean(~(own.explored & own.data.chosen)[choosing].any(axis=1)),
            **{name: mean(values) for name, values in _samples(own).items()},
        }

    return by_participant(results, rows)


def exploration_distributions(results: WcstResults) -> pd.DataFrame:
    """The `share` of each `value` of a `measure`, over kept blocks (Fig. 4b, c, e and 7b).

    - `features_per_block`: explored at some time in it. `features_at_once`: on a trial that explores any.
    - `run_length`: trials in a row for which a feature is explored.
    - `rule_favored_length`: a block's trials of rule-favored exploration.
    - `non_rule_run_length`: those in a row for which one other feature is explored beside the rule.
    """

    def rows(own: Decoded) -> Rows:
        for measure, values in _samples(own).items():
            for value, share in distribution(values):
                yield {"measure": measure, "value": value, "share": share}

    return by_participant(results, rows)


def continued_exploration(results: WcstResults) -> pd.DataFrame:
    """Whether an explored non-rule feature is still explored on the next trial of the same `category` and block.

    `p_continues` is given the `history` (Fig. 7d and f), or over 'all' (Fig. 7c and e). `joint` is `p_history`
    times that, and its four values sum to the one for all (Fig. 7f, Supp. Fig. 8).
    """

    def rows(own: Decoded) -> Rows:
        for category in SEARCHING:
            inside, now = own.in_category(category), own.after
            now = now[inside[now] & inside[now - 1] & (own.block[now] == own.block[now - 1])]
            cases = own.explored[now - 1] & ~own.is_rule[now]
            continues, history = own.explored[now][cases], own.history[now][cases]
            for name, met in {
                "all": history >= 0,
                **{name: history == code for code, name in enumerate(HISTORIES)},
            }.items():
                shares = {"p_continues": mean(continues[met]), "p_history": mean(met), "joint": mean(continues & met)}
                yield {"category": category, "history": name, **shares}

    return by_participant(results, rows)


def _samples(own: Decoded) -> dict[str, Ints]:
    explored = own.explored & own.kept[:, None]
    per_block = np.zeros((len(own.lengths), explored.shape[1]), dtype=bool)
    np.logical_or.at(per_block, own.block, explored)
    beside_rule = explored & ~own.is_rule & own.in_category(SEARCHING[0])[:, None]
    return {
        "features_per_block": per_block[own.kept_blocks].sum(axis=1),
        "run_length": run_lengths(explored, own.data.first),
        "features_at_once": explored.sum(axis=1)[explored.any(axis=1)],
        "rule_favored_length": own.category_counts[:, CATEGORIES.index(SEARCHING[0])],
        "non_rule_run_length": run_lengths(beside_rule, own.position == 0),
    }
