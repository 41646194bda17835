"""Tying a session's clock to the computer's, so that one clock runs on through a kill and a resume.

The computer's counter is steady, but starts anew at each boot and may stand still in sleep. Its calendar survives
both, but is corrected from time to time. So the counter is used wherever the calendar roughly agrees with it.
"""

import platform
import time
from datetime import datetime
from typing import Any, NamedTuple

from ruleshift.experiments.devices import Display
from ruleshift.participants.sessions.records import Record, clock_zero

_AGREEMENT_S = 10.0
_READINGS = 5


class Zero(NamedTuple):
    """What the computer's two clocks read when the session's read 0."""

    counter_s: float
    calendar_s: float


def describe_clock(display: Display) -> dict[str, Any]:
    """For the record of a new session."""
    zero = _find_zero(display)
    moment = datetime.fromtimestamp(zero.calendar_s).astimezone()
    return {"clock_zero": moment.isoformat(timespec="microseconds"), "clock": _anchor(zero)}


def continue_clock(display: Display, record: Record, latest_logged_s: float) -> None:
    """Set the display's clock to what it would read had the session never stopped, and record by what means."""
    zero, earlier = _find_zero(display), record.get("clock", {})
    lag_s, means = zero.calendar_s - earlier.get("calendar_s", clock_zero(record).timestamp()), "calendar"
    if earlier.get("computer") == platform.node():
        counted_s = zero.counter_s - earlier["counter_s"]
        if abs(counted_s - lag_s) < _AGREEMENT_S:
            lag_s, means = counted_s, "counter"
    if display.time_s() + lag_s <= latest_logged_s:  # the calendar was set back, and times must not repeat
        lag_s, means = latest_logged_s + 1 - display.time_s(), "log"
    display.move_clock(lag_s)
    record["clock"] = _anchor(_find_zero(display))
    record["resumed"][-1]["clock_by"] = means


def _anchor(zero: Zero) -> dict[str, Any]:
    return {"computer": platform.node(), **zero._asdict()}


def _find_zero(display: Display) -> Zero:
    """From the quickest of several readings, since the process can be interrupted during one."""
    readings = []
    for _ in range(_READINGS):
        counter_s, calendar_s, session_s = time.perf_counter(), time.time(), display.time_s()
        readings.append((time.perf_counter() - counter_s, Zero(counter_s - session_s, calendar_s - session_s)))
    return min(readings)[1]
