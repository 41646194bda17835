"""Which devices failed in which sessions. This is read from the actions files, which are complete even after a kill."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ruleshift.core.wording import listing
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import beside
from ruleshift.participants.storage.spreadsheets import decode

_BEGINNINGS = ("fault", "tracker_lost")
_ENDINGS = ("fault_over", "tracker_back")
# A fault's value is 'device: cause'. Version 0.2.0 stored 'The device has failed: cause', and never the fault's end.
_OLD_PREFIX = "The "
_OLD_SUFFIX = " has failed"


@dataclass
class _Fault:
    attempt: str
    is_over: bool = False


def fault_notes(logs: Iterable[Path]) -> list[str]:
    """A sentence for each device that failed in any of these sessions."""
    sessions_by_device: defaultdict[str, list[str]] = defaultdict(list)
    for log in logs:
        for device, faults in _faults_by_device(beside(log, "actions")).items():
            times = f"{len(faults)} times, first" if len(faults) > 1 else "once,"
            ending = "" if faults[-1].is_over else ", and not back at the end"
            sessions_by_device[device].append(f"{log.name} ({times} at attempt {faults[0].attempt}{ending})")
    return [
        f"The {device} was lost in {listing(sessions)}. The actions files have the times and causes."
        for device, sessions in sessions_by_device.items()
    ]


def _faults_by_device(actions: Path) -> dict[str, list[_Fault]]:
    found: dict[str, list[_Fault]] = {}
    if not _mentions_a_fault(actions):
        return found
    for row in read_rows(actions):
        action = row["action"]
        value = row["value"]
        if action in _BEGINNINGS:
            fault = _Fault(row["attempt"], is_over=value.startswith(_OLD_PREFIX))
            found.setdefault(_failed_device(action, value), []).append(fault)
        elif action in _ENDINGS:
            device = value or "tracker"
            if device in found:
                found[device][-1].is_over = True
        elif action == "resumed":
            # A fault that outlasts the break is logged again.
            for faults in found.values():
                faults[-1].is_over = True
    return found


def _mentions_a_fault(actions: Path) -> bool:
    """A session with a pump has thousands of rows, and searching the text is far quicker than parsing them."""
    text = decode(actions.read_bytes()) if actions.is_file() else ""
    return any(action in text for action in _BEGINNINGS)


def _failed_device(action: str, value: str) -> str:
    if action == "tracker_lost":
        return "tracker"
    device, _, _ = value.partition(":")
    return device.removeprefix(_OLD_PREFIX).removesuffix(_OLD_SUFFIX)
