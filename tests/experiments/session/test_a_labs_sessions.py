"""The reversal-learning example at a stand-in rig: by keys and by gaze, with a pump, and resumed."""

import pandas as pd
import pytest

from ruleshift.analysis.report.design import task_methods
from ruleshift.experiments import check, load_study
from ruleshift.experiments.rig import checks
from ruleshift.experiments.scripts import SCRIPTS, load_script
from ruleshift.experiments.session.provenance import check_same_kind, describe_script
from ruleshift.participants import RuleshiftError
from ruleshift.participants.sessions.live_state import StateWriter
from ruleshift.participants.sessions.settings_met import varied_settings

from support.gaze_sessions import pressing
from support.labs_task import installed_example
from support.small_lab import new_study, run
from support.stand_ins import BY_GAZE, Animal, Device, StandIn, actions_in, play

QUICK = {"trials": 12, "reverse_after": 2, "fixation_s": 0.02, "feedback_s": 0.05, "iti_s": 0.02, "decision_s": 0.3}
CONTENT = ["trial", "block", "better_shape", "left_shape", "picked_shape", "rewarded", "outcome"]
LOG = "data/p/p_reversal_1.csv"
KEYS = ["left", "right", "right", "x", "left", "left", "right", "left", "right", "right", "left", "right"]
WITHOUT_CHOICE = [('Column("choice"', 'Column("side"'), ('answer="choice"', 'answer="side"'), (" choice=", " side=")]


@pytest.fixture
def lab(tmp_path):
    with installed_example(tmp_path / "site") as task:
        yield task


def answering(keys, then_escape=False):
    """A window at which these keys are pressed, one a trial. The key x answers nothing."""
    presses = []
    for key in keys:
        presses += [("fixation", 0, "unused"), ("stimulus", 0.05, key)]
    if then_escape:
        presses.append(("iti", 0, "escape"))
    return pressing(presses)


def trials_of(log):
    return log.dropna(subset="trial")[CONTENT].reset_index(drop=True)


def assert_a_resumed_session_is_like_a_whole_one(folder):
    whole, _, _ = play(folder / "whole", answering(KEYS), "reversal", **QUICK)
    assert whole["block"].max() > 1
    assert (whole["outcome"] == "no_choice").tolist() == [key == "x" for key in KEYS]
    _, _, stopped = play(folder / "s", answering(KEYS[:7], then_escape=True), "reversal", **QUICK)
    assert (stopped["ended"], stopped["trials"]) == ("escape", 7)
    resumed, _, record = play(folder / "s", answering(KEYS[7:]), resume=folder / "s" / LOG)
    assert record["ended"] == "completed"
    pd.testing.assert_frame_equal(trials_of(resumed), trials_of(whole), check_dtype=False)


def test_a_session_resumes_by_its_column_choice(lab, tmp_path):
    assert_a_resumed_session_is_like_a_whole_one(tmp_path)


def test_a_session_resumes_by_the_tasks_own_way_of_reading_the_answer(lab, tmp_path):
    for old, new in WITHOUT_CHOICE:
        lab.edit(old, new)
    method = "    def chosen_option(self, row):\n        return int(row['picked_shape'] != row['left_shape'])\n\n"
    lab.edit("    def agents(", method + "    def agents(")
    assert_a_resumed_session_is_like_a_whole_one(tmp_path)


def test_a_task_that_could_not_be_resumed_is_refused_before_its_first_trial(lab, tmp_path):
    for old, new in WITHOUT_CHOICE:
        lab.edit(old, new)
    with pytest.raises(RuleshiftError, match=r"could not be resumed.*column named choice.*chosen_option"):
        run(new_study(tmp_path / "s", "reversal"), "p1")
    assert not (tmp_path / "s" / "data").exists()
    (finding,) = check(tmp_path / "s")
    assert "chosen_option" in finding.message


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("better_shape", "circle", "attempt 1 has better_shape 'circle'"), ("choice", "", "attempt 1 cannot be read")],
)
def test_a_changed_cell_in_the_tasks_own_columns_stops_a_resume(lab, tmp_path, column, value, message):
    play(tmp_path / "s", answering(["left"], then_escape=True), "reversal", **QUICK)
    path = tmp_path / "s" / LOG
    pd.read_csv(path, dtype=str).assign(**{column: value}).to_csv(path, index=False)
    with pytest.raises(RuleshiftError, match=message):
        play(tmp_path / "s", StandIn(), resume=path)


