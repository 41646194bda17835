"""Simulated players of the weather task."""

import math

import numpy as np

from ruleshift.experiments.agent import Agent, figures
from ruleshift.experiments.wpt.rules import PATTERNS, pattern, units
from ruleshift.stimuli.scene import Scene
from ruleshift.stimuli.shapes import Cue, Weather


class RandomWeather(Agent):
    def decide(self, scene: Scene) -> int:
        return int(self.rng.integers(2))


class Learner(Agent):
    """Plays the DLR model of a strategy (Menghi & Penny, Eq. 1-3), at `rate` = α λ. It guesses in practice."""

    def __init__(self, rng: np.random.Generator, strategy: str, rate: float) -> None:
        super().__init__(rng)
        self.strategy = strategy
        self.rate = rate
        self.declares = strategy != "configural"

    def begin(self, part: str) -> None:
        self._units = None if part == "practice" else units(self.strategy, part)
        self._log_odds = [0.0] * PATTERNS

    def decide(self, scene: Scene) -> int:
        left, right = (cue.shape for cue in figures(scene, Cue))
        self._unit = 0 if self._units is None else self._units[pattern(left, right)]
        self._p_sun = (1 + math.tanh(self._log_odds[self._unit] / 2)) / 2
        return int(self.rng.random() >= self._p_sun)

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect") and self._units is not None:
            sun = figures(scene, Weather)[0].kind == "sun"
            self._log_odds[self._unit] += self.rate * (sun - self._p_sun)
