"""Testing measures: between each pair of groups, and within each group against zero.

Participants are the unit. A test's random stream depends on the seed, the measure's ID and the groups alone, so no
name, and no other test, changes its p.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import pandas as pd

from ruleshift.analysis.stats.bootstrap import Comparison, bootstrap_t
from ruleshift.analysis.stats.formulas import benjamini_hochberg
from ruleshift.core.seeds import random_stream

if TYPE_CHECKING:
    from ruleshift.analysis.interfaces.measure import Measure
    from ruleshift.analysis.interfaces.results import Results

MAX_GROUPS = 8  # Every pair is tested, so more groups would take too long and say too little.
FALSE_DISCOVERY_RATE = 0.05


def between_groups(results: "Results", measures: Iterable["Measure"]) -> pd.DataFrame:
    """The bootstrap t test of `group` minus `other`, for each tested measure and each pair of groups.

    Groups are compared separately at each level of the results' `within` factors. A test that the data cannot carry
    has no row. `p_fdr` is corrected over the whole table.
    """
    groups = [group for group in results.groups if group not in results.ungrouped]
    tested = [measure for measure in measures if measure.tested]
    rows: list[list[Any]] = []
    if 1 < len(groups) <= MAX_GROUPS:
        for measure in tested:
            rows += _pairwise_rows(results, measure, groups)
    tests = _corrected(rows, ["measure", *results.within, "group", "other", "n", "n_other", "mean", "mean_other"])
    return _id_last(results.differences.beside(tests, zip(tests["group"], tests["other"], strict=True)))


def against_zero(results: "Results", measures: Iterable["Measure"]) -> pd.DataFrame:
    """The bootstrap t test of whether each group's mean is 0, for each measure. The rest is as in `between_groups`."""
    rows = []
    for measure in measures:
        for levels, samples in _samples(results, measure):
            for group, values in samples.items():
                test = bootstrap_t(values, None, random_stream(results.seed, measure.id, *levels, group))
                if test:
                    rows.append([measure.name, *levels, group, len(values), *test, measure.id])
    tests = _corrected(rows, ["measure", *results.within, "group", "n"])
    return _id_last(results.differences.beside(tests))


def _pairwise_rows(results: "Results", measure: "Measure", groups: list[str]) -> Iterator[list[Any]]:
    for levels, samples in _samples(results, measure):
        with_values = [group for group in groups if group in samples]
        for group, other in combinations(with_values, 2):
            first = samples[group]
            second = samples[other]
            test = bootstrap_t(first, second, random_stream(results.seed, measure.id, *levels, group, other))
            if test:
                sizes_and_means = [len(first), len(second), first.mean(), second.mean()]
                yield [measure.name, *levels, group, other, *sizes_and_means, *test, measure.id]


def _samples(results: "Results", measure: "Measure") -> Iterator[tuple[tuple[Any, ...], dict[str, pd.Series]]]:
    """For each combination of the `within` factors' levels, each group's values."""
    values = results.counted_values(measure)
    parts = values.groupby(list(results.within), sort=False, observed=True) if results.within else [((), values)]
    for levels, part in parts:
        yield levels, dict(iter(part.groupby("group", sort=False, observed=True)["value"]))


def _corrected(rows: list[list[Any]], leading_columns: list[str]) -> pd.DataFrame:
    """The rows as a table, with each p corrected by the Benjamini-Hochberg procedure."""
    tests = pd.DataFrame(rows, columns=[*leading_columns, *Comparison._fields, "measure_id"])
    return tests.assign(p_fdr=benjamini_hochberg(tests["p"]))


def _id_last(tests: pd.DataFrame) -> pd.DataFrame:
    return tests[[*tests.columns.drop("measure_id"), "measure_id"]]
