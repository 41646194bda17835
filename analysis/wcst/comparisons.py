"""The tests: between groups, and within each group against a stated value."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import pandas as pd
from scipy.stats import false_discovery_control

from ruleshift.analysis.stats.bootstrap import Comparison, bootstrap_t
from ruleshift.analysis.wcst import choices, exploring, moves, scores
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.figures.catalog import PLATES
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.core.seeds import random_stream

MAX_GROUPS = 8  # every pair is tested


def group_comparisons(results: WcstResults) -> pd.DataFrame:
    """For each measure and pair of groups: the means, and the bootstrap t test of `group` less `other`.

    `p_fdr` is corrected over the whole table (Benjamini-Hochberg). A test that the data cannot carry has no row.
    Where the sessions behind a test differ, `sessions_differ_in` says in what.
    """
    groups = [group for group in results.groups if group not in results.ungrouped]
    rows = []
    for measure, values in _compared(results) if 1 < len(groups) <= MAX_GROUPS else ():
        for pair in combinations([group for group in groups if group in values], 2):
            first, second = (values[group] for group in pair)
            if test := bootstrap_t(first, second, random_stream(results.seed, measure, *pair)):
                rows.append([measure, *pair, len(first), len(second), first.mean(), second.mean(), *test])
    tests = _corrected(rows, ["measure", "group", "other", "n", "n_other", "mean", "mean_other"])
    return results.differences.beside(tests, zip(tests["group"], tests["other"], strict=True))


def within_group_tests(results: WcstResults) -> pd.DataFrame:
    """Bootstrap t tests of whether a group's mean differs from 0, corrected like `group_comparisons`.

    They cover shift cost, the chosen card against chance (Fig. 2c), indirect effects (Fig. 3d), and continued
    exploration in rule-favored less non-rule exploration (Fig. 7e and f).
    """
    rows = []
    for measure, table in _differences(results):
        for group, values in table.dropna().groupby("group", sort=False)["value"]:
            if test := bootstrap_t(values, None, random_stream(results.seed, measure, group)):
                rows.append([measure, group, len(values), *test])
    return results.differences.beside(_corrected(rows, ["measure", "group", "n"]))


def against_chance(given: str, percentile: float) -> str:
    """The name of one test of Fig. 2c."""
    return f"Chosen card less chance, given {given}, percentile {percentile:g}"


def _compared(results: WcstResults) -> Iterator[tuple[str, dict[str, Any]]]:
    for panel in (panel for plate in PLATES.values() for panel in plate.panels if panel.kind == "compared"):
        if len(table := panel.rows(results)):
            for levels, own in table.groupby(list(panel.by), sort=False) if panel.by else [((), table)]:
                name = ", ".join([panel.title, *map(in_words, levels)])
                yield name, dict(iter(own.groupby("group")[panel.column]))


def _differences(results: WcstResults) -> Iterator[tuple[str, pd.DataFrame]]:
    def pick(table: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"group": table["group"], "value": values})

    speed = results.table(scores.learning_speed)
    yield "Shift cost", pick(speed, speed["shift_cost"])
    if len(cards := results.table(choices.chosen_card)):
        for (given, percentile), own in cards.groupby(["given", "percentile"]):
            yield against_chance(given, percentile), pick(own, own["p_chosen"] - own["chance"])
    if len(effects := results.table(moves.indirect_effects)):
        for history, own in effects.groupby("history"):
            yield f"Change in choosing an unchosen preferred feature, {history}", pick(own, own["choice_change"])
        for history, own in results.table(exploring.continued_exploration).groupby("history", sort=False):
            favored, other = (own[own["category"] == name].set_index("participant") for name in exploring.SEARCHING)
            yield (
                f"Non-rule feature stays, rule-favored less non-rule, {history}",
                pick(favored, favored["joint"] - other["joint"]),
            )


def _corrected(rows: list[list[Any]], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*columns, *Comparison._fields])
    return table.assign(p_fdr=false_discovery_control(table["p"]) if rows else [])
