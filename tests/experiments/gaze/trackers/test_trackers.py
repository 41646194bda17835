"""PsychoPy's tracker plugins: those that are refused, and the others over stand-ins for their makers' software.

A test of a real plugin is skipped unless that plugin is installed. `make test` installs them.
"""

import json
import math
import os
import sys
import time
from contextlib import closing
from importlib.util import find_spec

import numpy as np
import pytest

from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.gaze.trackers.iohub import IohubDriver
from ruleshift.experiments.gaze.trackers.pupil_core import CaptureListener, LostSamples
from ruleshift.participants import RuleshiftError

from support.places import SUPPORT
from support.trackers.servers import Capture, GazepointControl
from support.trackers.true_gaze import PUPIL_MM, gaze_at
from support.virtual_screen import needs_screen


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("eyetracker.hw.pupil_labs.neon.EyeTracker:", "Pupil Labs Neon is refused.*Use another tracker"),
        ("eyetracker.Neon.EyeTracker:", "Pupil Labs Neon is refused"),
        ("eyetracker.hw.sr_research.eyelink.EyeTracker:", 'EyeLink through ioHub is refused.*model = "eyelink"'),
        ("eyetracker.eyelink.EyeTracker:", "EyeLink through ioHub is refused"),
        ("eyetracker.hw.tobii.glasses.EyeTracker:", "tobii.glasses.EyeTracker is refused.*It knows Tobii, Gazepoint"),
        ("eyetracker.pupil_core.EyeTracker: {runtime_settings: {pupillometry_only: true}}", "Core gives no gaze"),
        ("eyetracker.hw.tobii.EyeTracker: 120", "followed by its settings"),
        ("- eyetracker.hw.tobii.EyeTracker", "should have one entry"),
    ],
)
def test_a_tracker_that_would_give_wrong_data_is_refused_before_iohub_is_loaded(tmp_path, monkeypatch, entry, message):
    for module in ("psychopy", "psychopy.iohub.devices"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "eye.yaml").write_text(entry)
    with pytest.raises(RuleshiftError, match=message):
        IohubDriver(None, 0, str(tmp_path / "eye.yaml"))


def filled(measured_s, is_seen):
    """What becomes of these measurements, if the plugin's samples come in batches, up to 0.1 s after them."""
    lost_samples, samples = LostSamples(), []
    for start in range(0, len(measured_s) + 12, 4):
        mapped_s = measured_s[max(0, start - 8) : max(0, start - 4)]
        seen = [[time_s + 1e-5, 0, 0, 40] for time_s in mapped_s if is_seen(time_s)]
        samples += lost_samples.fill(seen, measured_s[start : start + 4])
    return samples


@pytest.mark.parametrize("shut_s", [0.05, 0.2, 3])
def test_pupil_cores_silence_becomes_lost_samples_at_the_times_that_it_measured(shut_s):
    def is_seen(time_s):
        return not 1 <= time_s < 1 + shut_s

    measured_s = [number / 120 for number in range(600)]
    samples = filled(measured_s, is_seen)
    assert [sample[0] for sample in samples] == pytest.approx(measured_s, abs=1e-4)
    assert [not math.isnan(sample[1]) for sample in samples] == [is_seen(time_s) for time_s in measured_s]


def test_one_poor_eye_of_two_is_no_loss_of_gaze():
    samples = filled([number / 240 for number in range(600)], lambda time_s: round(240 * time_s) % 2 == 0)
    assert [sample[1] for sample in samples] == [0] * 300


def test_pupil_capture_is_heard_while_it_measures_and_not_after():
    pytest.importorskip("zmq")
    with closing(Capture()) as capture:
        remote = {"ip_address": "127.0.0.1", "port": capture.port, "timeout_ms": 5000}
        with closing(CaptureListener(remote)) as listener:
            time.sleep(1)
            capture.stop()
            time.sleep(0.1)
            measured_s = listener.measured_s()
            assert len(measured_s) > 30
            assert np.diff(measured_s) == pytest.approx(1 / 120)
            time.sleep(0.1)
            assert listener.measured_s() == []


