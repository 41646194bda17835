"""Devices that accompany the trial loop without being part of it: gaze, reward, event codes, the controls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.sessions.reading_back import Row


class Fault(NamedTuple):
    """Something that is wrong with a device now."""

    device: str
    cause: str
    advice: str
    """What to do. `{pause}` and the like stand for the experimenter's keys."""
    pauses: bool = False
    """Whether the session pauses when the fault begins."""
    holds: bool = False
    """Whether no attempt can begin while it lasts."""
    closes_valve: bool = True


class Journal(Protocol):
    """What an instrument may use of the session."""

    log: SessionLog
    attempts: int
    known: dict[str, Any]
    """The cells with which the latest attempt began."""
    say: Callable[[str], None]
    """Tells the experimenter."""
    earlier_rows: list[Row]
    earlier_actions: list[Row]
    """These two are empty unless the session is resumed."""

    def act(self, action: str, value: object = None, say: str = "", *, sync: bool = False) -> None:
        """Log an action, and tell the experimenter."""


class Instrument:
    """The session calls these in the order of the rig's instruments. To hear flips or keys, ask the display."""

    columns: Sequence[str] = ()
    """The columns that it adds to the log."""
    journal: Journal

    def start(self) -> None:
        """The log is open, and `journal` is set."""

    def get_ready(self) -> None:
        """The participant is about to see something for the first time."""

    def before_attempt(self) -> None:
        """An attempt is about to begin. This may wait, or raise `Stopped`."""

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        """Its part of the row that is about to be written."""
        return {}

    def after_last_attempt(self) -> None:
        """The script has run its course. This may wait."""

    def fault(self) -> Fault | None:
        """What is broken now. It is asked after every flip, so it must be quick."""
        return None

    def repair(self) -> None:
        """The experimenter has seen the fault, and wants to go on."""

    def finish(self) -> None:
        """The log is about to close, however the session ended."""
