import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze_wpt, score_blocks
from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import RuleshiftError, read_trials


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
