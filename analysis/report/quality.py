"""What the sessions' own records say about the data."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ruleshift.core.wording import listing
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import Record, beside

_AS_IN_0_2 = "The "  # version 0.2.0 logged 'The pump has failed: cause', and not the fault's end


@dataclass
class _Fault:
    attempt: str
    is_over: bool = False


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
    if loose := [path.name for path, record in records.items() if _clock_may_jump(record)]:
        notes.append(f"Times after a break may be shifted, so align them from its `resumed` code: {listing(loose)}.")
    for remark, key in (
        ("Resumed after a break, and analysed as one session", "resumed"),
        ("Hold, window or reward were changed during the session, as its actions file shows", "adjusted"),
        ("Completed from a rescue folder, since the study could not be written for a time", "taken_back"),
        ("The disk did not take all the gaze samples, and the last are in a .rest file", "gaze_cut_short"),
    ):
        if names := [path.name for path, record in records.items() if record.get(key)]:
            notes.append(f"{remark}: {listing(names)}.")
    return notes + _fault_notes(records) + _reward_notes(records)


def _clock_may_jump(record: Record) -> bool:
    """Whether it was resumed after a reboot, on another computer, or by version 0.2.0. An archive does not say."""
    breaks = record.get("resumed")
    return isinstance(breaks, list) and any(resume.get("clock_by") != "counter" for resume in breaks)


def _fault_notes(records: Mapping[Path, Record]) -> list[str]:
    """From the actions files, which are complete even after a kill."""
    sessions: defaultdict[str, list[str]] = defaultdict(list)
    for log in records:
        for device, faults in _faults(beside(log, "actions")).items():
            times = f"{len(faults)} times, first" if len(faults) > 1 else "once,"
            ending = "" if faults[-1].is_over else ", and not back at the end"
            sessions[device].append(f"{log.name} ({times} at attempt {faults[0].attempt}{ending})")
    return [
        f"The {device} was lost in {listing(names)}. The actions files have the times and causes."
        for device, names in sessions.items()
    ]


def _faults(actions: Path) -> dict[str, list[_Fault]]:
    """Each device's faults in one session. The reward's many rows are not parsed where there is none."""
    found: defaultdict[str, list[_Fault]] = defaultdict(list)
    if not actions.is_file() or not re.search(rb"fault|tracker_lost", actions.read_bytes()):
        return found
    for row in read_rows(actions):
        action, value = row["action"], row["value"]
        if action in ("fault", "tracker_lost"):
            found[_device(action, value)].append(_Fault(row["attempt"], is_over=value.startswith(_AS_IN_0_2)))
        elif action == "resumed":  # a fault that lasts is logged again
            for faults in found.values():
                faults[-1].is_over = True
        elif action in ("fault_over", "tracker_back") and (device := value or "tracker") in found:
            found[device][-1].is_over = True
    return found


def _device(action: str, value: str) -> str:
    """A fault's value is 'device: cause'."""
    if action == "tracker_lost":
        return "tracker"
    return value.partition(":")[0].removeprefix(_AS_IN_0_2).removesuffix(" has failed")


def _reward_notes(records: Mapping[Path, Record]) -> list[str]:
    short = []
    for log, record in records.items():
        missing_ml = round(record.get("reward_commanded_ml", 0) - record.get("reward_ml", 0), 3)
        if missing_ml > 0:
            short.append(f"{log.name} ({missing_ml:g} ml)")
    if not short:
        return []
    return [f"Some reward was commanded but not delivered, or not confirmed, in {listing(short)}."]
