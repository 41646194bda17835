"""What a running session is doing now, for the live page. It is no part of the session's data.

The session's frame loop renews the state when it changes, and at least once in `BEAT_S`. So a state that stops
changing belongs to a session that hangs or was killed. A session that ends in good order removes its state.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

BEAT_S = 1.0
_FILE_BYTES = 4096
_PHASE_OF_PAGE = {
    "instructions": "Instructions",
    "practice": "Before practice",
    "start": "Before the task",
    "next_task": "Before the next task",
    "rest": "Break",
    "question": "Typing a reply",
    "calibration_page": "Before calibration",
    "calibration": "Calibration",
    "pause": "Paused",
    "resume": "Resuming",
    "resumed": "Resuming",
}


class LiveState(NamedTuple):
    time_s: float
    """On the session's clock."""
    phase: str
    """Such as 'Instructions', 'Practice', 'Trials', 'Break', 'Paused' or 'Validation'."""
    prompt: str
    """What the session waits for, and which key to press. Empty if it waits for nobody."""
    alerts: list[str]
    """Each fault that lasts now, with what to do about it."""
    attempt: dict[str, Any]
    """The cells that were known when the latest attempt began, such as its `phase` and `trial`."""
    reward: dict[str, float]
    """This session's `delivered_ml`; `today_ml`, which is what counts towards `cap_ml`; and that cap. Or empty."""
    keys: dict[str, str]
    """The experimenter's keys that work in this session, by their names in rig.toml: {'pause': 'F2'}."""


def phase_of(epoch: str, practice: bool) -> str:
    """The name that the experimenter reads for the part of a session in which this epoch is shown."""
    return _PHASE_OF_PAGE.get(epoch, "Practice" if practice else "Trials")


def state_file(log: Path) -> Path:
    """The file of a log's state, in the study's .running folder."""
    study = log.absolute().parents[2]
    return study / ".running" / f"{log.stem}.json"


def read_state(log: Path) -> LiveState | None:
    """None if there is no state, or if it is being written at this moment."""
    try:
        return LiveState(**json.loads(state_file(log).read_bytes()))
    except (OSError, ValueError, TypeError, IndexError):
        return None


class StateWriter:
    """Writes from a thread, so that the disk never delays a flip. A state that cannot be written is left out."""

    def __init__(self, log: Path) -> None:
        self._path = state_file(log)
        self._states: SimpleQueue[LiveState | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def write(self, state: LiveState) -> None:
        self._states.put(state)

    def close(self) -> None:
        self._states.put(None)
        self._thread.join(BEAT_S)

    def _run(self) -> None:
        while (state := self._states.get()) is not None:
            if self._states.empty():  # otherwise a newer state is waiting
                with suppress(OSError):
                    self._overwrite(json.dumps(state._asdict(), default=str).encode())
        with suppress(OSError):
            self._path.unlink()

    def _overwrite(self, content: bytes) -> None:
        """Write in place, since Windows cannot replace a file that the page is reading.

        The content is padded with spaces and the file never shrinks, so it can still be written on a full disk.
        """
        self._path.parent.mkdir(exist_ok=True)
        self._path.touch()
        with self._path.open("r+b") as file:
            file.write(content.ljust(max(_FILE_BYTES, self._path.stat().st_size)))


def loss_alert(device: str, cause: str) -> str:
    """The sentence that tells the experimenter of a device's fault, in a running session and in its replay."""
    return f"The {device} is lost: {cause}."
