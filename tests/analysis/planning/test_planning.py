import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ruleshift.analysis import analyze_wpt, power, recover
from ruleshift.analysis.wpt.simulator import Forecaster, accuracy, forecast, mean_entropy_bits
from ruleshift.experiments import init_study, load_study, simulate
from ruleshift.participants import RuleshiftError, read_trials


@pytest.fixture
def weather(tmp_path):
    return init_study(tmp_path / "weather", "wpt", {"seed": 1, "weather": "banded", "trials": 100}).folder


@pytest.fixture
def cards(tmp_path):
    return init_study(tmp_path / "cards", "wcst-human", {"seed": 1, "sessions": 1, "trials": 100}).folder


@pytest.mark.slow
def test_the_quick_forecaster_does_as_an_agent_in_the_real_trial_loop(simulated):
    study, rng = simulated("wpt", "mixed", 60, weather="banded", schedules=["interval"]), np.random.default_rng(0)
    real, settings = analyze_wpt(study).runs, load_study(study).settings
    quick = [forecast(Forecaster("mixed", 1.0), settings, "simple", "interval", 250, rng) for _ in range(300)]
    assert stats.ks_2samp(real["accuracy"], [accuracy(run) for run in quick]).pvalue > 0.01
    assert stats.ks_2samp(real["mean_entropy_bits"], [mean_entropy_bits(run) for run in quick]).pvalue > 0.01


@pytest.mark.parametrize(
    ("study", "options"),
    [
        ("weather", {"agents": "rule,configural", "against": "rule,configural"}),
        ("weather", {"agents": "mixed", "contrast": "task"}),
        ("weather", {"agents": "random", "contrast": "schedule"}),
        ("cards", {"agents": "bayes", "against": "bayes", "measure": "accuracy"}),
    ],
)
@pytest.mark.slow
def test_with_no_true_difference_the_power_is_the_tests_level(request, study, options):
    (row,) = power(request.getfixturevalue(study), participants=12, studies=600, **options).itertuples()
    assert row.power == pytest.approx(0.05, abs=0.025)
    assert (row.low, row.high) == pytest.approx(row.power + np.array([-0.017, 0.021]), abs=0.005)


@pytest.mark.slow
def test_power_is_that_of_the_noncentral_t_distribution(weather):
    settings, rng = (
        load_study(weather, {"schedules": ["uniform"], "tasks": ["simple"]}).settings,
        np.random.default_rng(0),
    )
    first, second = (
        np.array(
            [
                accuracy(forecast(Forecaster("configural", rate), settings, "simple", "uniform", 100, rng))
                for _ in range(8000)
            ]
        )
        for rate in (0.5, 0.8)
    )
    effect = (second.mean() - first.mean()) / np.sqrt((first.var() + second.var()) / 2)
    table = power(
        weather,
        agents="configural:rate=0.5",
        against="configural:rate=0.8",
        participants="10,30",
        studies=500,
        spread=0,
        changes={"schedules": ["uniform"], "tasks": ["simple"]},
    )
    n = table["participants"]
    expected = stats.nct.sf(stats.t.ppf(0.975, 2 * n - 2), 2 * n - 2, effect * np.sqrt(n / 2))
    assert 0.15 < expected[0] < expected[1] < 0.95
    assert table["power"].tolist() == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(("study", "agents"), [("weather", ("random", "configural")), ("cards", ("random", "ideal"))])
@pytest.mark.slow
def test_a_pilots_groups_can_be_the_two_sets(request, tmp_path, study, agents):
    folder = request.getfixturevalue(study)
    for agent in agents:
        simulate(folder, agent, 3, changes={"trials": 300})
    registry = pd.read_csv(folder / "participants.csv")
    registry.assign(arm=registry["participant"].str[:4]).to_csv(folder / "participants.csv", index=False)
    table = power(
        folder,
        tmp_path / "out",
        agents=folder,
        group="arm",
        measure="accuracy",
        participants=[10],
        trials="50,100",
        studies=20,
    )
    assert table["power"].min() > 0.8
    assert sorted(path.name for path in (tmp_path / "out").rglob("[!.]*.*")) == ["power.csv", "power.pdf", "power.png"]
    assert len(read_trials(folder).records) == 6


@pytest.mark.slow
def test_the_numbers_do_not_depend_on_the_workers_or_on_an_interruption(weather, tmp_path):
    def interrupt(stage):
        def walk(items):
            yield from items[:10]
            raise KeyboardInterrupt

        return walk

    def counting(stage):
        return lambda items: counts.append(len(items)) or items

    counts, options = (
        [],
        {
            "agents": "rule",
            "against": "rule:rate=0.7",
            "studies": 30,
            "measure": "mean_entropy_bits",
            "participants": "5,8",
        },
    )
    whole = power(weather, jobs=1, **options)
    with pytest.raises(KeyboardInterrupt):
        power(weather, tmp_path, progress=interrupt, **options)
    with pytest.raises(KeyboardInterrupt):
        power(weather, tmp_path, progress=interrupt, **options | {"against": "random"})
    pd.testing.assert_frame_equal(power(weather, tmp_path, jobs=3, progress=counting, **options), whole)
    assert counts == [20]


@pytest.mark.slow
def test_the_weather_models_and_their_rates_are_recovered(weather, tmp_path):
    found = recover(weather, tmp_path, changes={"trials": 250})
    shares = found.confusion.pivot(index="true", columns="found", values="share")
    assert (shares.idxmax(axis=1) == shares.index).all()
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 4)
    assert found.summary["correlation"].min() > 0.6
    assert len(list(tmp_path.glob("figures/recovery_*.png"))) == len(list(tmp_path.glob("recovery_*.csv"))) == 2


@pytest.mark.slow
def test_the_card_sorting_models_and_their_parameters_are_recovered(cards, tmp_path):
    found = recover(cards, tmp_path, participants=8, changes={"sessions": 5, "trials": 300})
    assert found.confusion.query("true == found")["share"].min() >= 0.75
    assert found.summary.query("model != 'iohmm'")["correlation"].min() > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": "rule"}, "two sets of agents"),
        ({"agents": "wsls", "against": "rule"}, "for this study configural, rule, mixed, random"),
        ({"agents": "rule:speed=1", "against": "rule"}, "one parameter is rate"),
        ({"agents": "rule:fast", "against": "rule"}, "as in rule:rate=0.3"),
        ({"agents": "rule", "contrast": "drug"}, "one of groups, task, schedule"),
        ({"agents": "rule", "contrast": "task", "participants": "2"}, "from 3 to 2000"),
        ({"agents": "rule", "contrast": "task", "participants": 2000, "studies": 100_000}, "the limit is"),
    ],
)
def test_an_impossible_request_is_refused(weather, options, message):
    with pytest.raises(RuleshiftError, match=message):
        power(weather, **options)


def test_in_a_paired_contrast_the_same_person_plays_both_sets(weather):
    options = {"agents": "configural:rate=0.2", "contrast": "task", "participants": 10, "studies": 30, "spread": 1}
    pd.testing.assert_frame_equal(power(weather, **options), power(weather, against=options["agents"], **options))


def test_studies_that_cannot_be_tested_are_counted(cards):
    (row,) = power(cards, agents="random", against="wsls", participants=4, studies=10).itertuples()
    assert (row.untested, row.power) == (1, 0)
