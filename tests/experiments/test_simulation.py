import json
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ruleshift.analysis import analyze_wpt, score_blocks
from ruleshift.analysis.iohmm import builtin_models, save_models
from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.cli.commands import app
from ruleshift.experiments import init_study, simulate
from ruleshift.experiments.agent import Agent, Range
from ruleshift.experiments.scripts import load_script
from ruleshift.experiments.wcst.models import FeatureRl
from ruleshift.participants import RuleshiftError, read_trials

from support.places import STORED


@pytest.mark.slow
def test_the_wsls_agent_learns_as_slowly_as_the_papers(simulated):
    blocks = score_blocks(read_trials(simulated("wcst-human", "wsls", 2, trials=50_000)).wcst)
    excess = blocks.loc[blocks["status"] == "kept", "length"] - 5
    assert excess.mean() == pytest.approx(13.4, abs=0.1 + 2.5 * excess.sem())
    assert excess.sem() < 0.2
    assert excess.std() == pytest.approx(13, abs=0.7)


def test_the_random_agent_is_at_chance(simulated):
    trials = read_trials(simulated("wcst-human", "random", trials=4000)).wcst
    assert [trials["correct"].mean(), *trials["choice"].value_counts(normalize=True)] == pytest.approx(
        [0.25] * 5, abs=0.025
    )


def test_the_monkey_protocol_runs_by_its_own_timing_and_criterion(simulated):
    study = simulated("wcst-monkey", "wsls", trials=400, timeout_s=5)
    log = pd.read_csv(next(study.glob("data/*/*.csv")))
    length = log["fixation_onset_s"].diff().shift(-1) - log["rt_s"]
    assert np.allclose(length[:-1], (0.5 + 0.8 + np.where(log["correct"], 1.4, 5) + 0.4)[:-1], atol=1e-4)
    blocks = score_blocks(read_trials(study).wcst)
    assert set(blocks["criterion"]) == {"8 or 16 of 20"}
    assert set(blocks["status"][1:-1]) == {"kept"}


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["configural", "rule", "mixed", "random"])
def test_weather_agents_are_recovered_by_the_models(simulated, agent):
    runs = analyze_wpt(read_trials(simulated("wpt", agent, 12, weather="banded")).wpt).runs
    assert runs.groupby(["schedule", "task"]).size().tolist() == [4] * 6
    assert (runs["best_model"] == agent.replace("random", "guessing")).mean() >= 0.75


def test_the_seed_fixes_every_row_and_participants_differ(tmp_path):
    def logs(name, seed):
        init_study(tmp_path / name, "wpt", {"trials": 30})
        return [path.read_text() for path in simulate(tmp_path / name, "mixed", 2, seed)]

    first = logs("a", 5)
    assert first == logs("b", 5) != logs("c", 6)
    assert first[0] != first[1].replace("mixed-002", "mixed-001")


def test_simulating_again_adds_participants(tmp_path):
    init_study(tmp_path, "wcst-human", {"trials": 5, "sessions": 2})
    names = [path.name for _ in range(2) for path in simulate(tmp_path, "wsls")]
    assert names == [f"wsls-00{who}_wcst_{session}.csv" for who in (1, 2) for session in (1, 2)]


@pytest.mark.parametrize(
    ("agent", "participants", "message"),
    [("rule", 1, "one of wsls, random"), ("wsls", 0, "participants is 0"), ("wsls", 10**9, "participants is")],
)
def test_an_impossible_simulation_is_refused(tmp_path, agent, participants, message):
    init_study(tmp_path, "wcst-human")
    with pytest.raises(RuleshiftError, match=message):
        simulate(tmp_path, agent, participants)


def test_a_card_sorting_model_is_not_enrolled_in_the_weather_task(tmp_path):
    init_study(tmp_path, "wpt")
    with pytest.raises(RuleshiftError, match="cannot play the WPT"):
        simulate(tmp_path, "human", make_agent=model_agent("human"))
    assert "human-001" not in (tmp_path / "participants.csv").read_text()


def record_of(log):
    return json.loads(log.with_suffix(".json").read_text())


@pytest.fixture
def cards(tmp_path):
    return init_study(tmp_path / "cards", "wcst-human", {"seed": 1, "trials": 30, "sessions": 1}).folder


