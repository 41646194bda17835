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
    """What the record of a new session says about its clock."""
    zero = _find_zero(display)
    moment = datetime.fromtimestamp(zero.calendar_s).astimezone()
    return {"clock_zero": moment.isoformat(timespec="microseconds"), "clock": _for_the_record(zero)}


def continue_clock(display: Display, record: Record, latest_logged_s: float) -> None:
    """Set the display's clock to what it would read had the session never stopped, and record by what means."""
    lag_s, means = _lag_behind(record, _find_zero(display))
    if display.time_s() + lag_s <= latest_logged_s:  # the calendar was set back, and times must not repeat
        lag_s = latest_logged_s + 1 - display.time_s()
        means = "log"
    display.move_clock(lag_s)
    record["clock"] = _for_the_record(_find_zero(display))
    record["resumed"][-1]["clock_by"] = means


def _lag_behind(record: Record, zero: Zero) -> tuple[float, str]:
    """How much later the new display's clock started than the recorded session's, and which clock says so."""
    earlier = record.get("clock", {})
    by_calendar_s = zero.calendar_s - earlier.get("calendar_s", clock_zero(record).timestamp())
    if earlier.get("computer") == platform.node():
        by_counter_s = zero.counter_s - earlier["counter_s"]
        if abs(by_counter_s - by_calendar_s) < _AGREEMENT_S:
            return by_counter_s, "counter"
    return by_calendar_s, "calendar"


def _for_the_record(zero: Zero) -> dict[str, Any]:
    return {"computer": platform.node(), **zero._asdict()}


def _find_zero(display: Display) -> Zero:
    """Take the quickest of several readings, since the process can be interrupted during one."""
    readings = []
    for _ in range(_READINGS):
        counter_s = time.perf_counter()
        calendar_s = time.time()
        session_s = display.time_s()
        took_s = time.perf_counter() - counter_s
        readings.append((took_s, Zero(counter_s - session_s, calendar_s - session_s)))
    _, zero = min(readings)
    return zero
