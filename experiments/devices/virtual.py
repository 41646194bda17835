"""A display with a virtual clock, for simulated agents."""

from collections.abc import Callable, Iterable

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.devices import Choice, Epoch
from ruleshift.stimuli.scene import Item, Scene


class VirtualRig:
    """Display and responder in one, for an agent. It never waits: each scene only moves its clock on.

    `hold_s` is added to each choice, for the time that a choice by gaze has to be held. `options` is the number of
    possible answers, where that is more than the items in the scene.
    """

    def __init__(self, agent: Agent, hold_s: float = 0, options: int = 0) -> None:
        self.epochs: list[Epoch] = []
        self._agent = agent
        self._options = options
        self._hold_s = hold_s
        self.now_s = 0.0

    def time_s(self) -> float:
        return self.now_s

    def move_clock(self, seconds: float) -> None:
        self.now_s += seconds

    def clear(self) -> None:
        pass

    def prepare(self, items: Iterable[Item]) -> None:
        pass

    def show(self, scene: Scene, seconds: float) -> None:
        self._agent.see(scene)
        self._spend(scene, seconds)

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        """An agent reads no instructions."""

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        """An agent types no reply."""

    def begin(self, part: str) -> None:
        self._agent.begin(part)

    def fixate(self, scene: Scene, seconds: float) -> None:
        self._spend(scene, seconds)

    def choose(self, scene: Scene, limit_s: float) -> Choice | None:
        """An agent's response times mean nothing: they are about a quarter of the limit."""
        rt_s = limit_s * self._agent.rng.beta(4, 12)
        option = self._agent.decide(scene)
        if option is None:
            self._spend(scene, limit_s)
            return None
        options = max(self._options, len(scene.items))
        if option not in range(options):
            raise RuleshiftError(
                f"The agent chose {option!r}; expected an option from 0 to {options - 1}, or None for no answer."
            )
        self._spend(scene, rt_s + self._hold_s)
        return Choice(option, rt_s)

    def _spend(self, scene: Scene, seconds: float) -> None:
        self.epochs.append(Epoch(scene.name, self.now_s))
        self.now_s += seconds
