"""Drivers without a device, which a `DeviceProcess` loads by the name printing_drivers:Class."""

import os
import sys
import time
from pathlib import Path


class Quiet:
    def __init__(self, link):
        self.link = link

    def poll(self):
        pass

    def close(self):
        pass


class LoadsScipy(Quiet):
    def __init__(self, link):
        time.sleep(0.2)  # by now the link's thread waits for a command
        import scipy.linalg  # noqa: F401


class Refuses(Quiet):
    def __init__(self, link):
        print("No licence for José's χ-tracker.")
        raise RuntimeError("it could not start")


class Crashes(Quiet):
    def __init__(self, link):
        os.write(1, b"SDK error 17\n")
        os._exit(3)


class Hangs(Quiet):
    def __init__(self, link):
        print("Looking for the camera", file=sys.stderr)
        link.send("looking")
        time.sleep(60)


class PrintsAsItCloses(Quiet):
    def __init__(self, link, file):
        self.file = Path(file)

    def close(self):
        time.sleep(1)  # by now the session's end of every pipe has closed
        print("Closing " * 10_000, flush=True)
        self.file.touch()


class CountsPolls(Quiet):
    def __init__(self, link):
        self.link, self.times = link, []

    def poll(self):
        self.times.append(time.perf_counter())
        if len(self.times) == 300:
            self.link.send("times", self.times)


class TellsScaling(Quiet):
    def __init__(self, link):
        from ruleshift.core.operating_system import has_real_pixels

        link.send("real_pixels", has_real_pixels())
