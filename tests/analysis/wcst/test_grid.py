"""Cross-validation over sizes of the IOHMM-GLM: its folds, its numbers, its advice, and going on after a stop."""

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.analysis import cross_validate
from ruleshift.analysis.iohmm.folds import Fold
from ruleshift.analysis.wcst.grid import Grid, plan
from ruleshift.analysis.wcst.report.grid import grid_section
from ruleshift.participants import RuleshiftError, read_trials

from support.tiny_tables import random_trials

SMALL = {"states": "1,3", "lags": "1-2", "folds": 2, "restarts": 2}


@pytest.fixture(scope="module")
def trials(simulated):
    return read_trials(simulated("wcst-human", "wsls", 2, trials=80, sessions=3)).wcst


@pytest.fixture(scope="module")
def table(trials):
    return cross_validate(trials, **SMALL, jobs=1).table


@given(st.lists(st.integers(8, 40), min_size=1, max_size=8), st.integers(2, 5))
def test_folds_hold_out_each_trial_once_and_the_same_ones_at_every_lag(lengths, folds):
    trials = random_trials(np.random.default_rng(0), lengths)
    cells, _ = plan(trials, [2], [1, 3], folds, 1, 0)
    held_out = {lag: [cell.split()[1].trials for cell in cells if cell.data.lag == lag] for lag in (1, 3)}
    assert [list(part.index) for part in held_out[1]] == [list(part.index) for part in held_out[3]]
    assert sorted(pd.concat(held_out[1]).index) == list(trials.index[trials["trial"] > 3])
    for train, test in (cell.split() for cell in cells):
        assert len(test.trials) > 0
        assert not set(train.trials.index) & set(test.trials.index)
        if len(lengths) >= folds:
            assert not set(train.trials["session"]) & set(test.trials["session"])


def test_one_state_scores_are_plain_counts_from_the_training_sessions_only():
    trials = random_trials(np.random.default_rng(0), [60, 40], dimensions=1, features=3).assign(agent=None)
    steps = pd.concat(
        pd.DataFrame({"session": trials["session"], "chosen": trials["chosen_a"] == name, "reward": trials["correct"]})
        .assign(history=lambda t: (2 * t["chosen"] + t["reward"]).groupby(t["session"]).shift())
        .dropna()
        for name in ("a0", "a1", "a2")
    )
    train = steps[steps["session"] == "1"]
    test = steps[steps["session"] == "0"]
    counts = train.groupby("history")["chosen"].agg(["sum", "size"])
    chance = test["history"].map((counts["sum"] + 0.05) / (counts["size"] + 0.1))
    grid = cross_validate(trials, states=1, lags=1, folds=2, restarts=1)
    assert grid.table["test_loglik"][0] == pytest.approx(np.log(chance.where(test["chosen"], 1 - chance)).mean())
    assert "card layouts, which are lacking for p" in grid.notes[0]


def test_starts_are_independent_and_the_numbers_depend_on_the_seed_alone(trials, table):
    assert len(table) == 2 * 2 * 2 * 2 * 2
    assert table.loc[table["states"] == 3, "train_loglik"].is_unique
    pd.testing.assert_frame_equal(cross_validate(trials, **SMALL, jobs=3).table, table, check_exact=True)
    assert not cross_validate(trials, **SMALL, seed=1).table.equals(table)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_dask_cluster_gives_the_same_numbers(trials, table):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        remote = cross_validate(trials, **SMALL, cluster=cluster.scheduler_address).table
        assert cluster.scheduler.n_tasks == len(table) / 2
    pd.testing.assert_frame_equal(remote, table, check_exact=True)


@pytest.fixture
def interrupted(trials, tmp_path, monkeypatch):
    """A grid stopped after 5 of its 16 jobs, and a list that then collects the jobs that run."""

    def stop_early(stage):
        def walk(items):
            yield from items[:5]
            raise KeyboardInterrupt

        return walk

    with pytest.raises(KeyboardInterrupt):
        cross_validate(trials, tmp_path, **SMALL, progress=stop_early)
    with (tmp_path / ".cross_validation.jsonl").open("a") as journal:
        journal.write('\n["torn by a ki')
    ran = []
    run_fold = Fold.__call__

    def run_and_record(fold):
        ran.append(fold)
        return run_fold(fold)

    monkeypatch.setattr(Fold, "__call__", run_and_record)
    return ran


@pytest.mark.slow
def test_an_interrupted_grid_goes_on_where_it_stopped(trials, table, tmp_path, interrupted):
    resumed = cross_validate(trials, tmp_path, **SMALL).table
    assert len(interrupted) == 11
    pd.testing.assert_frame_equal(resumed, table, check_exact=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "cross_validation.csv"), table, check_dtype=False)
    assert {path.name for path in tmp_path.rglob("*.*") if path.suffix != ".json"} == {
        f"cross_validation.{kind}" for kind in ("csv", "pdf", "png")
    }


def test_results_for_other_data_are_not_reused(trials, tmp_path, interrupted):
    cross_validate(trials.query("trial > 1"), tmp_path, **SMALL)
    assert len(interrupted) == 16


@pytest.mark.slow
def test_held_out_likelihood_at_lag_1_is_no_worse_than_the_authors(data, humans):
    ours = cross_validate(humans, lags=1, restarts=2).summary.set_index("states")["test_loglik"]
    theirs = pd.read_csv(data / "wcst" / "reference" / "cross_validation.csv").query("lag == 1")
    assert len(ours) == 5
    assert (ours - theirs.groupby("states")["test_loglik"].mean()).between(-0.005, 0.005).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": "0-3"}, "states is '0-3'; expected numbers from 1 to 8"),
        ({"lags": "two"}, "lags is 'two'"),
        ({"lags": [6]}, "from 1 to 5"),
        ({"folds": 1}, "folds is 1"),
        ({"restarts": 0}, "restarts is 0"),
        ({"jobs": 0}, "jobs is 0"),
    ],
)
def test_an_impossible_grid_is_refused(trials, options, message):
    with pytest.raises(RuleshiftError, match=message):
        cross_validate(trials, **options)


def test_the_grid_names_the_options_that_fit_its_best_size():
    """This participant repeats the choice of two trials ago, which takes lag 2 and no hidden state."""
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [200, 200], dimensions=1, features=4, missed=0).assign(agent=None, group="<g>")
    choices = trials["chosen_a"].tolist()
    for t in range(2, len(choices)):
        if rng.random() < 0.8:
            choices[t] = choices[t - 2]
    trials = trials.assign(chosen_a=choices, correct=[int(choice == "a0") for choice in choices])

    grid = cross_validate(trials, states=1, lags="1-2", folds=2, restarts=1)
    assert grid.best == {"states": 1, "lag": 2}
    assert "run analyze with --states 1 --lag 2. The analyses of states need" in grid.notes[-1]
    section = grid_section(grid, grid)
    assert "highest with 1 state at lag 2" in section.findings[0]
    assert "--states 1 --lag 2" in section.findings[-1]
    assert not any("--states" in note for note in section.notes)
    assert repr(grid) == "<Grid: 2 sizes on 1 participant; the best is 1 state at lag 2>"
    assert "&lt;g&gt;" in grid._repr_html_()


def test_the_advice_says_when_the_default_is_best_and_is_silent_about_a_single_size():
    table = pd.DataFrame({"participant": "p", "states": [3, 4], "lag": 1, "test_loglik": [-0.5, -0.4]})
    assert Grid(table, [], None).advice.endswith("--states 4 --lag 1, which is the default.")
    assert Grid(table[:1], [], None).advice == ""
