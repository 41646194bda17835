"""Simulated players of the weather task, and their table."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent, Range, figures
from ruleshift.experiments.agent_table import AgentSpec, AgentTable
from ruleshift.experiments.wpt.rules import PATTERNS, STRATEGIES, pattern, units
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.stimuli.scene import Scene
from ruleshift.stimuli.shapes import Cue, Weather

UnitsOf = Callable[[str], npt.ArrayLike]
"""From a complexity to the weights that each pattern uses, as whole numbers of shape (25,) or (25, active).

A negative number fills the row of a pattern that uses fewer weights than another.
"""


class RandomWeather(Agent):
    """Answers by the toss of a coin."""

    declares = False

    def decide(self, scene: Scene) -> int:
        return int(self.rng.integers(2))


class Learner(Agent):
    """Plays a DLR model (Menghi & Penny, Eq. 1-3) at `rate` = α λ. It guesses in practice.

    `declares` says whether it would state the rule when asked.
    """

    parameters: ClassVar = {"rate": Range(0, 100, usual=(0.05, 3))}
    tasks = ("wpt",)

    def __init__(self, rng: np.random.Generator, units_of: UnitsOf, rate: float, declares: bool = False) -> None:
        super().__init__(rng)
        self.units_of = units_of
        self.rate = rate
        self.declares = declares

    def begin(self, part: str) -> None:
        self._in_practice = part == "practice"
        if not self._in_practice:
            active = np.reshape(self.units_of(part), (PATTERNS, -1))
            self._units_by_pattern = [row[row >= 0].tolist() for row in active]
            self._weights = [0.0] * (active.max() + 1)

    def decide(self, scene: Scene) -> int:
        self._active = []
        if not self._in_practice:
            left, right = (cue.shape for cue in figures(scene, Cue))
            self._active = self._units_by_pattern[pattern(left, right)]
        log_odds = sum(self._weights[unit] for unit in self._active)
        self._p_sun = (1 + math.tanh(log_odds / 2)) / 2  # the logistic function, in a form that cannot overflow
        return int(self.rng.random() >= self._p_sun)

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect") and not self._in_practice:
            sun = figures(scene, Weather)[0].kind == "sun"
            for unit in self._active:
                self._weights[unit] += self.rate * (sun - self._p_sun)


def learner(name: str, units_of: UnitsOf, rate: float, declares: bool = False, model: Any = None) -> AgentSpec:
    """A `Learner` with any units, for a table of agents or for `simulate(make_agent=...)`."""
    make = partial(Learner, units_of=units_of, declares=declares)
    return AgentSpec(name, make, Learner.parameters, model=model).with_values({"rate": rate})


class WeatherAgents(AgentTable):
    """A learner for each strategy, and one who guesses. A learner's `model` is its strategy's name, or a class."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        learners = {
            strategy: learner(strategy, partial(units, strategy), rate, strategy != "configural", model=strategy)
            for strategy in STRATEGIES
        }
        super().__init__({**learners, "random": RandomWeather})

    def from_model(self, model: Any) -> AgentSpec:
        if not all(hasattr(model, part) for part in ("name", "units", "agent")):
            raise RuleshiftError(f"{model!r} is not a model of the weather task. Give the class itself.")
        return AgentSpec.of(model.name, model.agent(rate=self._rate))


def agents(settings: WptSettings) -> AgentTable:
    """The agents that can play a weather study."""
    return WeatherAgents(settings.agents.rate)
