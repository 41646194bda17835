"""Gaze sessions in a real PsychoPy window on Xvfb, with the pointer for an eye and pseudo-terminals for devices."""

import re
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from ruleshift.analysis import analyze
from ruleshift.core.seeds import random_stream
from ruleshift.experiments import init_study
from ruleshift.experiments.devices.codes import CODES
from ruleshift.experiments.wcst.rules import CardSort

from support.pointer_monkey import AWAY, CARDS, Monkey
from support.virtual_screen import SYNCED, is_colored, needs_screen, read_log, wait_for

pytestmark = needs_screen


def test_a_monkey_session_goes_through_calibration_every_outcome_and_the_experimenters_keys(
    screen, lines, page, tmp_path
):
    pump, codes = lines(), lines()
    changes = {"seed": 3, "in_a_row": 2, "hold_s": 0.4, "decision_s": 2, "feedback_s": 0.3, "timeout_s": 0.3}
    changes |= {"fixation_s": 1, "acquire_s": 2, "iti_s": 0.6, "ml_per_s": 3.5, "rest_s": 0.05, "corner": "top-left"}
    changes |= {"pump.device": "serial", "pump.port": pump.port, "codes.device": "serial", "codes.port": codes.port}
    study = init_study(tmp_path / "s", "wcst-monkey", changes)
    session = screen.start(study.folder, "--participant", "m1", "--pilot")
    monkey = Monkey(screen, codes, study.folder)
    page.goto(screen.address)
    page.wait_for_selector("#target", timeout=90_000)
    monkey.look(0, 0)
    expect(page.locator("#eye")).to_have_attribute("cx", re.compile(r"^2\.7"))  # 70 pixels, as yet uncorrected
    monkey.calibrate()
    monkey.look(*AWAY)

    family = [psutil.Process(session.pid), *psutil.Process(session.pid).children(recursive=True)]
    assert {c.laddr.ip for process in family for c in process.net_connections()} == {"127.0.0.1"}  # the live page
    tracker = next(process for process in family if "IohubDriver" in " ".join(process.cmdline()))

    monkey.until("iti")  # no fixation
    for spoil in (lambda: monkey.look(*AWAY), lambda: screen.xdotool("mousedown", "1", "mousedown", "3")):
        monkey.look(0, 0)
        monkey.until("fixation")
        time.sleep(0.2)
        spoil()
        monkey.until("iti")
    screen.xdotool("mouseup", "1", "mouseup", "3")

    task = CardSort(study.settings.criterion.rule, "balanced", random_stream(3, "m1", "pilot1", "main"))
    for outcome in ("incorrect", "no_choice", "correct", "correct", "correct"):
        card = next(card for card in range(4) if task.is_correct(card) == (outcome == "correct"))
        monkey.choose(AWAY if outcome == "no_choice" else CARDS[card], outcome)
        task.answer(None if outcome == "no_choice" else card)

    wait_for(lambda: len(monkey.actions("reward_delivered")) == 3, "the reward, which a pause would cut short")
    screen.xdotool("key", "F2")
    monkey.until("pause")
    screen.xdotool("key", "F4", "F10", "equal")
    time.sleep(0.5)
    paused = screen.grab()
    assert not is_colored(paused)
    monkey.look(0, 0)
    screen.xdotool("key", "F2")
    monkey.until("stimulus")
    tracker.send_signal(signal.SIGSTOP)
    monkey.until("pause")
    expect(page.locator("#alerts")).to_contain_text("The tracker is lost")
    page.screenshot(path=tmp_path / "page.png")
    tracker.send_signal(signal.SIGCONT)
    monkey.until("stimulus")
    screen.xdotool("key", "Escape")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data/m1/m1_wcst_pilot1.csv")
    assert log["outcome"].tolist() == [
        *("no_fixation", "broken_fixation", "track_lost", "incorrect", "no_choice"),
        *("correct", "correct", "correct", "tracker_lost", "stopped"),
    ]
    assert log["block"].dropna().tolist() == [1] * 7 + [2] * 3
    assert log["hold_s"].tolist() == [0.4] * 8 + [0.45] * 2
    chosen = log[log["choice"].notna()]
    assert np.allclose(chosen["hold_end_s"] - chosen["stimulus_onset_s"] - chosen["rt_s"], 0.4, atol=0.02)
    assert record["calibrations"][0]["mean_error_deg"] < 0.1
    assert record["reward_ml"] >= record["reward_commanded_ml"] == round(18 * 0.2 + 4 * 0.35, 2)
    expect(page.locator("#delivered")).to_have_text(f"{record['reward_ml']:.1f}")
    assert (pump.bytes.count(1), pump.bytes[0], pump.bytes[-1]) == (18 + 4, 0, 0)

    events = pd.read_csv(study.folder / "data/m1/m1_wcst_pilot1_events.tsv", sep="\t")
    assert [code for code in codes.bytes if code] == [CODES.get(name, 90) for name in events["epoch"]]
    lit = paused[5, 5, 0] == 255
    assert lit == (events.index[events["epoch"] == "pause"][-2] % 2 == 0)
    gaze = pd.read_csv(study.folder / "data/m1/m1_wcst_pilot1_gaze.tsv", sep="\t")
    for row in chosen.itertuples():
        held = gaze[gaze["time_s"].between(row.stimulus_onset_s + row.rt_s + 0.05, row.hold_end_s)]
        assert np.allclose(held[["x_deg", "y_deg"]], CARDS[int(row.choice) - 1], atol=0.3)

    report = analyze(study.folder, tmp_path / "out", pilots=True).report.read_text("utf-8")
    assert "Gaze" in report
    assert pd.read_csv(tmp_path / "out/tables/gaze_looking.csv")["look_s"].max() > 0.05


