"""The bootstrap tests between groups in words: what they found, whom they left out, and their methods."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.section import p_value
from ruleshift.analysis.stats.bootstrap import FEWEST, RESAMPLES
from ruleshift.analysis.stats.comparisons import FALSE_DISCOVERY_RATE, MAX_GROUPS
from ruleshift.analysis.stats.groups import ungrouped_note
from ruleshift.core.wording import count, listing

SHOWN_STATISTICS = ["difference", "low", "high", "hedges_g", "p", "p_fdr"]
_MOST_TOLD = 6  # differences that are given in words


def difference_findings(results: Results, tests: pd.DataFrame, subject: str = "Groups") -> list[str]:
    """How many of the tests of `between_groups` found a difference, and the first few of those."""
    if tests.empty:
        return []
    significant = tests[tests["p_fdr"] < FALSE_DISCOVERY_RATE]
    groups = dict.fromkeys([*tests["group"], *tests["other"]])
    summary = (
        f"{subject} differed in {len(significant)} of {count(len(tests), 'test')}, at a false discovery rate of "
        f"{FALSE_DISCOVERY_RATE:.0%}.{results.differences.sentence(*groups)}"
    )
    if len(significant) > _MOST_TOLD:
        summary += f" The first {_MOST_TOLD} follow."
    return [summary, *(_difference(results, test) for test in significant.head(_MOST_TOLD).to_dict("records"))]


def untested_notes(results: Results) -> list[str]:
    """Which groups are not compared, and why."""
    sizes = results.conditions.groupby("group", sort=False, observed=True)["participant"].nunique()
    too_small = list(sizes.index[sizes < FEWEST])
    barely_enough = list(sizes.index[sizes == FEWEST])
    notes = []
    if len(sizes) == 1:
        notes.append("There is one group, so no groups are compared.")
    if len(sizes.index.difference(list(results.ungrouped))) > MAX_GROUPS:
        notes.append(f"There are {len(sizes)} groups, and more than {MAX_GROUPS} are not compared.")
    if too_small:
        notes.append(f"No test is made of a group with fewer than {FEWEST} participants: {listing(too_small)}.")
    if barely_enough:
        notes.append(
            f"With only {FEWEST} participants, tests within a group are not made, and those between groups can find "
            f"little: {listing(barely_enough)}."
        )
    if results.ungrouped:
        notes.append(ungrouped_note(results.ungrouped))
    return notes


def bootstrap_methods(seed: int, corrected_over: str) -> str:
    """The tests, for the methods. `corrected_over` ends the sentence on the false discovery rate."""
    return (
        f"Participants are the unit of every test, and a group needs {FEWEST}. Tests are two-sided bootstrap tests on "
        f"the t statistic, with unequal variances and {RESAMPLES:,} resamples (seed {seed}). Intervals are "
        "those of the same test, and effect sizes are Hedges' g. P values were corrected for the false discovery "
        f"rate by the Benjamini-Hochberg procedure, {corrected_over}."
    )


def _difference(results: Results, test: Mapping[str, Any]) -> str:
    subject = ", ".join([test["measure"], *(f"{factor} {test[factor]}" for factor in results.within)])
    means = f"{test['mean']:.3g} in {test['group']} against {test['mean_other']:.3g} in {test['other']}"
    size = f"difference {test['difference']:.3g}"
    if pd.notna(test["low"]):
        size += f", 95% interval {test['low']:.3g} to {test['high']:.3g}"
    evidence = f"g = {test['hedges_g']:.1f}; p {p_value(test['p'])}, corrected p {p_value(test['p_fdr'])}"
    return f"{subject}: {means} ({size}; {evidence}).{results.differences.sentence(test['group'], test['other'])}"
