"""PsychoPy's clock, without the steps that it takes on Linux."""

import sys
import time
from collections.abc import Callable

_SMALLEST_STEP_S = 0.002
_LONGEST_READING_S = 0.0001  # a reading of both clocks that takes longer was interrupted, and is not used


class SteadyClock:
    """On Linux, PsychoPy's clock is the time of day, which jumps when that is corrected, as by a time server.

    An epoch would then be too long or too short, and the log would not show it. So each jump is measured against the
    time since the boot, and taken out. Elsewhere PsychoPy's clock is a counter, and passes unchanged.
    """

    def __init__(self, read: Callable[[], float]) -> None:
        self._read = read
        self._lead_s: float | None = None  # how far PsychoPy's clock was last ahead of the time since the boot
        self._stepped_s = 0.0  # the sum of its jumps

    def now(self) -> float:
        return self.correct(self._read())

    def correct(self, time_s: float) -> float:
        """Take the jumps out of a time that PsychoPy has just given."""
        if sys.platform == "linux":
            before_s = time.clock_gettime(time.CLOCK_BOOTTIME)
            lead_s = self._read() - before_s
            if time.clock_gettime(time.CLOCK_BOOTTIME) - before_s < _LONGEST_READING_S:
                if self._lead_s is not None and abs(lead_s - self._lead_s) > _SMALLEST_STEP_S:
                    self._stepped_s += lead_s - self._lead_s
                self._lead_s = lead_s
        return time_s - self._stepped_s
