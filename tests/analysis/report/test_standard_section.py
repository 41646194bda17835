"""The report that a task gets from its measures alone, with the example task."""

import html
import re

import pandas as pd
import pytest

from ruleshift.analysis import Section, analyze
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.analysis.report.quality import quality_notes
from ruleshift.experiments import init_study, simulate

from support.places import ROOT
from support.small_lab import set_cells


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "reversal")
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: {"reversal": "reversal.task"})
    return init_study(tmp_path / "study", "reversal", {"seed": 1, "trials": 80}).folder


def fill(study, first_agent, second_agent, **changes):
    """Six participants at the site a, and six at b, who meet the `changes`."""
    simulate(study, first_agent, 6)
    simulate(study, second_agent, 6, changes=changes)
    for number, name in enumerate(pd.read_csv(study / "participants.csv").iloc[:, 0]):
        set_cells(study, name, site="ab"[number // 6])


@pytest.mark.slow
def test_the_measures_alone_give_findings_a_table_a_figure_tests_and_methods(study, tmp_path):
    fill(study, "q-learner", "q-learner:beta=0")
    analysis = analyze(study, tmp_path / "out", group="site")
    tables = tmp_path / "out" / "tables"

    logs = pd.concat(map(pd.read_csv, study.glob("data/*/*.csv")))
    accuracy = logs.groupby("participant")["correct"].mean()
    participants = pd.read_csv(tables / "reversal_participants.csv", index_col="participant")
    assert list(participants) == ["group", "accuracy", "win_stay", "lose_shift"]
    assert participants["accuracy"].to_dict() == pytest.approx(accuracy.to_dict())
    assert set(pd.read_csv(tables / "measures.csv")["paradigm"]) == {"reversal"}

    learners = accuracy[participants.index[participants["group"].str.startswith("a")]]
    assert f"6 participants. Choices of the better shape (share): {learners.mean():.3g} ±" in analysis.findings[0]
    tests = pd.read_csv(tables / "reversal_group_comparisons.csv", index_col="measure_id")
    assert tests.loc["win_stay", "difference"] > 0.2
    assert tests.loc["win_stay", "p_fdr"] < 0.05
    assert any(finding.startswith("Staying after a win: ") for finding in analysis.findings)

    page = analysis.report.read_text("utf-8")
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Findings",
        "Data quality and exclusions",
        "Reversal learning",
        "Methods",
    ]
    assert page.count("data:image/png") == 1
    assert "9,999 resamples (seed 0)" in page
    assert "Goudar" not in page


@pytest.mark.slow
def test_alike_groups_do_not_differ_and_a_changed_setting_is_named(study, tmp_path):
    fill(study, "q-learner", "q-learner", iti_s=2)
    analysis = analyze(study, tmp_path / "out", group="site")
    assert analysis.findings[-1].startswith("Reversal learning: groups differed in 0 of 3 tests")
    assert analysis.findings[-1].endswith("These sessions differ in timing.iti_s (0.5 against 2).")
    assert "Reversal learning: The sessions differ in timing.iti_s." in analysis.notes
    (caption,) = re.findall("<figcaption>(.*?)</figcaption>", html.unescape(analysis.report.read_text("utf-8")), re.S)
    assert "differ in timing.iti_s" in caption
    assert pd.read_csv(tmp_path / "out/tables/reversal_differences.csv")["value"].tolist() == [0.5, 2]


@pytest.mark.slow
def test_one_trial_gives_a_report_that_names_the_missing_values(study, tmp_path):
    simulate(study, "q-learner", 1, changes={"trials": 1})
    analysis = analyze(study, tmp_path / "out")
    assert "Reversal learning: The measure win_stay has no value for anyone." in analysis.notes
    assert not re.search(r"\bnan\b", re.sub(r"base64,[^\"]*", "", analysis.report.read_text("utf-8")))


@pytest.mark.slow
def test_a_task_can_have_sections_of_its_own_and_no_measures(study, tmp_path, monkeypatch):
    simulate(study, "q-learner", 1)
    monkeypatch.setattr(TASK_ANALYSES["reversal"], "measures", ())
    monkeypatch.setattr(TASK_ANALYSES["reversal"], "sections", lambda results, options: [Section("Mine", ["Found."])])
    analysis = analyze(study, tmp_path / "out")
    assert analysis.findings[-1] == "Found."
    assert analysis.measures.empty


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_fault_is_reported_however_the_actions_file_was_saved(tmp_path, encoding):
    rows = "attempt\taction\ttime_s\tvalue\n3\tfault\t1.5\tpump: unplugged\n"
    (tmp_path / "p_wcst_1_actions.tsv").write_text(rows, encoding)
    (note,) = quality_notes({tmp_path / "p_wcst_1.csv": {}})
    assert note.startswith("The pump was lost in p_wcst_1.csv (once, at attempt 3, and not back at the end).")
