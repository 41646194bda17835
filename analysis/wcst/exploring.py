"""How many features are explored, and for how long (Fig. 4 and 7, Supp. Fig. 8)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.decoded import Decoded, run_lengths
from ruleshift.analysis.wcst.results import Rows, WcstResults
from ruleshift.analysis.wcst.scored import distribution, mean
from ruleshift.analysis.wcst.state_tables import state_table
from ruleshift.core.arrays import Ints

SEARCHING = ("rule_favored_exploration", "non_rule_exploration")
_COUNTED = ("features_per_block", "run_length", "features_at_once", "rule_favored_length", "non_rule_run_length")


def exploration(results: WcstResults) -> pd.DataFrame:
    """Compute how much each participant explores in kept blocks (the means of Fig. 4 and Fig. 7a and b).

    A feature is under exploration while it is in persist or preferred.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant`, with their `group`:

        - `share_exploring`: the share of trials with a feature under exploration.
        - `random_choices`: of those that have a choice, the share whose card has no explored feature.
        - `features_per_block`: the mean number of features that are explored at some time in a block.
        - `run_length`: the mean number of trials in a row for which a feature is explored.
        - `features_at_once`: the mean number of explored features, on a trial that has any.
        - `rule_favored_length`: the mean number of trials of rule-favored exploration in a block.
        - `non_rule_run_length`: the mean number of those in a row for which one other feature is explored.
    """

    def rows(decoded: Decoded) -> Rows:
        is_exploring = np.asarray(decoded.explored.any(axis=1))
        has_choice = decoded.data.chosen.any(axis=1)
        chose_explored = np.asarray((decoded.explored & decoded.data.chosen).any(axis=1))
        means = {name: mean(counts) for name, counts in _counts(decoded).items()}
        yield {
            "share_exploring": mean(is_exploring[decoded.kept]),
            "random_choices": mean(~chose_explored[decoded.kept & is_exploring & has_choice]),
            **means,
        }

    return state_table(results, rows, ["share_exploring", "random_choices", *_COUNTED])


def exploration_distributions(results: WcstResults) -> pd.DataFrame:
    """Compute the distributions behind the means of `exploration` (Fig. 4b, c and e, and Fig. 7b).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `measure` and `value`:

        - `measure`: features_per_block, run_length, features_at_once, rule_favored_length or non_rule_run_length.
        - `value`: a number of features or of trials, from 0 to the participant's largest.
        - `share`: the share of blocks, runs or trials that have this value.
    """

    def rows(decoded: Decoded) -> Rows:
        for measure, counts in _counts(decoded).items():
            for value, share in distribution(counts):
                yield {"measure": measure, "value": value, "share": share}

    return state_table(results, rows, ["measure", "value", "share"])


def continued_exploration(results: WcstResults) -> pd.DataFrame:
    """Compute how often an explored feature that is not the rule is still explored on the next trial (Fig. 7c to f).

    Only pairs of trials in the same block and category count.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `category` and `history`:

        - `category`: rule_favored_exploration or non_rule_exploration.
        - `history`: the first trial of the pair, as NC-, NC+, C- or C+, or "all".
        - `p_continues`: the probability that exploration continues, given that history.
        - `p_history`: the share of cases that have that history.
        - `joint`: the product of those two. Its four values sum to the one for "all" (Supp. Fig. 8).
    """

    def rows(decoded: Decoded) -> Rows:
        later = decoded.after
        in_same_block = decoded.block[later] == decoded.block[later - 1]
        for category in SEARCHING:
            in_category = decoded.in_category(category)
            now = later[in_same_block & in_category[later] & in_category[later - 1]]
            cases = decoded.explored[now - 1] & ~decoded.is_rule[now]
            continues = decoded.explored[now][cases]
            history = decoded.history[now][cases]

            subsets = {"all": np.ones(len(history), dtype=bool)}
            for code, name in enumerate(HISTORIES):
                subsets[name] = history == code
            for name, in_subset in subsets.items():
                yield {
                    "category": category,
                    "history": name,
                    "p_continues": mean(continues[in_subset]),
                    "p_history": mean(in_subset),
                    "joint": mean(continues & in_subset),
                }

    return state_table(results, rows, ["category", "history", "p_continues", "p_history", "joint"])


def _counts(decoded: Decoded) -> dict[str, Ints]:
    """For each name in `_COUNTED`, its value in every kept block, run or trial."""
    explored = decoded.explored & decoded.kept[:, None]
    explored_in_block = np.zeros((len(decoded.lengths), explored.shape[1]), dtype=bool)
    np.logical_or.at(explored_in_block, decoded.block, explored)
    explored_at_once = explored.sum(axis=1)
    is_rule_favored = decoded.in_category("rule_favored_exploration")
    explored_beside_rule = explored & ~decoded.is_rule & is_rule_favored[:, None]
    return {
        "features_per_block": explored_in_block[decoded.kept_blocks].sum(axis=1),
        "run_length": run_lengths(explored, decoded.data.first),
        "features_at_once": explored_at_once[explored_at_once > 0],
        "rule_favored_length": decoded.category_counts[:, CATEGORIES.index("rule_favored_exploration")],
        "non_rule_run_length": run_lengths(explored_beside_rule, decoded.position == 0),
    }
