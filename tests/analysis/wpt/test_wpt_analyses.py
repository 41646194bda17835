import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ruleshift.analysis import analyze, wpt
from ruleshift.analysis.wpt.inference import unsupported
from ruleshift.experiments import init_study, simulate
from ruleshift.experiments.wpt.rules import p_sun
from ruleshift.participants import RuleshiftError, read_trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """The paper's design: 60 people, 3 schedules and 2 tasks."""
    folder = tmp_path_factory.mktemp("design")
    init_study(folder, "wpt", {"seed": 1, "weather": "banded"})
    for agent in ("configural", "rule", "mixed"):
        simulate(folder, agent, 20)
    return read_trials(folder).wpt


@pytest.fixture(scope="module")
def results(trials):
    return wpt.analyze_wpt(trials)


@pytest.mark.slow
def test_the_papers_design_gives_its_four_tables(results):
    declared, means, favoured = wpt.declarations(results), wpt.cell_means(results), wpt.favoured_models(results)
    assert declared["scored"].tolist() == [20, 20, 20, 60] * 2
    assert declared.query("schedule == 'all'")["declared"].tolist() == [40, 40]
    cell = results.trials.query("task == 'complex' and schedule == 'mixed'").groupby("participant")["correct"].mean()
    row = means.query("task == 'complex' and schedule == 'mixed' and measure == 'accuracy'")
    assert (row["mean"].item(), row["sem"].item()) == pytest.approx((cell.mean(), cell.sem()))
    totals = favoured.groupby(["among", "task", "schedule"])[["runs", "frequency", "exceedance"]].sum()
    assert set(totals["runs"]) == {20, 60}
    assert np.allclose(totals[["frequency", "exceedance"]], 1, atol=0.002)
    assert (results.runs["best_model"] == results.runs["agent"]).groupby(results.runs["agent"]).mean().min() > 0.85
    assert unsupported(results) == []


@pytest.mark.slow
def test_at_least_85_percent_of_random_agents_come_out_as_guessing(simulated):
    assert (wpt.analyze_wpt(simulated("wpt", "random", 100)).runs["best_model"] == "guessing").mean() >= 0.85


