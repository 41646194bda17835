"""Simulated players of the card-sorting task."""

import numpy as np

from ruleshift.experiments.agent import Agent, figures
from ruleshift.stimuli.cards import FEATURES, Card
from ruleshift.stimuli.scene import Scene


class RandomCard(Agent):
    def decide(self, scene: Scene) -> int:
        return int(self.rng.integers(len(scene.items)))


class WinStayLoseShift(Agent):
    """Holds one feature and picks its card. After an error it draws one of the other eleven."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.held = FEATURES[rng.integers(len(FEATURES))]

    def decide(self, scene: Scene) -> int:
        return next(index for index, card in enumerate(figures(scene, Card)) if self.held in card)

    def see(self, scene: Scene) -> None:
        if scene.name == "incorrect":
            shift = self.rng.integers(1, len(FEATURES))
            self.held = FEATURES[(FEATURES.index(self.held) + shift) % len(FEATURES)]
