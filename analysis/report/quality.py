"""What the sessions' own records say about the data."""

from collections.abc import Mapping
from pathlib import Path

from ruleshift.participants.ids import listing
from ruleshift.participants.records import Record


def quality_notes(records: Mapping[Path, Record]) -> list[str]:
    notes = []
    timings = {path.name: record["timing"] for path, record in records.items() if record}
    if simulated := sum(timing["timed_by"] == "simulation" for timing in timings.values()):
        notes.append(f"{simulated} of the {len(records)} files are simulated sessions. They form groups of their own.")
    if by_clock := [name for name, timing in timings.items() if timing["timed_by"] == "clock"]:
        notes.append(f"Timed by the clock, not by the screen's frames, so times are not reliable: {listing(by_clock)}.")
    late = {name: timing.get("dropped_frames") for name, timing in timings.items() if timing["timed_by"] == "frames"}
    if dropped := [f"{name} ({frames})" for name, frames in late.items() if frames]:
        notes.append(f"Frames were dropped in {listing(dropped)}.")
    for remark, key in (
        ("Resumed after a break, and analysed as one session", "resumed"),
        ("Hold, window or reward were changed during the session, as its actions file shows", "adjusted"),
        ("Completed from a rescue folder, since the study could not be written for a time", "taken_back"),
        ("The disk did not take all the gaze samples, and the last are in a .rest file", "gaze_cut_short"),
    ):
        if names := [path.name for path, record in records.items() if record.get(key)]:
            notes.append(f"{remark}: {listing(names)}.")
    return notes
