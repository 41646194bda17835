"""Whether this user may have the real-time priority that timed keys need. Asking does not import PsychoPy."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

NO_PRIORITY = (
    "Keys are timed only to the frame, since this user may not use real-time priority. As root, add the line "
    "`USER - rtprio 50` to /etc/security/limits.conf, with the user's name for USER, and log in again."
)


def can_time_keys() -> bool:
    """Whether psychtoolbox's key thread would get the priority that it asks for.

    Where Linux refuses, that thread prints through Python without holding its lock, which can crash the process.
    """
    if sys.platform != "linux":
        return True
    with ThreadPoolExecutor(1) as thread:
        attempt = thread.submit(os.sched_setscheduler, 0, os.SCHED_FIFO, os.sched_param(1))
        return attempt.exception() is None