def test_by_gaze_the_pump_follows_the_feedback_and_not_the_better_shape(lab, tmp_path):
    pump = Device()
    changes = QUICK | BY_GAZE | {"trials": 30, "reward_probability": 0.6, "hold_s": 0.1, "rest_s": 0.05}
    changes |= {"correct_ml": 0.1, "cap_ml": 50}
    log, _, record = play(tmp_path / "s", StandIn(), "reversal", animal=Animal(), pump=pump, **changes)
    assert log["choice"].tolist() == [1] * 30
    assert log["look1_s"].min() > 0.09
    assert log["look2_s"].max() == 0
    assert len(log.groupby(["correct", "rewarded"])) == 4
    assert log["reward_ml"].tolist() == (0.1 * log["rewarded"]).tolist()
    assert pump.sent.count(("give", 0.1)) == log["rewarded"].sum()
    assert record["reward_ml"] == pytest.approx(0.1 * log["rewarded"].sum())
    assert not actions_in(tmp_path / "s")["action"].str.contains("withheld").any()


def test_the_default_sizes_and_a_list_of_intervals_pass_the_rigs_checks(lab, tmp_path):
    lab.edit("iti_s: Seconds", "iti_s: list[Seconds]")
    lab.edit("timing.iti_s)", "timing.iti_s[0])")
    lab.edit("iti_s = 0.5", "iti_s = [0.5, 2.0]", "reversal.toml")
    play(tmp_path / "s", StandIn(), "reversal", trials=1)
    study = load_study(tmp_path / "s", {"response": "gaze", "correct_ml": 2, "cap_ml": 9, "ml_per_s": 1})
    assert checks.gaze_windows(study, SCRIPTS["reversal"].screens(study.settings).places).status == "ok"
    assert checks.disk(study).status == "ok"
    (warning,) = checks.reward_timing(study)
    assert "wait about 0.5 s" in warning.message


def test_the_live_page_is_told_that_a_page_of_any_name_waits_for_space(lab, tmp_path, monkeypatch):
    states = []
    monkeypatch.setattr(StateWriter, "write", lambda writer, state: states.append(state))
    lab.edit(
        "        self.blank =", '        self.instructions = [self.page("bonus", "Win more")]\n        self.blank ='
    )
    play(tmp_path / "s", pressing([("bonus", 0.3, "space")]), "reversal", trials=1)
    assert states[0].prompt == "Space goes on."
    assert states[-1].prompt == ""


def test_the_tasks_own_script_is_no_departure_but_a_change_to_it_is_a_difference(lab, tmp_path):
    first_text = (lab.package / "task.py").read_text("utf-8")
    records = [play(tmp_path / name, StandIn(), "reversal", trials=1)[2] for name in ("a", "b")]
    lab.edit("timing.iti_s)", "2 * timing.iti_s)")
    records.append(play(tmp_path / "c", StandIn(), "reversal", trials=1)[2])

    assert (records[0]["script"]["name"], records[0]["script"]["text"]) == ("task.py", first_text)
    assert "depart" not in " ".join(task_methods(records))
    assert "script" not in varied_settings(records[:2])[0]
    first, same, changed = (settings["script"] for settings in varied_settings(records))
    assert first == same != changed
    check_same_kind(records[0], records[2]["script"])  # a task that was mended may resume its sessions


def test_a_changed_copy_of_a_labs_script_is_a_copy(lab, tmp_path):
    copy = tmp_path / "copy.py"
    copy.write_text((lab.package / "task.py").read_text("utf-8") + "# changed\n", "utf-8")
    description = describe_script(load_script(copy), "reversal")
    assert (description["name"], description["built_in"]) == ("copy.py", False)
