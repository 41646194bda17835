"""A lab's own weather models."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit

from ruleshift.analysis import analyze, dlr, wpt
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import RuleshiftError, read_trials


class Gap(dlr.WeatherModel):
    """A weight for each difference between the numbers of sides."""

    name = "gap"

    @staticmethod
    def units(complexity, left_sides, right_sides):
        return abs(left_sides - right_sides)


class Ragged(dlr.WeatherModel):
    """Patterns use one, two or three weights, and the highest index is among them."""

    name = "ragged"

    @staticmethod
    def units(complexity, left_sides, right_sides):
        return [left_sides, 99, 10 + right_sides][: 1 + (left_sides + right_sides) % 3]


def model_of(name, units):
    return type("Mine", (dlr.WeatherModel,), {"name": name, "units": staticmethod(units)})


def meets_rule(complexity, left, right):
    return left == right if complexity == "simple" else left + right == 10


COPIES = {
    "configural": lambda complexity, left, right: 10 * left + right,
    "rule": meets_rule,
    "mixed": lambda complexity, left, right: 0 if meets_rule(complexity, left, right) else 10 * left + right,
    "elemental": lambda complexity, left, right: (left, 10 + right),
}


def played(folder, agents, participants, **changes):
    init_study(folder, "wpt", {"seed": 1, "weather": "banded", "tasks": ["simple"], **changes})
    for name, make_agent in agents.items():
        simulate(folder, name, participants, make_agent=make_agent)
    return read_trials(folder).wpt


@pytest.fixture(scope="module")
def runs(simulated):
    trials = read_trials(simulated("wpt", "mixed", trials=120, weather="banded-noisy")).wpt
    trials.loc[::9, ["response", "correct"]] = None, 0
    return dict(list(trials.groupby("task")))


@pytest.mark.parametrize("complexity", ["simple", "complex"])
@pytest.mark.parametrize("name", COPIES)
def test_a_copy_of_a_built_in_model_fits_as_it_does(runs, name, complexity):
    copy = model_of("copy", COPIES[name])
    assert dlr.loglik(runs[complexity], copy, 0.7) == dlr.loglik(runs[complexity], name, 0.7)
    fitted = dlr.fit_run(runs[complexity], elemental=True, separate=True, models=[copy])
    assert fitted.fits["copy"] == fitted.fits[name]
    assert fitted.learned_map("copy").tolist() == fitted.learned_map(name).tolist()


def test_patterns_may_use_different_numbers_of_weights(runs):
    fitted = dlr.fit_run(runs["simple"], models=[Ragged])
    rate = fitted.fits["ragged"].rate
    weights = np.zeros(100)
    expected = 0
    for trial in runs["simple"].dropna(subset="response").itertuples():
        units = Ragged.units("simple", trial.left_sides, trial.right_sides)
        log_odds = weights[units].sum()
        expected += log_expit(log_odds if trial.response == "sun" else -log_odds)
        weights[units] += rate * ((trial.weather == "sun") - expit(log_odds))
    assert fitted.fits["ragged"].loglik == pytest.approx(expected)
    last = [weights[Ragged.units("simple", left, right)].sum() for left in range(3, 8) for right in range(3, 8)]
    assert fitted.learned_map("ragged") == pytest.approx(expit(last))


@pytest.mark.slow
def test_a_new_model_is_found_in_its_own_agents_and_not_in_others(tmp_path):
    agents = {"gap": Gap.agent(rate=0.4), "configural": None, "rule": None, "mixed": None, "random": None}
    results = wpt.analyze_wpt(played(tmp_path, agents, 8), models=[Gap])
    favours_gap = (results.runs["best_model"] == "gap").groupby(results.runs["agent"]).mean()
    assert favours_gap["gap"] >= 7 / 8
    assert favours_gap.drop("gap").mean() < 0.1
    rates = results.models.merge(results.runs).query("agent == 'gap' and model == 'gap'")["rate"]
    assert rates.median() == pytest.approx(0.4, rel=0.3)


@pytest.mark.slow
def test_an_agent_with_several_weights_a_pattern_learns_at_its_rate(tmp_path):
    trials = played(tmp_path, {"ragged": Ragged.agent(rate=0.3)}, 1, trials=3000)
    fitted = dlr.fit_run(trials, models=[Ragged])
    assert fitted.best_model == "ragged"
    assert fitted.fits["ragged"].rate == pytest.approx(0.3, rel=0.15)


@pytest.mark.slow
def test_a_model_reaches_the_tables_and_the_report(tmp_path):
    played(tmp_path / "study", {"gap": Gap.agent(rate=0.4)}, 2)
    analysis = analyze(tmp_path / "study", tmp_path / "out", rivals=[Gap])
    tables = tmp_path / "out" / "tables"
    favoured = pd.read_csv(tables / "wpt_favoured_models.csv").query("model == 'gap' and schedule == 'all'")
    assert favoured["runs"].tolist() == [2]
    rates = pd.read_csv(tables / "measures.csv").query("measure == 'gap.rate'")
    assert rates["value"].tolist() == pytest.approx([fit.fits["gap"].rate for fit in analysis.wpt.fits.values()], 1e-3)
    assert "The favoured model was gap in 2" in analysis.report.read_text("utf-8")


@pytest.mark.parametrize("answer", [-1, 100, 1.0, "a", None, [], [1, 1], [[1, 2]]])
def test_a_bad_index_is_refused_with_the_pattern_that_gave_it(runs, answer):
    faulty = model_of("mine", lambda complexity, left, right: answer if (complexity, left) == ("complex", 6) else 0)
    with pytest.raises(RuleshiftError, match=r"Mine.units\('complex', 6, 3\) gave .*from 0 to 99"):
        dlr.fit_run(runs["simple"], models=[faulty])


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([model_of("rule", meets_rule)], "'rule' is taken"),
        ([model_of("elemental", meets_rule)], "'elemental' is taken"),
        ([model_of("guessing", meets_rule)], "'guessing' is taken"),
        ([Gap, model_of("gap", meets_rule)], "'gap' is taken"),
        ([model_of("my.model", meets_rule)], "expected letters, digits"),
        ([dlr.WeatherModel], "name of WeatherModel is None"),
        ([Gap()], "Give the class itself"),
        ("gap", "'gap' is not a subclass"),
        ([model_of("mine", lambda left, right: 0)], "failed with TypeError"),
    ],
)
def test_a_faulty_model_is_refused_before_any_file_is_read(models, message):
    with pytest.raises(RuleshiftError, match=message):
        wpt.analyze_wpt("no such study", models=models)


def test_a_model_that_is_given_twice_or_without_a_list_is_fitted_once(runs):
    for models in (Gap, [Gap, Gap]):
        assert list(dlr.fit_run(runs["simple"], models=models).runs) == ["configural", "rule", "mixed", "gap"]
