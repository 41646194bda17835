"""A real session on Xvfb, watched through screenshots and answered with xdotool.

Nothing here replaces the keyboard. For a user without real-time priority, a pilot hears the window's keys and says so
in its record, as at any rig. A test that depends on the timed keyboard calls `Screen.need_timed_keyboard`.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from PIL import ImageGrab

from ruleshift.experiments.devices.key_priority import NO_PRIORITY, can_time_keys

from support.places import ROOT

SIZE = (1280, 720)
GRAY = 128
WINE = ROOT / ".ci" / "wine"
# A stand-in for vertical sync: each flip waits for the next tick of a 20 Hz clock.
SYNCED = """
import math, time
from ruleshift.cli import main
from ruleshift.stimuli.window import Window
unsynced = Window.flip
def flip(self, items):
    now = unsynced(self, items)
    tick = math.ceil(now * 20) / 20
    time.sleep(tick - now)
    return tick
Window.flip = flip
main()
"""
needs_screen = pytest.mark.skipif(
    not (find_spec("psychopy") and shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs PsychoPy (Python 3.10 to 3.12), Xvfb and xdotool",
)


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError(f"waited {seconds} s for {what}")


class Screen:
    python = sys.executable

    def __init__(self, home):
        read, write = os.pipe()
        command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "{}x{}x24".format(*SIZE), "-nolisten", "tcp"]
        self.processes = [subprocess.Popen([*command, "-noreset"], pass_fds=[write], stderr=subprocess.DEVNULL)]
        os.close(write)
        with os.fdopen(read) as pipe:
            self.name = f":{pipe.readline().strip()}"
        self.home = home
        self.env = {**os.environ, "DISPLAY": self.name, "HOME": str(home), "LC_ALL": "C.UTF-8"}

    def need_timed_keyboard(self):
        """Skip the test unless sessions get psychtoolbox's keyboard. Without it, a real session by keys is refused."""
        if not can_time_keys():
            pytest.skip(f"needs the timed keyboard. {NO_PRIORITY}")

    def start(self, *arguments, program=("-m", "ruleshift.cli", "run")):
        with (self.home / "output.txt").open("w") as output:
            command = [self.python, *program, *map(str, arguments)]
            self.processes.append(
                subprocess.Popen(
                    command, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=self.home
                )
            )
        return self.processes[-1]

    @property
    def output(self):
        return (self.home / "output.txt").read_text("utf-8", "replace")  # Windows prints to a pipe in cp1252

    @property
    def address(self):
        return wait_for(lambda: re.search(r"Live page: (\S+)\n", self.output), "the live page")[1]

    def grab(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.name).convert("RGB")).astype(int)

    def see(self, test, what):
        """Wait until a screenshot passes `test`, and return it."""

        def look():
            assert self.processes[-1].poll() is None, f"the session ended before {what}:\n{self.output}"
            return [picture] if test(picture := self.grab()) else None

        return wait_for(look, what)[0]

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.env, check=True)

    def turn_page(self):
        page = self.see(is_text, "a page of text")
        time.sleep(0.1)
        self.xdotool("key", "space")
        self.see(lambda picture: not np.array_equal(picture, page), "the next screen")
        return page

    def close(self):
        for process in reversed(self.processes):
            process.terminate() if process is self.processes[0] else process.kill()
            process.wait()


class WineScreen(Screen):
    """The same, for programs that run in the Windows Python that `make test-windows` has built."""

    python = WINE / "python"

    def need_timed_keyboard(self):
        """Windows gives it to every user."""

    def close(self):
        subprocess.run([WINE / "stop"], timeout=60)  # Wine's desktop would stay bound to this screen
        super().close()


def is_colored(picture):
    return np.ptp(picture[::4, ::4], axis=2).max() > 100


def is_text(picture):
    """White letters on gray, over more than one line."""
    rows = np.flatnonzero((picture[:, :, 0] > 200).any(axis=1))
    return not is_colored(picture) and len(rows) > 0 and np.ptp(rows) > 40


def read_log(path):
    return pd.read_csv(path, dtype={"participant": str}), json.loads(path.with_suffix(".json").read_text("utf-8"))
