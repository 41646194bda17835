"""Plays a session in child processes, kills each at a random moment, and resumes it in the next.

python killed_sessions.py FOLDER PROTOCOL KILLS SEED
"""

import os
import random
import signal
import sys
import time
import zlib
from pathlib import Path

from ruleshift.stimuli.scene import Picture

from support.stand_ins import StandIn, start

QUICK = {"fixation_s": 0.02, "decision_s": 0.05, "feedback_s": 0.02, "practice_trials": 3, "break_every": 40}
DESIGNS = {
    "wcst-human": QUICK | {"iti_s": 0.01, "trials": 500, "in_a_row": 2},
    "wpt": QUICK | {"answer_s": 0.01, "trials": 250, "schedules": ["mixed"]},
}


def player():
    """Its answers depend only on what it sees, and one in five is missed."""

    def on_flip(items):
        pictures = [item for item in items if isinstance(item, Picture)]
        if len(pictures) == 4:
            window.press(["up", "down", "left", "right", "x"][zlib.crc32(repr(pictures).encode()) % 5])
        elif not pictures:
            window.press("space")
            window.typed = "\r"

    window = StandIn(on_flip=on_flip)
    return window


def play(folder, protocol, begun=lambda: None):
    log = next(folder.glob("data/p/*.csv"), None)
    session, screens = start(folder, player(), protocol, resume=log, **DESIGNS[protocol])
    begun()
    session.play(screens)


def kill_and_resume(folder, protocol, kills, rng):
    """Returns the number of kills. Each comes while the session has rows to go, whatever the machine's speed."""
    for done in range(kills):
        read, write = os.pipe()
        if not (child := os.fork()):
            play(folder, protocol, lambda write=write: os.write(write, b"!"))
            os._exit(0)
        os.close(write)
        os.read(read, 1)
        os.close(read)
        log = next(folder.glob("data/p/*.csv"))
        size = log.stat().st_size + rng.choice([0, *range(1, 900, 100)])
        deadline = time.monotonic() + 2
        while log.stat().st_size < size and time.monotonic() < deadline:
            pass
        time.sleep(rng.random() / 2000)
        os.kill(child, signal.SIGKILL)
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            return done
        if rng.random() < 0.2:  # as a power cut can leave it
            with log.open("ab") as file:
                file.write(b"p,human,1,main,")
    play(folder, protocol)
    return kills


if __name__ == "__main__":
    folder, protocol, kills, seed = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    print(kill_and_resume(folder, protocol, kills, random.Random(seed)))
