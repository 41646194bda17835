"""A screen, a tracker, a pump and an animal, on a clock that the test controls; and the far end of a serial line."""

import math
import os
import select
import threading
import time

import pandas as pd

from ruleshift.experiments import init_study, load_study
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.experiments.gaze.calibration import targets
from ruleshift.experiments.rig.assembly import assemble
from ruleshift.experiments.rig.equipment import Equipment
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Session
from ruleshift.participants.sessions.records import beside, read_record
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.scene import Picture

BARE = {"practice_trials": 0, "instructions": [], "start": "", "end": "", "texts.resume": "", "seed": 1}
BY_GAZE = {"response": "gaze", "pace": "automatic", "texts.calibration": ""}
GEOMETRY = Geometry(1920, 1080, 53.1, 60)
QUALITY = {"timed_by": "frames", "framebuffer_px": [1920, 1080]}
LOST = (math.nan, math.nan)


class StandIn:
    """A 100 Hz window and a keyboard. The session's clock starts one frame before the first fixation."""

    focused = True

    def __init__(self, presses=(), late=None, on_flip=lambda items: None):
        self.frame, self.built, self.typed, self.items = 0, set(), "", ()
        self.waiting, self.late, self.on_flip = [Press(key, 0.02 + at) for key, at in presses], late or {}, on_flip

    def prepare(self, items):
        self.built.update(items)
        return []

    def forget(self, item):
        self.built.remove(item)

    def flip(self, items):
        assert self.built >= set(items), "this was not built beforehand"
        assert self.frame < 2_000_000, "the session hangs"
        self.items = items
        self.on_flip(items)
        self.frame += 1 + self.late.get(self.frame, 0)
        return self.clock()

    def clock(self):
        return self.frame / 100

    def take_typed(self):
        typed, self.typed = self.typed, ""
        return typed

    def press(self, key):
        self.waiting.append(Press(key, self.clock()))

    def presses(self):
        heard = [press for press in self.waiting if press.time_s <= self.clock()]
        self.waiting = self.waiting[len(heard) :]
        return heard


class Device:
    """Stands in for a `DeviceProcess`, and keeps what it is sent."""

    may_be_on = False

    def __init__(self):
        self.sent, self.latest, self.error, self.not_off = [], {"ready": None}, None, None

    def send(self, method, *arguments):
        self.sent.append((method, *arguments))
        if method == "begin":
            self.latest["begun"] = None

    def give(self, ml):
        """As a pump, it delivers at once."""
        self.send("give", ml)
        if not self.error:
            self.latest["flowed"] = ml

    def stop(self):
        self.send("stop")

    def take(self):
        return []

    def restart(self):
        self.sent.append(("restart",))
        self.latest, self.error = {"ready": None}, None

    def wait_for(self, kind, limit_s):
        pass


class Animal(Device):
    """A 1,000 Hz tracker, and the eye before it. The eye follows calibration targets by itself.

    Otherwise `look(epoch's name, seconds into it)` gives degrees, `LOST`, or None for no sample at all. By default
    the eye holds the cross, and from 0.2 s the first option. The tracker's own coordinates are distorted.
    """

    def __init__(self, look=None):
        super().__init__()
        self.look, self._ms = look or self.dutiful, 0

    def dutiful(self, name, seconds):
        return self.places[0] if name == "stimulus" and seconds >= 0.2 else (0, 0)

    def take(self):
        now_ms, samples = round(1000 * self.display.now_s), []
        for ms in range(max(self._ms, now_ms - 1000) + 1, now_ms + 1) if self.display.epochs else ():
            epoch = self.display.epochs[-1]
            if epoch.name == "calibration":
                place = next((item[2:] for item in self.display.window.items if isinstance(item, Picture)), (0, 0))
            else:
                place = self.look(epoch.name, round(ms / 1000 - epoch.onset_s, 4))
            if place is not None:
                x, y = (px / size for px, size in zip(GEOMETRY.point(*place), GEOMETRY, strict=False))
                samples.append([ms / 1000, 0.8 * x + 0.1 * y + 0.03, 1.2 * y - 0.05, 900 + 0 * x])
        self._ms = now_ms
        return [("samples", samples)]


def start(folder, window, protocol="wcst-human", *, animal=None, pump=None, senders=None, resume=None, **changes):
    """A session of the participant p, ready to play, and its screens."""
    study = load_study(folder, record=read_record(resume)) if resume else init_study(folder, protocol, BARE | changes)
    script, display = SCRIPTS[study.task.name], FrameDisplay(window, window.presses, 100)
    display.lead_s = lambda: 0
    display.prepare([*(screens := script.screens(study.settings)).items, *targets(study.settings.gaze.calibration_deg)])
    window.display = display
    if animal:
        animal.display, animal.places = display, screens.places
    rig = assemble(study, screens, display, GEOMETRY, Equipment(animal, pump, senders), QUALITY, print)
    return Session(study, rig, {"participant": "p", **study.cells[0]}, "real", script, resume), screens


def play(folder, window, protocol="wcst-human", responder=None, **options):
    """The log, the events and the record."""
    session, screens = start(folder, window, protocol, **options)
    if responder:
        session.responder = responder(session.display, ["up", "down", "left", "right"])
    session.play(screens)
    return pd.read_csv(session.log.path), pd.read_csv(beside(session.log.path, "events"), sep="\t"), session.log.record


def actions_in(folder):
    return pd.read_csv(next(folder.glob("data/*/*_actions.tsv")), sep="\t")


class Line:
    """A pseudo-terminal. What is written to `port` arrives in `heard`, as pairs of a byte and its time."""

    def __init__(self):
        self._far, self._near = os.openpty()
        self.port, self.heard, self._open = os.ttyname(self._near), [], True
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()

    @property
    def bytes(self):
        return [byte for byte, _ in self.heard]

    def _listen(self):
        while self._open:
            if select.select([self._far], [], [], 0.02)[0]:
                self.heard += [(byte, time.monotonic()) for byte in os.read(self._far, 100)]

    def close(self):
        if self._open:
            self._open = False
            self._thread.join()
            os.close(self._far)
            os.close(self._near)