def test_each_test_uses_the_right_people(results):
    tests = wpt.statistical_tests(results).query("measure == 'accuracy'").set_index("effect_of")
    wide = results.runs.pivot(index=["schedule", "declared", "participant"], columns="task", values="accuracy")
    assert tests.loc[["task", "schedule", "task × schedule"], ["df1", "df2"]].to_numpy().tolist() == [
        [1, 57],
        [2, 57],
        [2, 57],
    ]
    for effect, expected in {
        "uniform less interval, complex": stats.ttest_ind(
            wide.loc["uniform", "complex"], wide.loc["interval", "complex"], equal_var=False
        ),
        "simple less complex, mixed": stats.ttest_rel(wide.loc["mixed", "simple"], wide.loc["mixed", "complex"]),
        "declarers less the rest, simple": stats.ttest_ind(
            *(wide["simple"].xs(n, level="declared") for n in (1, 0)), equal_var=False
        ),
    }.items():
        assert tests.loc[effect, ["value", "p"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert tests["p_fdr"].notna().equals(tests["test"] == "simple effect")


def test_the_papers_declarations_give_its_chi_square_and_mcnemar(trials):
    person = pd.factorize(trials["participant"])[0]
    declared = pd.array(np.where(trials["task"] == "simple", person < 28, person < 1), dtype="Int64")
    tests = wpt.statistical_tests(wpt.analyze_wpt(trials.assign(declared=declared).query("trial < 5")))
    tests = tests.query("measure == 'declarations' and effect_of == 'task'").set_index("test")
    assert tests["value"].tolist() == pytest.approx([33.14, 27], abs=0.01)
    assert tests["p"]["McNemar"] == pytest.approx(2 * 0.5**27)


def test_one_task_a_repeat_and_unequal_groups_are_handled_and_counted(trials):
    names = trials["participant"].unique()
    ragged = trials[
        (trials["participant"] != names[0]) & ~((trials["participant"] == names[1]) & (trials["task"] == "simple"))
    ]
    again = trials[(trials["participant"] == names[2]) & (trials["trial"] < 9)].assign(session="2", rt_s=0.5)
    results = wpt.analyze_wpt(pd.concat([ragged, again], ignore_index=True))
    tests = wpt.statistical_tests(results).query("measure == 'accuracy'").set_index("effect_of")["n"]
    assert tests[["task", "schedule, simple", "schedule, complex"]].tolist() == [58, 58, 59]
    notes = " ".join([*results.notes, *unsupported(results)])
    for phrase in (
        f"across tasks are not made, for 1 of the participants: {names[1]}",
        f"is counted, for 1 of the participants: {names[2]}",
        "unequal groups",
    ):
        assert phrase in notes


def test_the_real_data_get_the_tests_that_their_design_supports(data):
    results = wpt.analyze_wpt(data / "wpt" / "humans.csv")
    assert set(wpt.statistical_tests(results)["test"]) == {"Welch t"}
    assert len(unsupported(results)) == 2


def test_learners_end_with_the_true_map_and_become_sure_of_their_strategy(results):
    maps = (
        wpt.learned_maps(results)
        .merge(results.runs)
        .query("agent == 'configural' and task == 'complex' and schedule == 'uniform'")
    )
    means = maps.groupby(["left_sides", "right_sides"])[["true", "learned", "answered"]].mean()
    assert means["true"].tolist() == pytest.approx(p_sun("complex", "banded"), abs=1e-5)
    assert means.corr()["true"].min() > 0.95
    last = wpt.running_probabilities(results).query("trial == 250").merge(results.runs)
    assert (last[["configural", "rule", "mixed"]].idxmax(axis=1) == last["agent"]).mean() > 0.85


@pytest.mark.slow
def test_replies_are_scored_blind_and_reach_table_1(simulated, tmp_path):
    study = simulated("wpt", "rule", 3, trials=5, tasks=["simple"])
    (study / "declarations.csv").unlink()
    for number, path in enumerate(sorted(study.glob("data/*/*.json"))):
        path.write_text(
            json.dumps(json.loads(path.read_text()) | {"declarations": {"simple": f"reply{number}\x1b[2J"}})
        )

    def score(keys, *options):
        command = [sys.executable, "-m", "ruleshift.cli", "score", study, *options]
        return subprocess.run(command, input=keys, capture_output=True, text=True).stdout

    shown = score("not sure\ny\ns\n")  # the input then ends, as at Ctrl-C
    assert "same number of sides" in shown
    assert not [word for word in ("rule-00", "uniform", "interval", "mixed", "\x1b") if word in shown]
    assert "Still to score: 1" in score("N\nq\n")
    runs = analyze(study, tmp_path).wpt.runs
    assert runs["declared"][int(shown.split("    reply")[1][0])] == 1
    assert sorted(runs["declared"].fillna(-1)) == [-1, 0, 1]
    assert "<td>1 of 2</td>" in (tmp_path / "report.html").read_text("utf-8")
    assert "Reply 1 of 3" in score("q\n", "--again")


def test_people_without_a_schedule_are_counted_and_still_compared_across_tasks(trials):
    results = wpt.analyze_wpt(trials.assign(schedule=trials["schedule"].where(trials["agent"] != "rule")))
    tests = wpt.statistical_tests(results).query("measure == 'accuracy'").set_index("effect_of")["n"]
    assert tests[["task", "simple less complex"]].tolist() == [40, 60]
    assert "20 people have no schedule" in " ".join(unsupported(results))


@pytest.mark.slow
def test_a_difference_between_groups_is_among_the_findings(trials, tmp_path):
    trials.assign(kind=trials["agent"]).query("kind != 'mixed'").to_csv(tmp_path / "t.csv", index=False)
    findings = " ".join(analyze(tmp_path / "t.csv", tmp_path, group="kind").findings)
    assert "Configural (simulated) minus rule (simulated), simple: significant" in findings


@pytest.mark.parametrize(
    ("row", "message"), [("rule-001,simple,1", "no log 'rule-001'"), ("rule-001_wpt_1,simple,0", "another score")]
)
def test_a_mistaken_score_is_refused_with_its_row(simulated, row, message):
    study = simulated("wpt", "rule", trials=3)
    with (study / "declarations.csv").open("a") as file:
        file.write(row)
    with pytest.raises(RuleshiftError, match=f"row 4: .*{message}"):
        read_trials(study)
