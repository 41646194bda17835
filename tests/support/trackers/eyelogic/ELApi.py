"""A stand-in for EyeLogic's SDK, which connects to nothing. The screen is 1280 x 720."""

import sys
import time
from ctypes import POINTER, c_int  # noqa: F401 (the plugin takes POINTER from here)
from types import SimpleNamespace

from true_gaze import PUPIL_MM, gaze_at, measure

ELGazeSample = ELDeviceEvent = c_int  # the plugin needs these types only for its annotations
ELInvalidValue = sys.float_info.min


class GazeSampleCallback:
    def __new__(cls, function):
        return function


DeviceEventCallback = GazeSampleCallback


class ELApi:
    ReturnSetActiveScreen = ReturnStart = SimpleNamespace(SUCCESS=0)

    def __init__(self, clientName):
        # The plugin asks Windows for the names of its screens.
        plugin = sys.modules["psychopy.iohub.devices"].EyeTracker
        plugin._getIndex2WindowsNameMap = lambda _: [(True, 0, SimpleNamespace(DeviceName="screen"))]

    def _do_nothing(*arguments):
        return 0

    connect = disconnect = unrequestTracking = _do_nothing
    registerDeviceEventCallback = setActiveScreen = DeviceGeometry = _do_nothing

    def isConnected(self):
        return True

    def getActiveScreen(self):
        return SimpleNamespace(id="screen")

    def registerGazeSampleCallback(self, sampleCallback):
        self._callback = sampleCallback

    def requestTracking(self, mode):
        epoch_lead_s = time.time() - time.perf_counter()
        measure(120, lambda time_s: self._callback(SimpleNamespace(contents=_sample(time_s, epoch_lead_s))))
        return 0


def _sample(time_s, epoch_lead_s):
    place = gaze_at(time_s)
    x_px, y_px = (1280 * place[0], 720 * place[1]) if place else (ELInvalidValue, ELInvalidValue)
    fields = {"timestampMicroSec": round(1e6 * (time_s + epoch_lead_s)), "porRawX": x_px, "porRawY": y_px}
    for eye in ("Left", "Right"):
        fields |= {f"por{eye}X": x_px, f"por{eye}Y": y_px, f"pupilRadius{eye}": PUPIL_MM / 2}
        fields |= {f"eyePosition{eye}{axis}": 0 for axis in "XYZ"}
    return SimpleNamespace(**fields)
