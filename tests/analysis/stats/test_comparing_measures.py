"""The tests between groups that any task's measures get."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ruleshift.analysis import Measure, Results
from ruleshift.analysis.stats.comparisons import against_zero, between_groups


def results_of(groups, **columns):
    """Each participant has one trial, which holds their value in each of the `columns`."""
    trials = pd.DataFrame({"group": groups, **columns})
    names = [f"p{number}" for number in trials.index]
    return Results("toy", trials.assign(participant=names, session="1", species="human", source="real", agent=None))


def column(name, **options):
    return Measure(name, name.upper(), "units", lambda trials: trials[name].iloc[0], **options)


@pytest.fixture
def two_groups():
    rng = np.random.default_rng(0)
    return results_of(["a"] * 8 + ["b"] * 12, x=rng.normal(size=20) + np.repeat([1, 0], [8, 12]), y=rng.normal(size=20))


def test_the_statistic_is_welchs_and_the_p_is_close_to_his(two_groups):
    (test,) = between_groups(two_groups, [column("x")]).to_dict("records")
    x = two_groups.trials["x"]
    welch = stats.ttest_ind(x[:8], x[8:], equal_var=False)
    assert (test["group"], test["other"], test["n"], test["n_other"]) == ("a", "b", 8, 12)
    assert test["t"] == pytest.approx(welch.statistic)
    assert test["p"] == pytest.approx(welch.pvalue, abs=0.02)


@pytest.mark.parametrize("tests_of", [between_groups, against_zero])
def test_a_p_depends_on_the_id_and_not_on_the_name_or_on_other_measures(two_groups, tests_of):
    y = column("y")
    alone = tests_of(two_groups, [y])["p"].tolist()
    renamed = tests_of(two_groups, [column("x"), replace(y, name="Another name", unit="s")])
    assert renamed.loc[renamed["measure_id"] == "y", "p"].tolist() == alone
    assert tests_of(two_groups, [replace(y, id="z")])["p"].tolist() != alone


def test_what_is_declared_untested_or_has_no_group_or_no_value_is_left_out():
    results = results_of(["a"] * 4 + ["b"] * 4 + [None] * 4, x=[np.nan, *range(11)], y=range(12))
    tests = between_groups(results, [column("x"), column("y", tested=False)])
    assert tests[["measure_id", "group", "other", "n", "n_other"]].values.tolist() == [["x", "a", "b", 3, 4]]


@pytest.mark.slow
def test_groups_without_an_effect_differ_as_often_as_chance_allows():
    rng = np.random.default_rng(1)
    columns = {f"m{number}": rng.normal(size=24) for number in range(400)}
    tests = between_groups(results_of(["a", "b"] * 12, **columns), map(column, columns))
    assert len(tests) == 400
    assert 0.02 < (tests["p"] < 0.05).mean() < 0.08
    assert stats.kstest(tests["p"], "uniform").pvalue > 0.01
    assert tests["p_fdr"].min() > 0.05
