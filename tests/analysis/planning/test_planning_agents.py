"""`power` and `recover` with the table of agents, and with a lab's own models, measures and task."""

import dataclasses
from typing import ClassVar

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from ruleshift.analysis import power, recover
from ruleshift.analysis.dlr import WeatherModel
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import Plan, Population
from ruleshift.analysis.iohmm import Model, builtin_models, save_models
from ruleshift.analysis.planning import Recovery
from ruleshift.analysis.planning.simulators import simulator_for
from ruleshift.cli.commands import app
from ruleshift.experiments import init_study, simulate
from ruleshift.experiments.agent import Agent, Range
from ruleshift.participants import RuleshiftError, read_trials

from support.places import ROOT


@pytest.fixture
def weather(tmp_path):
    return init_study(tmp_path / "weather", "wpt", {"seed": 1, "weather": "banded", "trials": 150}).folder


@pytest.fixture
def cards(tmp_path):
    return init_study(tmp_path / "cards", "wcst-human", {"seed": 1, "sessions": 1, "trials": 200}).folder


@pytest.fixture
def reversal(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "reversal")
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: {"reversal": "reversal.task"})
    return init_study(tmp_path / "reversal", "reversal", {"seed": 1, "trials": 40}).folder


class Distance(WeatherModel):
    """A weight for each difference between the shapes, and one more that the patterns with a triangle share."""

    name = "distance"

    @staticmethod
    def units(complexity, left_sides, right_sides):
        distance = abs(left_sides - right_sides)
        return [distance, 5] if 3 in (left_sides, right_sides) else distance


def sample(folder, agent, measure, participants, trials, spread=0.0, **options):
    """One set's scores, as `power` simulates them."""
    simulator = simulator_for(folder, options.get("changes"), options.get("models"))
    population = Population([simulator.member(spec) for spec in simulator.agents.choose(agent)], spread)
    if isinstance(measure, str):
        measure = next(known for known in simulator.measures() if known.id == measure)
    return simulator.samples(Plan([population], "groups", measure, participants, trials), np.random.default_rng(0))[0]


@pytest.mark.slow
def test_a_labs_weather_model_plays_alike_in_simulate_and_in_power(weather):
    changes = {"tasks": ["simple"], "schedules": ["uniform"]}
    simulate(weather, "distance:rate=0.4", 40, models=[Distance], changes=changes)
    real = read_trials(weather).wpt.groupby("participant")["correct"].mean()
    quick = sample(weather, "distance:rate=0.4", "accuracy", 300, 150, models=[Distance], changes=changes)
    guessing = sample(weather, "random", "accuracy", 300, 150, changes=changes)
    assert stats.ks_2samp(real, quick).pvalue > 0.01
    assert stats.ks_2samp(real, guessing).pvalue < 1e-6


@pytest.mark.slow
def test_a_labs_weather_model_is_recovered_and_has_power(weather):
    found = recover(weather, participants=10, models=[Distance])
    assert list(found.shares.index) == ["configural", "rule", "mixed", "distance", "guessing"]
    assert found.shares.loc["distance"].idxmax() == "distance"
    assert found.summary.set_index("model").loc["distance", "correlation"] > 0.6
    table = power(weather, agents="distance", against="random", models=[Distance], participants=10, studies=10)
    assert table["power"].item() == 1


@pytest.mark.slow
def test_chosen_agents_are_recovered_as_they_are_among_all(weather):
    everyone = recover(weather, participants=4)
    some = recover(weather, participants=4, agents="mixed,random")
    pd.testing.assert_frame_equal(some.shares, everyone.shares.loc[["mixed", "guessing"]])
    mixed = everyone.parameters.query("model == 'mixed'")
    assert some.parameters["recovered"].tolist() == mixed["recovered"].tolist()


@pytest.mark.slow
def test_recovery_holds_given_parameters_fixed_and_draws_the_others(cards, tmp_path):
    found = recover(cards, tmp_path / "out", participants=3, agents="feature-rl:beta=9,ideal")
    true = found.parameters.groupby(["model", "parameter"])["true"].agg(set)
    assert true["feature-rl:beta=9", "beta"] == {9}
    assert len(true["feature-rl:beta=9", "rate"]) == 3
    assert true["ideal", "noise"] == {0}
    assert found.shares.loc["feature-rl:beta=9"].idxmax() == "feature-rl"


@pytest.mark.slow
def test_an_agent_without_parameters_is_recovered_by_the_command(weather, tmp_path):
    arguments = ["recover", str(weather), "--agents", "random", "--participants", "2", "--out", str(tmp_path / "out")]
    assert "no parameters to recover" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert pd.read_csv(tmp_path / "out" / "recovery_confusion.csv")["runs"].sum() == 4