@pytest.fixture
def weather(tmp_path):
    return init_study(tmp_path / "weather", "wpt", {"seed": 1, "trials": 30}).folder


class Stubborn(Agent):
    parameters: ClassVar = {"option": Range(0, 3, usual=(0, 2))}

    def __init__(self, rng, option):
        super().__init__(rng)
        self.option = int(option)

    def decide(self, scene):
        return self.option


def test_parameters_after_the_name_are_played_and_recorded(cards, tmp_path):
    shutil.copytree(cards, tmp_path / "again")
    (log,) = simulate(cards, " feature-rl : decay=.5:rate=0.20")
    (by_class,) = simulate(tmp_path / "again", "feature-rl", make_agent=FeatureRl.agent(rate=0.2, decay=0.5))
    assert log.name == "feature-rl-001_wcst_1.csv"
    assert log.read_text() == by_class.read_text()
    assert record_of(log)["agent"] == "feature-rl:rate=0.2:decay=0.5"
    assert record_of(log)["agent_name"] == record_of(by_class)["agent"] == "feature-rl"
    for record in map(record_of, (log, by_class)):
        assert record["agent_parameters"] == {"rate": 0.2, "decay": 0.5, "beta": 7.5}


def test_agents_with_different_parameters_are_different_groups(cards):
    for agent in ("bayes", "bayes:noise=1", "bayes:noise=1.0", "bayes:noise=1.0000001"):
        simulate(cards, agent)
    groups = group_labels(read_trials(cards).wcst.drop_duplicates("participant"))
    assert groups.tolist() == [
        "human (simulated bayes)",
        "human (simulated bayes:noise=1)",
        "human (simulated bayes:noise=1)",
        "human (simulated bayes:noise=1.0000001)",
    ]


def test_other_values_under_the_same_label_are_not_pooled_without_a_warning(cards, caplog):
    for _ in range(2):
        simulate(cards, "mine", make_agent=FeatureRl.agent(rate=0.1))
    assert not caplog.text
    simulate(cards, "mine", make_agent=FeatureRl.agent(rate=0.2))
    assert "mine-001 played as mine with other parameters" in caplog.text


def test_wsls_with_a_lapse_of_one_is_at_chance(simulated):
    trials = read_trials(simulated("wcst-human", "wsls:lapse=1", trials=1500)).wcst
    assert trials["correct"].mean() == pytest.approx(0.25, abs=0.04)


def test_a_mix_draws_each_participant_and_numbers_them_by_name(cards):
    logs = simulate(cards, "wsls,bayes:noise=1,bayes:noise=2", 90, changes={"trials": 1, "practice_trials": 0})
    labels = Counter(record_of(log)["agent"] for log in logs)
    assert labels == pytest.approx({"wsls": 30, "bayes:noise=1": 30, "bayes:noise=2": 30}, abs=13)
    bayes = [log.parent.name for log in logs if record_of(log)["agent_name"] == "bayes"]
    assert bayes == [f"bayes-{number:03}" for number in range(1, 91 - labels["wsls"])]


def test_adding_one_of_a_mix_at_a_time_does_not_always_add_the_same(cards):
    names = {record_of(simulate(cards, ["wsls", "random"], changes={"trials": 1})[0])["agent"] for _ in range(10)}
    assert names == {"wsls", "random"}


def test_a_class_of_agent_gets_its_parameters(cards):
    for agent, choice in (("stubborn", 2), ("stubborn:option=3", 4)):
        (log,) = simulate(cards, agent, make_agent=Stubborn)
        assert set(pd.read_csv(log)["choice"]) == {choice}


def test_make_agent_is_told_the_participant_and_the_session(cards):
    told = []

    def make_agent(rng, session, participant):
        told.append((participant, session))
        return Stubborn(rng, option=session)

    logs = simulate(cards, "a", 2, changes={"sessions": 2}, make_agent=make_agent)
    assert told == [("a-001", 1), ("a-001", 2), ("a-002", 1), ("a-002", 2)]
    assert [set(pd.read_csv(log)["choice"]) for log in logs] == [{2}, {3}, {2}, {3}]


