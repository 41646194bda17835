"""Epochs as whole frames of a real screen, with the experimenter's keys heard on every one."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple, Protocol

from ruleshift.experiments.devices import Epoch, Stopped
from ruleshift.stimuli.scene import Item, Scene, Text

PAGE_LIMIT_S = 3600.0  # a page that nobody leaves ends the session
_REPLY_SHOWN = 500  # characters; a longer reply scrolls


class Press(NamedTuple):
    key: str
    time_s: float


class Surface(Protocol):
    """What this module needs of `stimuli.window.Window`."""

    def prepare(self, items: Iterable[Item]) -> list[Item]: ...
    def forget(self, item: Item) -> None: ...
    def flip(self, items: Iterable[Item]) -> float: ...
    def take_typed(self) -> str: ...


class FrameDisplay:
    """Runs a window at `refresh_hz`. Times count from the first flip, at which it is made.

    `presses` returns each new key press once, timed on the clock of the window's flips. If the screen does
    not keep `refresh_hz` itself, `by_clock` makes each flip wait for its turn.
    """

    def __init__(
        self,
        window: Surface,
        presses: Callable[[], list[Press]],
        refresh_hz: float,
        *,
        by_clock: bool = False,
        misfit: Callable[[list[Item]], None] = lambda items: None,
    ) -> None:
        self.epochs: list[Epoch] = []
        self.frame_s = 1 / refresh_hz
        self.stop_reason: str | None = None
        """Set this, from a signal handler for instance, to stop the session at the next frame."""
        self.window, self._presses, self._by_clock, self._misfit = window, presses, by_clock, misfit
        self._zero_s = window.flip(())
        self._flip_s: float | None = None
        self._turn = 0.0

    def prepare(self, items: Iterable[Item]) -> None:
        if too_large := self.window.prepare(items):
            self._misfit(too_large)
        self._flip_s = None

    def frames(self, scene: Scene, seconds: float) -> Iterator[list[Press]]:
        """Flip `scene` for the nearest whole number of frames, and yield the presses heard after each flip.

        A dropped frame counts as shown, so the epoch keeps its length.
        """
        count = max(1, round(seconds / self.frame_s))
        now_s, dropped = self._flip(scene.items)
        self.epochs.append(epoch := Epoch(scene.name, now_s, dropped))
        yield self._listen()
        while round((now_s - epoch.onset_s) / self.frame_s) + 1 < count:
            now_s, dropped = self._flip(scene.items)
            epoch.dropped_frames += dropped
            yield self._listen()

    def show(self, scene: Scene, seconds: float) -> None:
        for _ in self.frames(scene, seconds):
            pass

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        if not scene.items:
            return
        for presses in self.frames(scene, limit_s or PAGE_LIMIT_S):
            self._flip_s = None  # frames do not matter here
            if any(key == "space" and time_s >= self.epochs[-1].onset_s for key, time_s in presses):
                return
        if limit_s is None:
            raise Stopped("unattended")

    def ask(self, scene: Scene, keep: Callable[[str], None]) -> None:
        if not scene.items:
            return
        reply, shown = "", None
        try:
            for _ in self.frames(scene, self.frame_s):
                self.window.take_typed()
            while self._flip_s is None or self._flip_s < self.epochs[-1].onset_s + PAGE_LIMIT_S:
                line = Text(f"{reply[-_REPLY_SHOWN:]}|", scene.items[0].size_deg, -2 * scene.items[0].size_deg)
                if line != shown:
                    self.window.prepare([line])
                    if shown:
                        self.window.forget(shown)
                    shown = line
                self._flip((*scene.items, line))
                self._listen()
                typed, enter, _ = self.window.take_typed().replace("\n", "\r").partition("\r")
                for char in typed:
                    reply = reply[:-1] if char == "\b" else reply + char
                if enter:
                    return
            raise Stopped("unattended")
        finally:
            keep(reply)
            self._flip_s = None

    def _flip(self, items: Iterable[Item]) -> tuple[float, int]:
        """Return the flip's time, and how many refreshes went by unused before it."""
        if self.stop_reason:
            raise Stopped(self.stop_reason)
        if self._by_clock:
            self._turn = max(self._turn + self.frame_s, time.perf_counter())
            time.sleep(max(0, self._turn - time.perf_counter()))
        before_s, self._flip_s = self._flip_s, self.window.flip(items) - self._zero_s
        dropped = 0 if before_s is None else max(0, round((self._flip_s - before_s) / self.frame_s) - 1)
        return self._flip_s, dropped

    def _listen(self) -> list[Press]:
        """Escape stops the session at the next flip, so an answer given just before it is still logged."""
        heard = self._presses()
        presses = list(takewhile(lambda press: press.key != "escape", heard))
        if len(presses) < len(heard):
            self.stop_reason = "escape"
        return [Press(key, time_s - self._zero_s) for key, time_s in presses]
