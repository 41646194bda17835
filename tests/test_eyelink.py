"""The EyeLink's driver, against a stand-in for pylink. Nothing here dials a host."""

import importlib.util
import json
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from virtual_screen import SIZE, is_colored, needs_screen, read_log, wait_for

from ruleshift.experiments import init_study
from ruleshift.experiments.gaze import eyelink
from ruleshift.stimuli.geometry import Geometry

STAND_IN = Path(__file__).with_name("eyelink")


@pytest.mark.filterwarnings("ignore")
def test_the_stand_in_has_only_what_pylink_has():
    pylink = pytest.importorskip("pylink")
    spec = importlib.util.spec_from_file_location("stand_in", STAND_IN / "pylink.py")
    spec.loader.exec_module(ours := importlib.util.module_from_spec(spec))
    for name, real in (
        ("EyeLink", pylink.EyeLink),
        ("Sample", pylink.Sample),
        ("SampleData", pylink.tracker.SampleData),
    ):
        assert [method for method in vars(getattr(ours, name)) if not hasattr(real, method)] == []
    for name in ("SAMPLE_TYPE", "MISSING_DATA", "ENTER_KEY"):
        assert getattr(ours, name) == getattr(pylink, name)
    driver = object.__new__(eyelink.EyeLinkDriver)
    driver._pylink = pylink
    callbacks = {name for name in vars(pylink.EyeLinkCustomDisplay) if name[0] != "_"}
    assert {name for name in vars(type(driver._graphics())) if name[0] != "_"} == callbacks


@needs_screen
def test_a_session_calibrates_on_the_host_sends_data_viewers_messages_and_fetches_the_file(screen, tmp_path):
    changes = {"model": "eyelink", "address": "stand-in", "record": True, "pace": "experimenter", "trials": 1}
    changes |= {"practice_trials": 0, "instructions": [], "start": "", "end": "", "texts.calibration": ""}
    study = init_study(tmp_path / "s", "wcst-human", changes | {"decision_s": 30, "feedback_s": 0.2, "iti_s": 0.2})
    screen.env |= {
        "PYTHONPATH": str(STAND_IN),
        "CALLS_FILE": str(tmp_path / "calls"),
        "GAZE_FILE": str(tmp_path / "gaze"),
    }
    geometry = Geometry(*SIZE, 53.1, 60)

    def look(x_deg, y_deg):
        x, y = geometry.point(x_deg, y_deg)
        (tmp_path / "next").write_text(json.dumps([SIZE[0] / 2 + x, SIZE[1] / 2 - y]))
        (tmp_path / "next").replace(tmp_path / "gaze")

    def targets():
        return re.findall(
            r"\ttarget\t\S+\tx=(\S+) y=(\S+)", next(study.folder.glob("data/*/*_actions.tsv")).read_text()
        )

    look(0, 0)
    session = screen.start(study.folder, "--participant", "p1", "--pilot", "--no-live")
    wait_for(lambda: "Tracker set-up" in screen.output, "the set-up")
    time.sleep(0.5)
    screen.xdotool("key", "c")
    screen.see(lambda picture: picture[180, 320 - 6, 0] == 255, "the host's first target, at its pixel")
    screen.xdotool("key", "space")
    wait_for(lambda: len(targets()) == 2, "the second target")
    screen.xdotool("key", "space", "F9")
    for count in range(2, 11):
        wait_for(lambda count=count: len(targets()) > count, "a validation target")
        look(float(targets()[-1][0]) + 0.3, float(targets()[-1][1]) - 0.4)
        time.sleep(0.4)
        screen.xdotool("key", "space")
    screen.see(is_colored, "the cards")
    look(5, 0)
    time.sleep(0.5)
    screen.xdotool("key", "Up")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data/p1/p1_wcst_pilot1.csv")
    assert record["calibrations"][0]["errors_deg"] == [0.5] * 9
    assert record["recorded_eye"] == "right"
    assert (log["choice"][0], log["look1_s"][0]) == (1, 0)
    assert 0.4 < log["look4_s"][0] < log["rt_s"][0] + 0.05
    gaze = pd.read_csv(study.folder / "data/p1/p1_wcst_pilot1_gaze.tsv", sep="\t")
    assert np.median(np.diff(gaze["time_s"])) == pytest.approx(0.001, abs=1e-4)

    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    (name,) = [call[1] for call in calls if call[0] == "openDataFile"]
    assert re.fullmatch(r"[0-9A-Z_]{1,8}\.EDF", name)
    assert (study.folder / "data/p1" / record["tracker_files"][0]).read_text() == name
    messages = [call[1] for call in calls if call[0] == "sendMessage"]
    assert messages[0] == "DISPLAY_COORDS 0 0 1279 719"
    trial = messages[messages.index("TRIALID 1") : messages.index("TRIAL_RESULT 0")]
    # The upper card's window, from 2.6° to 7.4° up and 2.4° to each side.
    assert trial[2] == "!V IAREA RECTANGLE 2 579 172 701 294 option1"
    assert [text.split()[1] for text in trial if text[0].isdigit()] == [
        "FIXATION",
        "STIMULUS",
        log["outcome"][0].upper(),
        "ITI",
    ]
    assert f"!V TRIAL_VAR rule {log['rule'][0]}" in trial
    assert [call[0] for call in calls[-2:]] == ["closeDataFile", "close"]


@needs_screen
def test_no_session_starts_without_its_tracker(screen, tmp_path):
    study = init_study(tmp_path / "s", "wcst-monkey", {"model": "eyelink", "address": "elsewhere"})
    screen.env["PYTHONPATH"] = str(STAND_IN)
    assert screen.start(study.folder, "--participant", "m1", "--pilot", "--no-live").wait(90) == 1
    assert "Could not connect to tracker at elsewhere. Check that its host is on" in screen.output
    assert not (study.folder / "data").exists()