@pytest.fixture
def start(screen, tmp_path, monkeypatch):
    """Starts our driver on a real plugin. The stand-in SDKs come before any real one on the path."""
    started = []

    def start(package, iohub_name, settings):
        if not find_spec(f"psychopy_eyetracker_{package}"):
            pytest.skip(f"needs psychopy-eyetracker-{package}")
        for name in ("DISPLAY", "HOME"):
            monkeypatch.setenv(name, screen.env[name])
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(SUPPORT / "trackers"), *sys.path]))
        file = tmp_path / "eye.yaml"
        file.write_text(json.dumps({iohub_name: settings}))
        started.append(DeviceProcess("ruleshift.experiments.gaze.trackers.iohub:IohubDriver", screen=0, file=str(file)))
        started[0].wait_for("ready")
        return started[0]

    yield start
    for tracker in started:
        tracker.close()


def samples_in(tracker, seconds):
    tracker.take()
    time.sleep(seconds)
    return [sample for kind, content in tracker.take() if kind == "samples" for sample in content]


def check_against_the_true_gaze(tracker, pupil, late_s):
    """The eye sweeps half the screen a second, so where it was seen tells when it was measured."""
    time.sleep(0.5)
    times, x, y, pupils = np.array(samples_in(tracker, 4)).T
    seen = ~np.isnan(x)
    assert times[-1] - times[0] > 3.5
    assert 0 <= np.diff(times).min() <= np.diff(times).max() < 0.25  # half the silence of a lost tracker
    assert np.mean(seen == [gaze_at(time_s) is not None for time_s in times]) > 0.95
    true_phase_s = (x[seen] + 0.5 - 0.1) / 0.5
    assert np.median(times[seen] % 2 - true_phase_s) == pytest.approx(0, abs=late_s)
    assert y[seen] == pytest.approx(0.25, abs=0.002)
    assert pupils[seen] == pytest.approx(pupil)


@needs_screen
@pytest.mark.parametrize(
    ("package", "iohub_name", "eye"),
    [
        ("tobii", "eyetracker.hw.tobii.EyeTracker", "right"),
        ("eyelogic", "eyetracker.eyelogic.psychopy.EyeTracker", "cyclopean"),
    ],
)
def test_tobii_and_eyelogic_give_true_gaze_and_times_and_the_pupil_in_mm(start, package, iohub_name, eye):
    tracker = start(package, iohub_name, {})
    check_against_the_true_gaze(tracker, PUPIL_MM, late_s=0.002)
    assert (tracker.latest["eye"], tracker.latest["pupil_unit"]) == (eye, "mm")


@needs_screen
@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_gazepoint_gives_true_gaze(start):
    with closing(GazepointControl()) as control:
        settings = {"network_settings": {"ip_address": control.ADDRESS, "port": control.port}}
        tracker = start("gazepoint", "eyetracker.hw.gazepoint.gp3.EyeTracker", settings)
        check_against_the_true_gaze(tracker, 40, late_s=0.01)
        assert (tracker.latest["eye"], tracker.latest["pupil_unit"]) == ("cyclopean", "arbitrary")


@needs_screen
def test_pupil_core_gives_true_gaze_goes_on_while_the_eye_is_shut_and_falls_silent_when_it_is_dead(start):
    with closing(Capture()) as capture:
        settings = {"runtime_settings": {"pupil_remote": {"ip_address": "127.0.0.1", "port": capture.port}}}
        tracker = start("pupil_labs", "eyetracker.hw.pupil_labs.pupil_core.EyeTracker", settings)
        check_against_the_true_gaze(tracker, 40, late_s=0.005)
        assert (tracker.latest["eye"], tracker.latest["pupil_unit"]) == ("cyclopean", "arbitrary")
        capture.stop()
        time.sleep(0.3)
        assert samples_in(tracker, 0.6) == []
        tracker.close()
