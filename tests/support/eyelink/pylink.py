"""A stand-in for SR Research's pylink, which opens no connection. It writes each call to the file CALLS_FILE."""

import json
import os
import time
from pathlib import Path

SAMPLE_TYPE, MISSING_DATA, ENTER_KEY = 200, -32768, 13
_graphics = []


class EyeLinkCustomDisplay:
    pass


class KeyInput:
    def __init__(self, key, mod=0, state=0):
        self.key = key


def openGraphicsEx(eyeCustomDisplay):
    _graphics.append(eyeCustomDisplay)


class SampleData:
    def __init__(self, gaze):
        self._gaze = gaze

    def getGaze(self):
        return self._gaze or (MISSING_DATA, MISSING_DATA)

    def getPupilSize(self):
        return 900.0 if self._gaze else 0.0


class Sample:
    def __init__(self, ms, gaze, eye):
        self._ms, self._gaze, self._eye = ms, gaze, eye

    def getTime(self):
        return self._ms

    def getLeftEye(self):
        return None if self._eye == "right" else SampleData(self._gaze)

    def getRightEye(self):
        return None if self._eye == "left" else SampleData(self._gaze)


def _noted(name, result=None):
    def method(self, *arguments):
        with Path(os.environ["CALLS_FILE"]).open("a") as file:
            print(json.dumps([name, *arguments]), file=file)
        return result

    return method


class EyeLink:
    """Its clock is 7,000 s ahead of ours. Gaze, in pixels, is whatever the file GAZE_FILE holds.

    It records the left eye until its set-up, in which the right one is chosen.
    """

    sendCommand, openDataFile = _noted("sendCommand"), _noted("openDataFile", 0)
    closeDataFile, setOfflineMode, close = _noted("closeDataFile", 0), _noted("setOfflineMode"), _noted("close", 0)
    setCalibrationType = _noted("setCalibrationType")
    enableAutoCalibration, disableAutoCalibration = _noted("enableAutoCalibration"), _noted("disableAutoCalibration")

    def __init__(self, trackeraddress, connect_mode=0):
        if trackeraddress != "stand-in":
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._ms = None
        self._eye = "left"
        self._eye_to_choose = "right"
        self._in_burst, self._last_message_s = 0, 0.0
        self._broken_files = {"R0ERASED.EDF": RuntimeError("no such file on the host")}

    def sendMessage(self, message_text):
        """Misses any message after the fifth of a burst, and a trial's messages while it is not recording."""
        now_s = time.perf_counter()
        self._in_burst = self._in_burst + 1 if now_s - self._last_message_s < 0.001 else 1
        if self._in_burst <= 5 and (self._ms is not None or not message_text.startswith(("!V", "TRIAL"))):
            _noted("sendMessage")(self, message_text, now_s)
        self._last_message_s = time.perf_counter()

    def trackerTimeUsec(self):
        return 1e6 * (time.perf_counter() + 7000)

    def startRecording(self, *where):
        self._ms = int(self.trackerTimeUsec() / 1000)
        return _noted("startRecording", 0)(self, *where)

    def stopRecording(self):
        self._ms = None

    def getNextData(self):
        if self._ms is None or self._ms + 3 > self.trackerTimeUsec() / 1000:
            return 0
        self._ms += 1
        return SAMPLE_TYPE

    def getFloatData(self):
        return Sample(self._ms, json.loads(Path(os.environ["GAZE_FILE"]).read_text()), self._eye)

    def doTrackerSetup(self):
        """Shows two targets after C, each until Enter."""
        self._setting_up, waiting, graphics = True, [], _graphics[-1]
        self._eye = self._eye_to_choose
        while self._setting_up:
            for press in graphics.get_input_key() or ():
                waiting = [(320, 180), (640, 360)] if press.key == ord("c") else waiting[press.key == ENTER_KEY :]
                graphics.draw_cal_target(*waiting[0]) if waiting else graphics.erase_cal_target()
            time.sleep(0.002)

    def exitCalibration(self):
        self._setting_up = False

    def receiveDataFile(self, src, dest):
        """Takes the path as Windows does in western Europe. A broken transfer writes a part, and raises or returns."""
        size = Path(dest.encode().decode("cp1252")).write_text(src)
        result = self._broken_files.get(src, size)
        if isinstance(result, Exception):
            raise result
        return result