def test_a_keyword_that_the_lab_has_bound_is_left_alone(cards):
    def make_agent(rng, participant):
        return Stubborn(rng, option={"p01": 3}[participant])

    (log,) = simulate(cards, "a", make_agent=partial(make_agent, participant="p01"))
    assert set(pd.read_csv(log)["choice"]) == {4}


def test_an_agent_written_for_the_first_release_still_plays(weather):
    class Old(Agent):
        tasks = ("wpt",)
        declares = True
        parameters: ClassVar = {"anything": 0.3}

        def decide(self, scene):
            return 0

    simulate(weather, "old", make_agent=Old)
    trials = read_trials(weather).wpt
    assert set(trials["response"]) == {"sun"}
    assert trials["declared"].all()


@pytest.mark.slow
def test_fitted_models_play_by_name(cards, tmp_path):
    save_models({"p01": builtin_models()["monkey"]}, tmp_path / "models.json")
    shutil.copytree(cards, tmp_path / "again")
    (from_file,) = simulate(cards, "p01", models=tmp_path / "models.json")
    (built_in,) = simulate(tmp_path / "again", "p01", make_agent=model_agent("monkey"))
    assert from_file.read_text() == built_in.read_text()
    assert simulate(cards, "human")[0].name == "human-001_wcst_1.csv"
    with pytest.raises(RuleshiftError, match="has no model for 'human'; it has p01"):
        simulate(cards, "human", models=tmp_path / "models.json")


@pytest.mark.slow
def test_a_plain_agent_does_not_wait_for_numba(cards):
    code = f"import sys, ruleshift.experiments as e; e.simulate({str(cards)!r}, 'wsls'); print('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("bayes:speed=1", {}, "no parameter 'speed'; it has switch_rate, noise"),
        ("human:rate=1", {}, "takes no parameters"),
        ("feature-rl:rate=0.7", {}, "rate of feature-rl is 0.7; expected 0 to 0.66"),
        ("feature-rl:rate=nan", {}, "is nan"),
        ("feature-rl:rate=0,3", {}, "The agent is '3'"),
        ("feature-rl:rate", {}, "expected parameters as in"),
        ("feature-rl:rate=0.1:rate=0.2", {}, "gives rate twice"),
        ("wsls,", {}, "The agent is ''"),
        ("a", {"make_agent": lambda rng: None}, "expected an Agent"),
        ("a", {"make_agent": Stubborn, "models": [FeatureRl]}, "not both"),
        ("a", {"models": [Stubborn]}, "not a subclass of CardModel"),
        ("wsls", {"script": "no_such_script.py"}, "no script"),
    ],
)
def test_a_faulty_request_adds_no_one(cards, agent, options, message):
    with pytest.raises(RuleshiftError, match=message):
        simulate(cards, agent, **options)
    assert not list(cards.glob("data/*"))


@pytest.mark.parametrize(("study", "name"), [("cards", "run_wcst.py"), ("weather", "run_wpt.py")])
def test_a_copied_script_plays_as_the_built_in_one(request, tmp_path, study, name):
    folder = request.getfixturevalue(study)
    shutil.copytree(folder, tmp_path / "again")
    shutil.copytree(folder, tmp_path / "once more")
    (built_in,) = simulate(folder, "random")
    (by_path,) = simulate(tmp_path / "again", "random", script=STORED / "scripts" / name)
    (by_object,) = simulate(tmp_path / "once more", "random", script=load_script(STORED / "scripts" / name))
    assert by_path.read_text() == by_object.read_text() == built_in.read_text()


def test_the_command_plays_a_script_that_adds_a_column(cards, tmp_path):
    text = (STORED / "scripts" / "run_wcst.py").read_text()
    text = text.replace('"criterion"]', '"criterion", "twice"]').replace(
        "**layout):", "twice=2 * task.block, **layout):"
    )
    (tmp_path / "mine.py").write_text(text)
    arguments = ["simulate", str(cards), "--agent", "ideal:noise=0.01", "--script", str(tmp_path / "mine.py")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    log = cards / "data" / "ideal-001" / "ideal-001_wcst_1.csv"
    rows = pd.read_csv(log)
    assert rows["twice"].equals(2 * rows["block"])
    assert record_of(log)["script"]["text"] == text
