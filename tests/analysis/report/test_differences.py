"""Sessions that differ in what participants met are pooled or compared only with the difference named."""

import hashlib
import html
import importlib
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from ruleshift.analysis import analyze, analyze_wcst, analyze_wpt, cross_validate, wcst, wpt
from ruleshift.experiments import run_wcst, simulate
from ruleshift.participants import RuleshiftError, export, read_trials

from support.small_lab import contents, new_study, run, run_and_kill, set_cells, without_figures

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.slow
def test_a_setting_that_changed_in_mid_study_stands_beside_every_result(simulated, tmp_path):
    study = simulated("wpt", "rule", 6, trials=30)
    simulate(study, "rule", 6, changes={"schedule.spread": 50})
    with without_figures():
        analysis = analyze(study, tmp_path)
    assert all(text.endswith("These sessions differ in schedule.spread (1 or 50).") for text in analysis.findings)
    captions = re.findall("<figcaption>(.*?)</figcaption>", html.unescape(analysis.report.read_text("utf-8")), re.S)
    assert [("differ in schedule.spread" in caption) for caption in captions] == [True] * 5
    table = pd.read_csv(tmp_path / "tables" / "wpt_differences.csv")
    assert table[["setting", "value", "sessions"]].values.tolist() == [["schedule.spread", v, 6] for v in (1, 50)]
    assert pd.read_csv(tmp_path / "tables" / "wpt_statistical_tests.csv")["sessions_differ_in"].notna().all()


def test_sessions_that_differ_in_nothing_that_participants_met_get_no_remark(simulated):
    study = simulated("wpt", "rule", 3, trials=20)
    simulate(study, "mixed", 3, seed=5, changes={"rate": 2, "hold_s": 1, "schedules": ["mixed"], "refresh_hz": 120})
    assert read_trials(study).wpt["varied_settings"].nunique() == 1
    assert "sessions_differ_in" not in wpt.statistical_tests(analyze_wpt(study))


def test_a_difference_outlasts_saving_the_table_or_joining_tables_that_were_read_apart(simulated, tmp_path):
    quick, slow = simulated("wpt", "rule", trials=20), simulated("wpt", "mixed", trials=20, decision_s=5)
    read_trials([quick, slow]).wpt.to_csv(tmp_path / "t.csv", index=False)
    assert analyze_wpt(tmp_path / "t.csv").differences.caution == "The sessions differ in timing.decision_s."
    joined = pd.concat([read_trials(study).wpt for study in (quick, slow)])
    assert analyze_wpt(joined).differences.caution == "The sessions differ in other settings."


def test_what_the_participant_meets_of_the_rig_is_a_difference_too(tmp_path):
    run(study := new_study(tmp_path), "p1")
    run(study, "p2", changes={"distance_cm": 100, "pump.baud": 9600})
    assert analyze_wpt(study).differences.among("human") == "screen.distance_cm (60 or 100)"


@pytest.mark.slow
@pytest.mark.parametrize("named", [True, False])
def test_groups_with_different_weather_maps_are_compared_only_with_the_maps_named(simulated, named):
    study = simulated("wpt", "rule", 4, trials=30)
    simulate(study, "rule", 4, changes={"weather": "banded"})
    for number in range(8):
        set_cells(study, f"rule-00{number + 1}", site="ab"[number // 4])
    trials = read_trials(study, group="site").wpt
    tests = wpt.statistical_tests(analyze_wpt(trials if named else trials.drop(columns="weather_map")))
    between, first, second = (
        tests["group"] == "between groups",
        *(("strict", "banded") if named else ("map 1", "map 2")),
    )
    assert set(tests["sessions_differ_in"][between]) == {f"weather_map ({first} against {second})"}
    assert set(tests["sessions_differ_in"][~between]) == {""}


@pytest.mark.slow
def test_one_animal_with_two_criteria_is_named_beside_its_results(tmp_path):
    study = new_study(tmp_path, "wcst-human", trials=30, sessions=2)
    run(study, "m1")
    run(study, "m1", changes={"in_a_row": 3})
    results = analyze_wcst(study, criterion="human")
    assert results.differences.among(*results.groups) == "criterion (5 or 8 of 10 or 3 or 8 of 10)"
    grid = cross_validate(study, states=1, lags=1, folds=2, restarts=1)
    assert grid.table["sessions_differ_in"].str.startswith("criterion").all()


@pytest.mark.slow
def test_a_test_between_card_sorting_groups_names_what_else_differs(simulated):
    study = simulated("wcst-human", "wsls", 4, trials=80)
    simulate(study, "bayes", 4, changes={"iti_s": 2, "rest": "Pause", "end": "Bye"})
    named = wcst.group_comparisons(analyze_wcst(study))["sessions_differ_in"]
    assert set(named) == {"timing.iti_s (2 against 1), the texts"}


@pytest.fixture
def copied(tmp_path, monkeypatch):
    """Makes a copy of the card-sorting script, with some text replaced."""
    monkeypatch.syspath_prepend(tmp_path)

    def copy(name, *changes):
        text = Path(run_wcst.__file__).read_text("utf-8")
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / f"{name}.py").write_text(text, "utf-8")
        importlib.invalidate_caches()
        monkeypatch.setitem(sys.modules, name, importlib.import_module(name))
        return sys.modules[name].SCRIPT, text

    yield copy
    for name in ("slow_wcst", "same_wcst", "mended_wcst"):
        sys.modules.pop(name, None)


SLOWER = ("timing.iti_s)\n    return True", "timing.iti_s * 2)  # for Dr Private\n    return True")
OWN_COLUMN = [
    ('"criterion"], Wcst', '"criterion", "pause_s"], Wcst'),
    ("correct, **chosen", "correct, pause_s=0.02, **chosen"),
]


@pytest.mark.slow
def test_a_copied_script_is_in_the_record_the_table_and_the_results(tmp_path, copied):
    study, (script, text) = (
        new_study(tmp_path / "study", "wcst-human", trials=30),
        copied("slow_wcst", SLOWER, *OWN_COLUMN),
    )
    checksum = hashlib.sha256(text.encode()).hexdigest()
    assert run(study, "p1").record["script"]["built_in"]
    assert run(study, "p2", script=copied("same_wcst")[0]).record["script"]["built_in"]
    assert run(study, "p3", script=script).record["script"] == {
        "name": "slow_wcst.py",
        "built_in": False,
        "sha256": checksum,
        "text": text,
    }
    assert read_trials(study).wcst.groupby("participant")["pause_s"].count().tolist() == [0, 0, 30]
    export(study, "bids", tmp_path / "bids")
    assert b"Dr Private" not in b"".join(contents(tmp_path / "bids").values())
    for source in (study, tmp_path / "bids"):
        assert analyze_wcst(source).differences.among("human") == f"script (built-in or slow_wcst.py {checksum[:6]})"


def test_a_session_is_resumed_by_its_own_script_or_a_mended_one(tmp_path, copied):
    study = new_study(tmp_path / "study", "wcst-human")
    run_and_kill(study, "p1", lambda person: person.feedbacks == 2, script=copied("slow_wcst", SLOWER)[0])
    with pytest.raises(RuleshiftError, match=r"Resume it with its own script, slow_wcst\.py"):
        run(study, "p1", resume=True)
    mended, text = copied("mended_wcst", SLOWER, ("Dr Private", "us"))
    assert [script["text"] for script in run(study, "p1", resume=True, script=mended).record["later_scripts"]] == [text]
