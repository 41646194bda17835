"""A session at a real pace with no screen: a 120 Hz stand-in window, and a 1,000 Hz tracker in its own process.

Everything else is the product's: the trial loop, the judging of gaze, the pump's process, the codes, the files.
"""

import math
import os
import random
import time
from array import array
from contextlib import ExitStack, closing
from pathlib import Path

from ruleshift.experiments import init_study
from ruleshift.experiments.devices.codes import Senders
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.gaze import calibration
from ruleshift.experiments.rig.assembly import assemble
from ruleshift.experiments.rig.equipment import Equipment
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Session
from ruleshift.stimuli.geometry import Geometry

# The stand-in eye reaches a target at once, so the calibration can be short.
calibration._SHOWN_S = 0.3
calibration._SETTLED_S = 0.1
calibration._GAP_S = 0.01

HZ = 120
GEOMETRY = Geometry(1920, 1080, 53.1, 60)


class Driver:
    """Looks where it is told to, with a little noise."""

    def __init__(self, link):
        self._link = link
        self._place = (0, 0)
        self._next = time.perf_counter()

    def begin(self, stem, geometry, earlier):
        self._link.send("begun")

    def look(self, x, y):
        self._place = x, y

    def poll(self):
        samples = []
        while self._next <= time.perf_counter():
            samples.append([self._next, *(random.gauss(value, 0.001) for value in self._place), 900.0])
            self._next += 0.001
        if samples:
            self._link.send("samples", samples)

    def close(self):
        pass


class Window:
    """Each flip waits for the next tick. `work` has the seconds from each flip's return to the next call."""

    clock = staticmethod(time.perf_counter)
    focused = True

    def __init__(self, tracker, on_trial):
        self.work = array("f")
        self._returned = None
        self._items = None
        self._tracker = tracker
        self._on_trial = on_trial

    def prepare(self, items):
        return []

    def flip(self, items):
        if self._returned:
            self.work.append(time.perf_counter() - self._returned)
        if items != self._items and items:
            x, y = GEOMETRY.point(*random.choice(items)[2:])
            self._tracker.send("look", x / GEOMETRY.width_px, y / GEOMETRY.height_px)
            if len(items) == 4:
                self._on_trial(self)
        self._items = items
        now = time.perf_counter()
        time.sleep(math.ceil(now * HZ) / HZ - now)
        self._returned = time.perf_counter()
        return self._returned


def make_study(folder, **changes):
    return init_study(
        folder,
        "wcst-monkey",
        {"pace": "automatic", "cap_ml": 5000, "ml_per_s": 50, "rest_s": 0.01, "seed": 1} | changes,
    )


def play(study, on_trial=lambda window: None):
    """Returns the record, and the work of each frame after the calibration."""
    os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    script = SCRIPTS["wcst"]
    screens = script.screens(study.settings)
    first_frame = None

    def each_trial(window):
        nonlocal first_frame
        if first_frame is None:
            first_frame = len(window.work)
        for far in ends:  # A serial line that no one reads would fill up.
            try:
                os.read(far, 1000)
            except BlockingIOError:
                continue
        on_trial(window)

    with ExitStack() as stack:
        ends, ports = zip(*(os.openpty() for _ in range(2)), strict=True)
        for far in ends:
            os.set_blocking(far, False)
        pump_port, code_port = ({"device": "serial", "port": os.ttyname(port)} for port in ports)
        tracker = stack.enter_context(closing(DeviceProcess("paced:Driver")))
        pump = stack.enter_context(closing(PumpProcess(study.rig.pump.model_copy(update=pump_port))))
        senders = stack.enter_context(closing(Senders(study.rig.codes.model_copy(update=code_port))))
        for device in (tracker, pump):
            device.wait_for("ready")
        window = Window(tracker, each_trial)
        display = FrameDisplay(window, lambda: [], HZ)
        quality = {"timed_by": "frames", "framebuffer_px": GEOMETRY[:2]}
        rig = assemble(study, screens, display, GEOMETRY, Equipment(tracker, pump, senders), quality, lambda text: None)
        session = Session(study, rig, {"participant": "m1"}, "real", script)
        session.play(screens)
    return session.log.record, window.work[first_frame:]