def test_check_passes_a_good_rig_and_tries_its_devices(screen, lines, tmp_path):
    screen.need_timed_keyboard()
    pump, codes = lines(), lines()
    changes = {"measured": True, "refresh_hz": 20, "correct_ml": 0.2, "cap_ml": 50, "ml_per_s": 2}
    changes |= {"pump.device": "serial", "pump.port": pump.port, "codes.device": "serial", "codes.port": codes.port}
    study = init_study(tmp_path / "s", "wcst-human", changes)
    check = screen.start(study.folder, "--rewards", 3, program=("-c", SYNCED, "check"))
    screen.see(lambda picture: (picture > 200).any() and (picture == 128).mean() > 0.9, "the prompt")
    time.sleep(0.3)
    screen.xdotool("key", "space")
    assert check.wait(60) == 0, screen.output
    assert "The space bar was heard" in screen.output
    assert "should make 0.6 ml" in screen.output
    assert pump.bytes.count(1) == 3
    assert [code for code in codes.bytes if code] == list(CODES.values())


def test_check_names_every_fault_of_a_bad_rig_with_its_fix(screen, tmp_path):
    changes = {"window_deg": 10, "pump.device": "serial", "pump.port": str(tmp_path / "unplugged"), "ml_per_s": 0.3}
    changes |= {"codes.device": "parallel", "codes.port": str(tmp_path / "no-port"), "calibration_deg": 20}
    study = init_study(tmp_path / "s", "wcst-monkey", changes | {"refresh_hz": 20})
    assert screen.start(study.folder, program=("-m", "ruleshift.cli", "check")).wait(90) == 1
    failed = {line[9:22].strip(): line for line in screen.output.splitlines() if line.startswith("FAILED")}
    fixes = {
        "gaze windows": "window_deg to 9 or less",
        "tracker": "It is the mouse",
        "reward": "[pump] in rig.toml",
        "event codes": "[codes] in rig.toml",
        "screen": "set measured = true",
        "refresh": "turn vertical sync on",
        "stimuli": "a smaller calibration_deg",
    }
    assert {topic: fixes[topic] in line for topic, line in failed.items()} == dict.fromkeys(fixes, True)


def test_without_a_participant_a_dialog_asks_for_one(screen, tmp_path):
    changes = {"trials": 1, "practice_trials": 0, "instructions": [], "start": "", "end": "", "decision_s": 0.2}
    study = init_study(tmp_path / "s", "wcst-human", changes)
    session = screen.start(study.folder, "--pilot")
    screen.see(lambda picture: picture.any(), "the dialog")
    screen.xdotool("search", "--sync", "--name", "^ruleshift$", "windowfocus", "--sync")
    time.sleep(0.5)
    screen.xdotool("type", "0506")
    screen.xdotool("key", "Return")
    assert session.wait(60) == 0, screen.output
    assert read_log(study.folder / "data/0506/0506_wcst_pilot1.csv")[1]["ended"] == "completed"


@pytest.mark.parametrize(
    ("kind", "found"),
    [("mouse", r"ok +tracker +(49|50|51) samples a second"), ("absent", "absent.EyeTracker is refused")],
)
def test_another_iohub_tracker_is_named_in_a_file(screen, tmp_path, kind, found):
    study = init_study(tmp_path / "s", "wcst-monkey", {"model": "iohub", "iohub_file": "eye.yaml"})
    (study.folder / "eye.yaml").write_text(
        f"eyetracker.hw.{kind}.EyeTracker:\n  runtime_settings: {{sampling_rate: 50}}"
    )
    screen.start(study.folder, program=("-m", "ruleshift.cli", "check")).wait(90)
    assert re.search(found, screen.output), screen.output
