"""A fitted model, playing the task."""

from collections.abc import Callable
from functools import partial
from os import PathLike

import numpy as np

from ruleshift.analysis.groups import listing
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.online import Filter
from ruleshift.analysis.iohmm.population import builtin_models
from ruleshift.analysis.iohmm.storage import load_models
from ruleshift.experiments.agent import Agent, figures
from ruleshift.participants.errors import RuleshiftError
from ruleshift.stimuli.cards import FEATURES, Card
from ruleshift.stimuli.scene import Scene


class ModelAgent(Agent):
    """Picks a card in proportion to the product of its features' predicted odds.

    That is the model's own prediction for the twelve features, given that the chosen ones must make up a card.
    """

    tasks = ("wcst",)

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.model = model

    def begin(self, part: str) -> None:
        self._filter = Filter(self.model, FEATURES)

    def decide(self, scene: Scene) -> int:
        cards = figures(scene, Card)
        chances = self._filter.predict()[[[FEATURES.index(feature) for feature in card] for card in cards]]
        chances = chances.clip(1e-12, 1 - 1e-12)
        choice = int(np.argmax((np.log(chances) - np.log1p(-chances)).sum(axis=1) + self.rng.gumbel(size=len(cards))))
        self._card = cards[choice]
        return choice

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect"):
            self._filter.update(self._card, scene.name == "correct")


def model_agent(name: str, models: str | PathLike[str] | None = None) -> Callable[[np.random.Generator], Agent]:
    """For `simulate(make_agent=...)`: a participant's model in a models.json, or the built-in human or monkey."""
    stored = builtin_models() if models is None else load_models(models)
    if name not in stored:
        raise RuleshiftError(f"{models or 'ruleshift'} has no model for {name!r}; it has {listing(list(stored))}.")
    return partial(ModelAgent, stored[name])
