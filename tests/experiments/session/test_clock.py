"""One clock through a kill and a resume."""

import signal
import sys
import time
from datetime import datetime
from types import SimpleNamespace

import pandas as pd
import pytest

from ruleshift.analysis.report.quality import quality_notes
from ruleshift.experiments import init_study
from ruleshift.experiments.devices.codes import CODES
from ruleshift.experiments.devices.virtual import VirtualRig
from ruleshift.experiments.session import clock
from ruleshift.participants.sessions.records import beside
from ruleshift.stimuli.steady_clock import SteadyClock

from support.virtual_screen import needs_screen, read_log, wait_for

CALENDAR_S = 1_800_000_000


@pytest.mark.parametrize(
    ("counter_s", "calendar_s", "computer", "means", "time_s"),
    [
        (1500, 1000, "rig", "counter", 1000),
        (1500, 1002, "rig", "counter", 1000),
        (40, 1000, "rig", "calendar", 1000),
        (1200, 1000, "rig", "calendar", 1000),
        (1503, 1000, "other", "calendar", 1000),
        (40, -3600, "rig", "log", 601),
    ],
    ids=["as-usual", "calendar-corrected", "rebooted", "slept", "another-computer", "calendar-set-back"],
)
def test_a_resumed_clock_reads_the_time_since_its_zero(
    monkeypatch, tmp_path, counter_s, calendar_s, computer, means, time_s
):
    def display_at(counter_s, calendar_s, computer):
        """Its window opened 4 s ago."""
        clocks = SimpleNamespace(perf_counter=lambda: counter_s, time=lambda: CALENDAR_S + calendar_s)
        monkeypatch.setattr(clock, "time", clocks)
        monkeypatch.setattr("platform.node", lambda: computer)
        display = VirtualRig(None)
        display.move_clock(4)
        return display

    record = clock.describe_clock(display_at(504, 4, "rig")) | {"resumed": [{}], "timing": {"timed_by": "frames"}}
    assert datetime.fromisoformat(record["clock_zero"]).timestamp() == CALENDAR_S
    clock.continue_clock(display := display_at(counter_s, calendar_s, computer), record, latest_logged_s=600)
    assert (display.time_s(), record["resumed"][0]["clock_by"]) == (time_s, means)
    assert ("may be shifted" in " ".join(quality_notes({tmp_path / "log.csv": record}))) == (means != "counter")

    record["resumed"].append({})
    clock.continue_clock(display := display_at(counter_s + 50, calendar_s + 50, computer), record, time_s)
    assert display.time_s() == time_s + 50


@needs_screen
def test_the_log_keeps_a_recorders_time_through_a_kill(screen, lines, tmp_path):
    """A code can only arrive late, so each part is compared by its quickest."""
    recorder = lines()
    changes = {"trials": 1000, "practice_trials": 0, "instructions": [], "start": "", "texts.resume": ""}
    changes |= {"fixation_s": 0.05, "decision_s": 0.05, "feedback_s": 0.05, "iti_s": 0.05, "refresh_hz": 20}
    study = init_study(tmp_path / "s", "wcst-human", changes | {"codes.device": "serial", "codes.port": recorder.port})
    for flags, crosses, ending in (([], 15, signal.SIGKILL), (["--resume"], 30, signal.SIGTERM)):
        session = screen.start(study.folder, "--participant", "p", "--pilot", *flags)
        wait_for(lambda crosses=crosses: recorder.bytes.count(CODES["fixation"]) > crosses, "trials")
        session.send_signal(ending)
        session.wait(60)

    log = study.folder / "data/p/p_wcst_pilot1.csv"
    events = pd.read_csv(beside(log, "events"), sep="\t")
    heard = pd.DataFrame([pair for pair in recorder.heard if pair[0]], columns=["code", "time_s"])
    logged_break, heard_break = events.index[events["epoch"] == "resumed"][0], heard.index[heard["code"] == 80][0]
    before = heard["time_s"].to_numpy()[:logged_break] - events["onset_s"].to_numpy()[:logged_break]
    after = heard["time_s"].to_numpy()[heard_break:] - events["onset_s"].to_numpy()[logged_break:]
    assert after.min() == pytest.approx(before.min(), abs=0.005)
    zero_s = datetime.fromisoformat(read_log(log)[1]["clock_zero"]).timestamp() - (time.time() - time.monotonic())
    assert zero_s == pytest.approx(before.min(), abs=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="only there is PsychoPy's clock the time of day")
@pytest.mark.parametrize("step_s", [-30, 0, 2])
def test_a_correction_of_the_time_of_day_does_not_move_the_windows_clock(step_s):
    steps = []
    steady = SteadyClock(lambda: time.monotonic() + sum(steps))
    for _ in range(100):
        steady.now()
    steps.append(step_s)
    assert min(abs(steady.now() - time.monotonic()) for _ in range(100)) < 0.001
