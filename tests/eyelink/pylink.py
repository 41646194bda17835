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
    def __init__(self, ms, gaze):
        self._ms, self._gaze = ms, gaze

    def getTime(self):
        return self._ms

    def getLeftEye(self):
        return None

    def getRightEye(self):
        return SampleData(self._gaze)


def _noted(name, result=None):
    def method(self, *arguments):
        with Path(os.environ["CALLS_FILE"]).open("a") as file:
            print(json.dumps([name, *arguments]), file=file)
        return result

    return method


class EyeLink:
    """Its clock is 7,000 s ahead of ours. Gaze, in pixels, is whatever the file GAZE_FILE holds."""

    sendMessage, sendCommand, openDataFile = _noted("sendMessage"), _noted("sendCommand"), _noted("openDataFile", 0)
    closeDataFile, setOfflineMode, close = _noted("closeDataFile", 0), _noted("setOfflineMode"), _noted("close", 0)
    setCalibrationType = _noted("setCalibrationType")
    enableAutoCalibration, disableAutoCalibration = _noted("enableAutoCalibration"), _noted("disableAutoCalibration")

    def __init__(self, trackeraddress, connect_mode=0):
        if trackeraddress != "stand-in":
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._ms = None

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
        return Sample(self._ms, json.loads(Path(os.environ["GAZE_FILE"]).read_text()))

    def doTrackerSetup(self):
        """Shows two targets after C, each until Enter."""
        self._setting_up, waiting, (graphics,) = True, [], _graphics
        while self._setting_up:
            for press in graphics.get_input_key() or ():
                waiting = [(320, 180), (640, 360)] if press.key == ord("c") else waiting[press.key == ENTER_KEY :]
                graphics.draw_cal_target(*waiting[0]) if waiting else graphics.erase_cal_target()
            time.sleep(0.002)

    def exitCalibration(self):
        self._setting_up = False

    def receiveDataFile(self, src, dest):
        return Path(dest).write_text(src)
