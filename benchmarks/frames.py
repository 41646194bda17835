"""The trial loop's own work in a frame, and its memory, with gaze at 1,000 Hz. Drawing is not included.

python benchmarks/frames.py
"""

import gc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import paced
import psutil
from common import report

TRIALS = 5000
# Five frames or so a trial, so that a row is written 70 times as often as under the paper's timing.
HURRIED = {"fixation_s": 0.005, "hold_s": 0.005, "feedback_s": 0.005, "timeout_s": 0.005, "iti_s": 0.005}


def frame_work(scratch):
    record, work = paced.play(paced.make_study(scratch / "paper", trials=30))
    share = np.quantile(work, [0.5, 0.99, 1]) * paced.HZ
    report(
        f"work in a frame, over {len(work):,} frames of {record['trials']} trials at the paper's timing",
        f"{share[1]:.1%} of a 120 Hz frame at the 99th percentile (target 25%); median {share[0]:.1%}, most "
        f"{share[2]:.0%}",
        share[1] < 0.25,
    )


def memory(scratch):
    megabytes = []
    process = psutil.Process()

    def measure(window):
        del window.work[1:]
        megabytes.append(process.memory_info().rss / 1e6)

    record, _ = paced.play(paced.make_study(scratch / "long", trials=TRIALS, **HURRIED), measure)
    early = megabytes[TRIALS // 10]
    late = megabytes[-1]
    report(
        f"memory at trial {record['trials']:,}",
        f"{late / early:.3f}x that at trial {TRIALS // 10} (target 1.05x); {early:.0f} MB to {late:.0f} MB",
        late / early < 1.05,
    )


if __name__ == "__main__":
    gc.freeze()  # as the real rig does
    with TemporaryDirectory(dir=".") as folder:  # on the disk, which the temporary folder may not be
        frame_work(Path(folder))
        memory(Path(folder))