@pytest.mark.slow
def test_fitted_models_are_agents_in_power_and_recover(cards, tmp_path):
    one_state = Model(np.ones(1), np.ones((4, 1, 1)), np.full((1, 4), 0.25))
    save_models({"p01": builtin_models()["monkey"], "p02": one_state}, tmp_path / "models.json")
    options = {"against": "human", "measure": "accuracy", "participants": 4, "studies": 20}
    by_file = power(cards, agents="p01", models=tmp_path / "models.json", **options)
    pd.testing.assert_frame_equal(by_file, power(cards, agents="monkey", **options))

    found = recover(cards, participants=2, agents="p01,p02", models=tmp_path / "models.json")
    assert list(found.shares.index) == ["p01", "p02"]
    assert set(found.parameters["model"]) == {"p01"}
    with pytest.raises(RuleshiftError, match="has no model for 'human'"):
        recover(cards, agents="human", models=tmp_path / "models.json")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "agent", "measure_id"),
    [
        ("cards", "feature-rl", "trials_to_criterion"),
        ("cards", "wsls-lapse", "perseverative_errors_per_100"),
        ("cards", "bayes", "accuracy"),
        ("weather", "rule", "accuracy"),
    ],
)
def test_the_quick_scores_are_the_reports(request, study, agent, measure_id):
    folder = request.getfixturevalue(study)
    measure = next(known for known in simulator_for(folder, None, None).measures() if known.id == measure_id)
    by_the_report = sample(folder, agent, dataclasses.replace(measure, id="copy"), 4, 150)
    assert len(set(by_the_report)) > 1
    assert sample(folder, agent, measure, 4, 150) == pytest.approx(by_the_report)


@pytest.mark.slow
def test_a_labs_own_measure_is_tested(cards):
    options = {"agents": "wsls", "against": "feature-rl", "participants": 5, "studies": 10}
    errors = Measure("errors", "Errors", "share", lambda trials: 1 - trials["correct"].mean())
    table = power(cards, measure=errors, **options)
    assert table["measure"].item() == "errors"
    assert table["power"].item() == power(cards, measure="accuracy", **options)["power"].item()
    with pytest.raises(RuleshiftError, match="'accuracy' is taken"):
        power(cards, measure=dataclasses.replace(errors, id="accuracy"), **options)


class Leaning(Agent):
    parameters: ClassVar = {"right": Range(0, 1)}

    def __init__(self, rng, right):
        super().__init__(rng)
        self.right = right

    def decide(self, scene):
        return int(self.rng.random() < self.right)


RIGHT = Measure("right", "Choices of the right side", "share", lambda trials: (trials["choice"] == 2).mean())


@pytest.mark.slow
def test_a_labs_task_is_played_by_its_script_with_people_who_differ(reversal, monkeypatch):
    monkeypatch.setattr("reversal.task.Reversal.agents", lambda self, settings: {"leaning": Leaning})
    alike = sample(reversal, "leaning:right=0.3", RIGHT, 100, 50)
    assert alike.mean() == pytest.approx(0.3, abs=0.02)
    assert alike.std() == pytest.approx(np.sqrt(0.3 * 0.7 / 50), rel=0.2)
    # The SD of the logistic function of a standard normal variable is 0.208.
    assert sample(reversal, "leaning", RIGHT, 100, 50, spread=1).std() == pytest.approx(0.219, abs=0.04)


@pytest.mark.slow
def test_a_labs_task_has_power_only_where_its_agents_differ(reversal, tmp_path):
    options = {"agents": "q-learner", "participants": 8, "studies": 6, "trials": 80}
    before = sorted(reversal.rglob("*"))
    different = power(reversal, tmp_path / "out", against="q-learner:beta=0", **options)
    assert different[["measure", "power"]].to_numpy().tolist() == [["accuracy", 1]]
    assert power(reversal, against="q-learner", measure="win_stay", jobs=2, **options)["power"].item() < 0.4
    assert sorted(reversal.rglob("*")) == before


def test_a_labs_task_has_nothing_to_recover_and_no_pilot(reversal):
    with pytest.raises(RuleshiftError, match="no models to fit, so there is nothing to recover"):
        recover(reversal)
    simulate(reversal, "q-learner")
    with pytest.raises(RuleshiftError, match=r"no model to fit to a pilot\. Name agents: q-learner"):
        power(reversal, agents=reversal, against="q-learner")


def test_a_recovery_shows_briefly_and_escapes_names():
    name = "<b>bold"
    parameters = pd.DataFrame({"run": [1, 2], "model": name, "parameter": "rate", "true": [1, 2], "recovered": [2, 5]})
    confusion = pd.DataFrame({"true": name, "found": [name, "other"], "runs": [2, 0], "share": [1.0, 0.0]})
    found = Recovery(parameters, confusion)
    assert found.summary.to_numpy().tolist() == [[name, "rate", 1, 2]]
    assert repr(found).startswith("<Recovery: 2 runs of <b>bold;")
    assert name not in found._repr_html_()
    assert found._repr_html_().count("&lt;b&gt;bold") == 4


@pytest.mark.slow
@pytest.mark.parametrize(("study", "agent"), [("cards", "wsls,human"), ("weather", "rule"), ("reversal", "q-learner")])
def test_a_simulator_can_be_sent_to_a_clusters_worker(request, study, agent):
    simulator = simulator_for(request.getfixturevalue(study), None, None)
    population = Population([simulator.member(spec) for spec in simulator.agents.choose(agent)], spread=0.5)
    accuracy = next(measure for measure in simulator.measures() if measure.id == "accuracy")
    plan = Plan([population], "groups", accuracy, participants=3, trials=40)
    received_simulator, received_plan = cloudpickle.loads(cloudpickle.dumps((simulator, plan)))
    (here,) = simulator.samples(plan, np.random.default_rng(0))
    (there,) = received_simulator.samples(received_plan, np.random.default_rng(0))
    assert here.tolist() == there.tolist()
