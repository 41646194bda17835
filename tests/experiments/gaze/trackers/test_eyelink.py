"""The EyeLink's driver, against a stand-in for pylink. Nothing here dials a host."""

import importlib.util
import json
import os
import re
import sys
import time

import numpy as np
import pandas as pd
import pytest

from ruleshift.experiments import init_study
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.gaze.trackers import eyelink
from ruleshift.experiments.rig.equipment import _close_tracker
from ruleshift.participants import RuleshiftError
from ruleshift.stimuli.geometry import Geometry

from support.places import SUPPORT
from support.virtual_screen import SIZE, is_colored, needs_screen, read_log, wait_for

STAND_IN = SUPPORT / "eyelink"
WITH_STAND_IN = os.pathsep.join([str(STAND_IN), *sys.path])
VARIABLES = [f"!V TRIAL_VAR column{number} 1" for number in range(45)]


def stand_in():
    spec = importlib.util.spec_from_file_location("stand_in", STAND_IN / "pylink.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Link:
    """Keeps the latest message of each kind. It is closed, so the driver leaves a set-up at once."""

    open = False

    def __init__(self):
        self.latest = {}

    def send(self, kind, content=None):
        self.latest[kind] = content

    tell = send

    def obey(self, driver):
        pass


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Recording a session in a folder whose name is not ASCII. Two earlier files are still on the host."""
    monkeypatch.setitem(sys.modules, "pylink", stand_in())
    monkeypatch.setenv("CALLS_FILE", str(tmp_path / "calls"))
    monkeypatch.setenv("GAZE_FILE", str(tmp_path / "gaze"))
    (tmp_path / "gaze").write_text("[640, 360]")
    (tmp_path / "José").mkdir()
    driver = eyelink.EyeLinkDriver(Link(), "stand-in")
    driver.begin(str(tmp_path / "José/Zoë_wcst_1"), [1280, 720, 53.1, 60], ["Zoë_R0000001.edf", "Zoë_R0000002.edf"])
    time.sleep(0.002)
    return driver


def messages_heard(folder):
    """What the host has written to its file since DISPLAY_COORDS, as pairs of a text and its time of arrival."""
    calls = [json.loads(line) for line in (folder / "calls").read_text().splitlines()]
    return [call[1:] for call in calls if call[0] == "sendMessage"][1:]


def test_a_trials_messages_all_arrive_in_order_with_samples_between_them_and_a_mark_keeps_its_time(driver, tmp_path):
    driver.messages(VARIABLES)
    onset_s = time.perf_counter()
    driver.mark("CORRECT", onset_s)
    time.sleep(0.02)
    driver.poll()
    assert "samples" in driver._link.latest
    assert len(messages_heard(tmp_path)) == 5
    for _ in range(50):
        time.sleep(0.0004)
        driver.poll()
    *variables, (mark, arrived_s) = messages_heard(tmp_path)
    assert [text for text, _ in variables] == VARIABLES
    delay_ms, name = mark.split()
    assert name == "CORRECT"
    assert arrived_s - int(delay_ms) / 1000 == pytest.approx(onset_s, abs=0.002)


@pytest.mark.parametrize("ending", ["close", "set_up"])
def test_waiting_messages_are_sent_before_the_recording_stops(driver, tmp_path, ending):
    driver.messages([*VARIABLES, "TRIAL_RESULT 0"])
    if ending == "close":
        driver.close()
    else:
        driver.set_up([0.5, 0.5], automatic=False)
    assert [text for text, _ in messages_heard(tmp_path)] == [*VARIABLES, "TRIAL_RESULT 0"]


@pytest.mark.parametrize(("chosen", "told"), [("right", "right"), ("both", "cyclopean")])
def test_the_eye_is_the_one_chosen_in_the_set_up_even_while_it_is_shut(driver, tmp_path, chosen, told):
    time.sleep(0.01)
    driver.poll()
    assert driver._link.latest["eye"] == "left"
    (tmp_path / "gaze").write_text("null")
    driver._host._eye_to_choose = chosen
    driver.set_up([0.5, 0.5], automatic=False)
    time.sleep(0.01)
    driver.poll()
    assert driver._link.latest["eye"] == told


def test_files_are_fetched_to_a_path_that_is_not_ascii(driver, tmp_path):
    driver.close()
    fetched = {path.name: path.read_text() for path in (tmp_path / "José").iterdir()}
    assert fetched.keys() == {driver._link.latest["begun"], "Zoë_R0000001.edf", "Zoë_R0000002.edf"}
    assert fetched["Zoë_R0000001.edf"] == "R0000001.EDF"


def test_a_failed_transfer_gives_its_reason_leaves_no_part_and_skips_no_other_file(driver, tmp_path):
    this_session = driver._link.latest["begun"][-12:].upper()
    driver._host._broken_files = {this_session: RuntimeError("File transfer aborted"), "R0000001.EDF": 0}
    with pytest.raises(RuleshiftError, match=f"{this_session}: File transfer aborted; R0000001.EDF: .* code 0"):
        driver.close()
    assert [path.name for path in (tmp_path / "José").iterdir()] == ["Zoë_R0000002.edf"]


def test_the_reason_for_a_failed_transfer_reaches_the_experimenter(driver, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", WITH_STAND_IN)
    tracker = DeviceProcess("ruleshift.experiments.gaze.trackers.eyelink:EyeLinkDriver", address="stand-in")
    tracker.send("begin", str(tmp_path / "p_wcst_1"), [1280, 720, 53.1, 60], ["p_R0ERASED.edf"])
    tracker.wait_for("begun")
    tracker.latest["files"] = [tmp_path / "p_R0ERASED.edf", tmp_path / tracker.latest["begun"]]
    said = []
    _close_tracker(tracker, said.append)
    (failure,) = said[1:]
    assert "p_R0ERASED.edf was not fetched (R0ERASED.EDF: no such file on the host)" in failure


def test_a_file_that_the_host_could_not_close_stays_there_and_the_earlier_ones_come(driver, tmp_path):
    driver._host.closeDataFile = lambda: -1
    with pytest.raises(RuleshiftError, match="could not be ended: error -1"):
        driver.close()
    assert sorted(path.name for path in (tmp_path / "José").iterdir()) == ["Zoë_R0000001.edf", "Zoë_R0000002.edf"]


@pytest.mark.filterwarnings("ignore")
def test_the_stand_in_has_only_what_pylink_has():
    pylink = pytest.importorskip("pylink")
    ours = stand_in()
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
        "PYTHONPATH": WITH_STAND_IN,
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
    assert (record["recorded_eye"], record["pupil_unit"]) == ("right", "arbitrary")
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
    screen.env["PYTHONPATH"] = WITH_STAND_IN
    assert screen.start(study.folder, "--participant", "m1", "--pilot", "--no-live").wait(90) == 1
    assert "Could not connect to tracker at elsewhere. Check that its host is on" in screen.output
    assert not (study.folder / "data").exists()
