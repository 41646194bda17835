"""Epochs as whole frames of a real screen, with the experimenter's keys heard on every one."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, Protocol

from ruleshift.experiments.devices import Epoch, Stopped
from ruleshift.participants.sessions.epochs import END_EPOCH
from ruleshift.stimuli.scene import Item, Patch, Scene, Text

PAGE_LIMIT_S = 3600.0  # a page that nobody leaves ends the session
_SHORTEST_EPOCH_S = 0.008  # so that a recorder at 250 Hz gets two samples of its event code
_REPLY_SHOWN = 500  # characters; a longer reply scrolls


class Press(NamedTuple):
    key: str
    time_s: float


class Surface(Protocol):
    """What this module needs of `stimuli.window.Window`."""

    @property
    def focused(self) -> bool: ...
    def prepare(self, items: Iterable[Item]) -> list[Item]: ...
    def forget(self, item: Item) -> None: ...
    def flip(self, items: Iterable[Item]) -> float: ...
    def take_typed(self) -> str: ...
    def clock(self) -> float: ...


class FrameDisplay:
    """Runs a window at `refresh_hz`. Times count from the first flip, at which it is made.

    `presses` returns each new key press once, timed on the clock of the window's flips. If the screen does
    not keep `refresh_hz` itself, `by_clock` makes each flip wait for its turn. The photodiode's `patches` take
    turns, one an epoch.
    """

    def __init__(
        self,
        window: Surface,
        presses: Callable[[], list[Press]],
        refresh_hz: float,
        *,
        by_clock: bool = False,
        patches: Sequence[Item] = (),
    ) -> None:
        self.epochs: list[Epoch] = []
        self.frame_s = 1 / refresh_hz
        self.fewest_frames = math.ceil(_SHORTEST_EPOCH_S * refresh_hz)
        """The fewest frames for which an epoch, and its event code, lasts."""
        self.stop_reason: str | None = None
        """Set this, from a signal handler for instance, to stop the session at the next frame."""
        self.on_flip: list[Callable[[Epoch | None], None]] = []
        """Called straight after each flip, with the epoch if the flip opens one."""
        self.on_key: list[Callable[[str], None]] = []
        """Called for each key press, except while a reply is typed."""
        self.now_s = 0.0
        """The time of the latest flip."""
        self.waits_for: Literal["space", "reply"] | None = None
        """What ends the present scene, while it is a page or a question."""
        self.window = window
        self._presses = presses
        self._by_clock = by_clock
        self._patches = list(patches)
        self._zero_s = window.flip(())
        self._counts_dropped_frames = False
        self._scene = Scene("")
        self._frames_shown = self.fewest_frames
        self._flip_due_s = 0.0  # used only if flips are timed by the clock
        self._window_lead_s: float | None = None

    def prepare(self, items: Iterable[Item]) -> list[Item]:
        """Build the items, and return those that do not fit on the screen."""
        self.relax()
        return self.window.prepare([*items, *self._patches])

    def relax(self) -> None:
        """Do not count the frames that go by before the next flip as dropped."""
        self._counts_dropped_frames = False

    def time_s(self) -> float:
        return self.window.clock() - self._zero_s

    def move_clock(self, seconds: float) -> None:
        self._zero_s -= seconds
        self.now_s = self.time_s()
        self.relax()

    def clear(self) -> None:
        self.relax()
        self._open(Scene(END_EPOCH))
        for _ in range(self.fewest_frames):  # until its event code is over
            self._flip(())

    def lead_s(self) -> float:
        """The session's clock minus `time.perf_counter()`, which all processes share. The two can drift apart."""
        before = time.perf_counter()
        now = self.window.clock()
        after = time.perf_counter()
        if self._window_lead_s is None or after - before < 1e-4:  # otherwise this process was interrupted
            self._window_lead_s = now - (before + after) / 2
        return self._window_lead_s - self._zero_s

    def frames(self, scene: Scene, seconds: float) -> Iterator[list[Press]]:
        """Flip `scene` for the nearest whole number of frames, and yield the presses heard after each flip.

        A dropped frame counts as shown, so the epoch keeps its length.
        """
        count = max(1, round(seconds / self.frame_s))
        self._stop_if_told()
        self._open(scene)
        onset_s = self.now_s
        yield self._listen()
        while round((self.now_s - onset_s) / self.frame_s) + 1 < count:
            self._stop_if_told()
            self._flip(scene.items)
            yield self._listen()

    def show(self, scene: Scene, seconds: float) -> None:
        for _ in self.frames(scene, seconds):
            pass

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        if not scene.items:
            return
        self.waits_for = "space"
        try:
            for presses in self.frames(scene, limit_s or PAGE_LIMIT_S):
                self.relax()
                if any(key == "space" and time_s >= self.epochs[-1].onset_s for key, time_s in presses):
                    return
        finally:
            self.waits_for = None
        if limit_s is None:
            raise Stopped("unattended")

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        if not scene.items:
            return
        size_deg = next(item.size_deg for item in scene.items if not isinstance(item, Patch))
        line = None
        self.waits_for = "reply"
        try:
            for _ in self.frames(scene, self.frame_s):
                self.window.take_typed()  # what was typed before the question is no part of the reply
            while self.now_s < self.epochs[-1].onset_s + PAGE_LIMIT_S:
                line = self._replace(line, Text(f"{reply[-_REPLY_SHOWN:]}|", size_deg, -2 * size_deg))
                self.relax()
                self._stop_if_told()
                self._flip((*scene.items, line))
                self._listen(typing=True)
                typed, enter, _ = self.window.take_typed().replace("\n", "\r").partition("\r")
                for char in typed:
                    reply = reply[:-1] if char == "\b" else reply + char
                if typed:
                    keep(reply)
                if enter:
                    return
            raise Stopped("unattended")
        finally:
            self.waits_for = None
            keep(reply)
            self.relax()

    def _replace(self, old: Text | None, new: Text) -> Text:
        """Have the window build a new line of text, and free the old one."""
        if new != old:
            self.window.prepare([new])
            if old:
                self.window.forget(old)
        return new

    def _stop_if_told(self) -> None:
        if self.stop_reason:
            raise Stopped(self.stop_reason)

    def _open(self, scene: Scene) -> None:
        while self._frames_shown < self.fewest_frames:  # the scene before has not had its shortest time yet
            self._flip(self._scene.items)
        self._scene = scene
        self._frames_shown = 0
        self._patches.reverse()
        self._flip(scene.items, opens=scene.name)

    def _flip(self, items: Iterable[Item], opens: str | None = None) -> None:
        """Show one frame. If it is an epoch's first, `opens` is that epoch's name."""
        self._frames_shown += 1
        if self._by_clock:
            self._flip_due_s = max(self._flip_due_s + self.frame_s, time.perf_counter())
            time.sleep(max(0, self._flip_due_s - time.perf_counter()))
        before_s = self.now_s
        self.now_s = self.window.flip((*items, *self._patches[:1])) - self._zero_s
        new_epoch = None
        if opens is not None:
            new_epoch = Epoch(opens, self.now_s)
            self.epochs.append(new_epoch)
        if self._counts_dropped_frames and self.epochs:
            self.epochs[-1].dropped_frames += max(0, round((self.now_s - before_s) / self.frame_s) - 1)
        self._counts_dropped_frames = True
        for listener in self.on_flip:
            listener(new_epoch)

    def _listen(self, typing: bool = False) -> list[Press]:
        """Escape stops the session at the next flip, so an answer given just before it is still logged."""
        heard = self._presses()
        presses = list(takewhile(lambda press: press.key != "escape", heard))
        if len(presses) < len(heard):
            self.stop_reason = "escape"
        if not typing:
            for press in presses:
                for listener in self.on_key:
                    listener(press.key)
        return [Press(key, time_s - self._zero_s) for key, time_s in presses]
