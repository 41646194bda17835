"""A display with a virtual clock, and the simulated agents that sit at it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from ruleshift.experiments.devices import Choice, Epoch
from ruleshift.stimuli.scene import Item, Picture, Scene

Kind = TypeVar("Kind")


def figures(scene: Scene, kind: type[Kind]) -> list[Kind]:
    """The scene's figures of one kind, in order."""
    return [item.figure for item in scene.items if isinstance(item, Picture) and isinstance(item.figure, kind)]


class Agent:
    """A simulated participant. Like a real one, it knows only what it is shown."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def begin(self, part: str) -> None:
        """A run of trials starts: 'practice', 'main', or a weather task's name."""

    def decide(self, scene: Scene) -> int:
        """The index of the card, or of the weather, that it chooses."""
        raise NotImplementedError

    def see(self, scene: Scene) -> None:
        """Look at any other scene. Feedback is named 'correct' or 'incorrect'."""


class VirtualRig:
    """Display and responder in one, for an agent. Time passes only on paper."""

    def __init__(self, agent: Agent, hold_s: float = 0) -> None:
        self.epochs: list[Epoch] = []
        self._agent = agent
        self._hold_s = hold_s
        self._now_s = 0.0

    def prepare(self, items: Iterable[Item]) -> None:
        pass

    def show(self, scene: Scene, seconds: float) -> None:
        self._agent.see(scene)
        self._pass(scene, seconds)

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        pass

    def ask(self, scene: Scene, keep: Callable[[str], None]) -> None:
        pass

    def begin(self, part: str) -> None:
        self._agent.begin(part)

    def fixate(self, scene: Scene, seconds: float) -> None:
        self._pass(scene, seconds)

    def choose(self, scene: Scene, limit_s: float) -> Choice:
        """Agents never miss. Their response times mean nothing: about a quarter of the limit."""
        rt_s = limit_s * self._agent.rng.beta(4, 12)
        self._pass(scene, rt_s + self._hold_s)
        return Choice(self._agent.decide(scene), rt_s)

    def _pass(self, scene: Scene, seconds: float) -> None:
        self.epochs.append(Epoch(scene.name, self._now_s))
        self._now_s += seconds
