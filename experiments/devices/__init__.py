"""What a trial loop is given: a display that keeps the time, and a device that answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ruleshift.stimuli.scene import Item, Scene


class Stopped(Exception):
    """The session was told to end early. The message is the reason, as the record gives it."""


@dataclass
class Epoch:
    name: str
    onset_s: float
    dropped_frames: int = 0


class Choice(NamedTuple):
    option: int
    rt_s: float


class Display(Protocol):
    epochs: list[Epoch]
    """What has been shown, with onsets on the session's clock. The session takes them as it logs them."""
    now_s: float

    def time_s(self) -> float:
        """The session's clock at this moment, which may lie between flips."""

    def move_clock(self, seconds: float) -> None:
        """Put the session's clock forward."""

    def clear(self) -> None:
        """End the last scene with the blank epoch `end`, even if the session has been told to stop."""

    def prepare(self, items: Iterable[Item]) -> object:
        """Build what will be shown. Nothing else can be."""

    def show(self, scene: Scene, seconds: float) -> None:
        """Show a scene for a fixed time."""

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        """Show a scene until the space bar is pressed, or for `limit_s`. An empty scene is skipped."""

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        """Take a typed reply, which starts as `reply`. It goes to `keep` after each key, and at the end."""


class Responder(Protocol):
    """A keyboard, an eye tracker or a simulated agent."""

    def begin(self, part: str) -> None:
        """A run of trials starts: 'practice', 'main', or a weather task's name."""

    def fixate(self, scene: Scene, seconds: float) -> str | None:
        """Show the cross. Return the outcome that aborts the attempt, or None if it goes on."""

    def choose(self, scene: Scene, limit_s: float) -> Choice | str | None:
        """Show the options until one is chosen, or the time is up. Text is an outcome that aborts the attempt."""
