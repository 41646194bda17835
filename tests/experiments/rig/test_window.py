"""Whole sessions in a real PsychoPy window. Xvfb has no vertical sync, so nothing here measures real timing."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze
from ruleshift.experiments import init_study, run_wcst
from ruleshift.participants import read_trials

from support.keyboard_sessions import BARE, KEYS, QUICK, answer, cards_on
from support.virtual_screen import SYNCED, is_colored, is_text, needs_screen, read_log, wait_for

pytestmark = needs_screen


def test_card_sorting_by_keys_logs_what_was_shown_and_gives_a_report(screen, tmp_path):
    study = init_study(tmp_path / "s", "wcst-human", {**QUICK, "trials": 6, "practice_trials": 1, "break_every": 4})
    session = screen.start(study.folder, "--participant", " 0506 ", "--pilot")
    for _ in range(3):
        screen.turn_page()
    answer(screen, "Up")
    screen.turn_page()
    shots = [answer(screen, key) for key in KEYS]
    screen.turn_page()
    shots += [answer(screen, key) for key in KEYS[:2]]
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data" / "0506" / "0506_wcst_pilot1.csv")
    assert (record["ended"], record["timing"]["timed_by"], record["trials"]) == ("completed", "clock", 6)
    assert log["phase"].tolist() == ["practice"] + ["main"] * 6
    assert log["choice"].tolist() == [1, 1, 2, 3, 4, 1, 2]
    assert (log["rt_s"] > 0.09).all()
    for shot, (_, row) in zip(shots, log[1:].iterrows(), strict=True):
        assert [feature for card in cards_on(shot) for feature in card] == row[run_wcst.LAYOUT].tolist()
    events = pd.read_csv(study.folder / "data" / "0506" / "0506_wcst_pilot1_events.tsv", sep="\t")
    pages = events["epoch"][events["attempt"].isna()].tolist()
    assert pages == ["instructions", "instructions", "practice", "start", "rest", "end"]
    assert "Card sorting, human (pilot)" in analyze(study.folder, tmp_path / "out", pilots=True).report.read_text(
        "utf-8"
    )


def test_weather_by_keys_keeps_the_typed_replies_and_gives_a_report(screen, tmp_path):
    screen.need_timed_keyboard()
    changes = {**QUICK, "trials": 2, "practice_trials": 1, "tasks": ["complex", "simple"], "refresh_hz": 20}
    study = init_study(tmp_path / "s", "wpt", {**changes, "measured": True})
    subprocess.run(["setxkbmap", "de"], env=screen.env, check=True)
    session = screen.start(study.folder, "--participant", "p1", program=("-c", SYNCED, "run"))
    for _ in range(3):
        screen.turn_page()
    answer(screen, "Right")
    for reply in ("=same sides, ü", "no idea"):
        screen.turn_page()
        answer(screen, "Left")
        answer(screen, "Right")
        screen.see(is_text, "the question")
        time.sleep(0.2)
        screen.xdotool("type", "--delay", "40", reply + "x")
        screen.xdotool("key", "BackSpace", "Return")
        time.sleep(0.5)
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data" / "p1" / "p1_wpt_1.csv")
    assert (record["ended"], record["timing"]["timed_by"]) == ("completed", "frames")
    assert record["timing"]["problems"] == []  # so the keys were timed by psychtoolbox, and not by the window
    assert log["response"].tolist() == ["rain", "sun", "rain", "sun", "rain"]
    assert log["trial"].fillna(0).tolist() == [0, 1, 2, 1, 2]
    assert record["declarations"] == dict(
        zip(log["task"].dropna().unique(), ["=same sides, ü", "no idea"], strict=True)
    )
    frames = (log["stimulus_onset_s"] - log["fixation_onset_s"]) * 20
    assert np.allclose(frames, frames.round(), atol=0.01)
    assert np.allclose(frames[log["dropped_frames"] == 0], 4, atol=0.01)
    assert record["conditions"]["schedule"] in (study.folder / "participants.csv").read_text()
    assert len(analyze(study.folder, tmp_path / "out").wpt.runs) == 2


def test_a_key_held_from_before_the_cards_does_not_answer(screen, tmp_path):
    screen.need_timed_keyboard()
    study = init_study(tmp_path / "s", "wcst-human", {**BARE, "trials": 3, "decision_s": 2})
    session = screen.start(study.folder, "--participant", "p1", "--pilot")
    screen.see(is_colored, "the cards")
    time.sleep(0.1)
    screen.xdotool("keydown", "Left")
    screen.see(lambda picture: not is_colored(picture), "feedback")
    screen.see(is_colored, "the next cards")
    time.sleep(1)  # the key repeats by now
    screen.xdotool("keyup", "Left")
    screen.see(lambda picture: not is_colored(picture), "feedback")
    answer(screen, "Right")
    assert session.wait(60) == 0, screen.output
    log, _ = read_log(study.folder / "data" / "p1" / "p1_wcst_pilot1.csv")
    assert log["choice"].fillna(0).tolist() == [3, 0, 4]
    assert (log["outcome"][1], log["correct"][1]) == ("no_choice", 0)


@pytest.mark.parametrize(
    ("how", "ended"), [("Escape", "escape"), (signal.SIGINT, "interrupted"), (signal.SIGKILL, None)]
)
def test_a_session_stopped_during_feedback_keeps_that_trial(screen, tmp_path, how, ended):
    study = init_study(tmp_path / "s", "wcst-human", {**BARE, "feedback_s": 2})
    session = screen.start(study.folder, "--participant", "p1", "--pilot")
    answer(screen, "Down")
    answer(screen, "Left")
    screen.xdotool("key", how) if how == "Escape" else session.send_signal(how)
    session.wait(60)
    path = study.folder / "data" / "p1" / "p1_wcst_pilot1.csv"
    assert read_trials(path).wcst["choice"].tolist() == [2, 3]
    assert read_log(path)[1]["ended"] == ended
    assert "Traceback" not in screen.output


def test_a_real_session_is_refused_on_a_screen_that_keeps_no_time(screen, tmp_path):
    study = init_study(tmp_path / "s", "wcst-human", {"refresh_hz": 20, "number": 3})
    assert screen.start(study.folder, "--participant", "p1").wait(90) == 1
    assert "refresh_hz = 20" in screen.output
    assert "no screen 3" in screen.output
    assert "measured = false" in screen.output
    assert not (study.folder / "data").exists()
    assert "p1" not in (study.folder / "participants.csv").read_text()


def test_a_copy_of_the_script_runs_with_its_changes(screen, tmp_path):
    study = init_study(tmp_path / "s", "wcst-human", BARE)
    copy = tmp_path / "mine.py"
    copy.write_text(Path(run_wcst.__file__).read_text("utf-8").replace("settings.trials", "1"), "utf-8")
    session = screen.start(study.folder, "--participant", "p1", "--pilot", program=[copy])
    answer(screen, "Up")
    wait_for(lambda: session.poll() is not None, "the end")
    assert read_log(study.folder / "data" / "p1" / "p1_wcst_pilot1.csv")[1]["ended"] == "completed"


def test_without_a_screen_the_error_says_so(screen, tmp_path):
    study = init_study(tmp_path / "s", "wpt")
    del screen.env["DISPLAY"]
    assert screen.start(study.folder, "--participant", "p1", "--pilot").wait(90) == 1
    assert "Is there a screen" in screen.output
    assert "Traceback" not in screen.output


def test_without_real_time_priority_a_pilot_hears_the_windows_keys_and_a_real_session_is_refused(screen, tmp_path):
    refusing = "import os; os.sched_setscheduler = lambda *_: os.close(-1); from ruleshift.cli import main; main()"
    changes = {**QUICK, "trials": 2, "practice_trials": 0, "instructions": [], "start": ""}
    study, program = init_study(tmp_path / "s", "wcst-human", changes), ("-c", refusing, "run")
    session = screen.start(study.folder, "--participant", "p", "--pilot", program=program)
    for key in KEYS[1:3]:
        answer(screen, key)
    assert session.wait(60) == 0, screen.output
    log, record = read_log(study.folder / "data/p/p_wcst_pilot1.csv")
    assert log["choice"].tolist() == [2, 3]
    assert log["rt_s"].between(0.09, 4).all()
    assert "timed only to the frame" in str(record["timing"]["problems"])
    assert screen.start(study.folder, "--participant", "p", program=program).wait(60) == 1
    assert "rtprio 50" in screen.output
