"""Answers by key press."""

from collections.abc import Iterator, Sequence

from ruleshift.experiments.devices import Choice
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.stimuli.scene import Scene


class KeyboardResponder:
    """`keys` names one key for each option."""

    def __init__(self, display: FrameDisplay, keys: Sequence[str]) -> None:
        self._display = display
        self._keys = keys

    def begin(self, part: str) -> None:
        pass

    def fixate(self, scene: Scene, seconds: float) -> None:
        self._display.show(scene, seconds)

    def choose(self, scene: Scene, limit_s: float) -> Choice | None:
        """The first press after the onset flip, timed from that flip."""
        stimulus = len(self._display.epochs)
        for presses in self._listen(scene, limit_s):
            for key, time_s in presses:
                rt_s = time_s - self._display.epochs[stimulus].onset_s
                if key in self._keys and 0 <= rt_s <= limit_s:
                    return Choice(self._keys.index(key), rt_s)
        return None

    def _listen(self, scene: Scene, limit_s: float) -> Iterator[list[Press]]:
        yield from self._display.frames(scene, limit_s)
        # A press during the last frame is heard only after the flip that ends it.
        yield from self._display.frames(Scene("time_up"), self._display.frame_s)
