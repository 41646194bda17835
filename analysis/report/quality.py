"""What the sessions' own records say about the data."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ruleshift.analysis.report.faults import fault_notes
from ruleshift.core.wording import listing
from ruleshift.participants.sessions.records import Record

# By the key that is set in the record of such a session.
_REMARKS = {
    "resumed": "Resumed after a break, and analysed as one session",
    "adjusted": "Hold, window or reward were changed during the session, as its actions file shows",
    "taken_back": "Completed from a rescue folder, since the study could not be written for a time",
    "gaze_cut_short": "The disk did not take all the gaze samples, and the last are in a .rest file",
}


def quality_notes(records: Mapping[Path, Record]) -> list[str]:
    """Sentences on the sessions' timing, breaks, faults and rewards. `records` has each log's record."""
    return [*_timing_notes(records), *_event_notes(records), *fault_notes(records), *_reward_notes(records)]


def _timing_notes(records: Mapping[Path, Record]) -> Iterator[str]:
    simulated = []
    by_clock = []
    with_dropped_frames = []
    for log, record in records.items():
        timing = record["timing"] if record else {}
        timed_by = timing.get("timed_by")
        if timed_by == "simulation":
            simulated.append(log.name)
        elif timed_by == "clock":
            by_clock.append(log.name)
        elif timed_by == "frames" and timing.get("dropped_frames"):
            with_dropped_frames.append(f"{log.name} ({timing['dropped_frames']})")
    may_jump = [log.name for log, record in records.items() if _clock_may_jump(record)]

    if simulated:
        yield f"{len(simulated)} of the {len(records)} files are simulated sessions. They form groups of their own."
    if by_clock:
        yield f"Timed by the clock, not by the screen's frames, so times are not reliable: {listing(by_clock)}."
    if with_dropped_frames:
        yield f"Frames were dropped in {listing(with_dropped_frames)}."
    if may_jump:
        yield f"Times after a break may be shifted, so align them from its `resumed` code: {listing(may_jump)}."


def _clock_may_jump(record: Record) -> bool:
    """Whether it was resumed after a reboot, on another computer, or by version 0.2.0. An archive does not say."""
    breaks = record.get("resumed")
    return isinstance(breaks, list) and any(resume.get("clock_by") != "counter" for resume in breaks)


def _event_notes(records: Mapping[Path, Record]) -> Iterator[str]:
    for key, remark in _REMARKS.items():
        names = [log.name for log, record in records.items() if record.get(key)]
        if names:
            yield f"{remark}: {listing(names)}."


def _reward_notes(records: Mapping[Path, Record]) -> Iterator[str]:
    short = []
    for log, record in records.items():
        missing_ml = round(record.get("reward_commanded_ml", 0) - record.get("reward_ml", 0), 3)
        if missing_ml > 0:
            short.append(f"{log.name} ({missing_ml:g} ml)")
    if short:
        yield f"Some reward was commanded but not delivered, or not confirmed, in {listing(short)}."
