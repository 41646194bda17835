"""The eye that every stand-in tracker watches. Where it looks depends only on `time.perf_counter()`."""

import threading
import time

PUPIL_MM = 3.5


def gaze_at(time_s):
    """Shares of the screen from its top left corner. In every 2 s it sweeps for 1.2 s, and is then shut: None."""
    phase_s = time_s % 2
    return (0.1 + 0.5 * phase_s, 0.25) if phase_s < 1.2 else None


def measure(rate_hz, report, stopped=None):
    """Call `report` with the time of each measurement, from a thread, until the event `stopped` is set."""
    stopped = stopped or threading.Event()

    def run():
        time_s = time.perf_counter()
        while not stopped.wait(max(0, time_s - time.perf_counter())):
            report(time_s)
            time_s += 1 / rate_hz

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
