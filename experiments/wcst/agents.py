"""Simulated players of the card-sorting task, and their table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent, figures
from ruleshift.experiments.agent_table import AgentSpec, AgentTable
from ruleshift.experiments.wcst.models import IDEAL, RIVALS, BayesianObserver, CardModel, LapsingWsls
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.stimuli.cards import FEATURES, Card
from ruleshift.stimuli.scene import Scene

# A fitted IOHMM-GLM is played by the code that fits it, which is in the layer above and needs numba. So the table names
# that module, as the registries of tasks name theirs, and it is imported only when such an agent is to play.
_FITTED_AGENTS = "ruleshift.analysis.iohmm.agent"
_BUILT_IN_FITS = ("human", "monkey")


class RandomCard(Agent):
    """Picks any card."""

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


class CardSortingAgents(AgentTable):
    """An agent's `model` is a `CardModel`, a fitted IOHMM-GLM, or the species whose built-in fit it plays."""

    def read_fitted(self, path: Path) -> list[AgentSpec]:
        return import_module(_FITTED_AGENTS).fitted_agents(path)

    def from_model(self, model: Any) -> AgentSpec:
        if not (isinstance(model, type) and issubclass(model, CardModel) and hasattr(model, "name")):
            raise RuleshiftError(f"{model!r} is not a subclass of CardModel with a name. Give the class itself.")
        return model.agent()


def agents(settings: WcstSettings) -> AgentTable:
    """The agents that can play a card-sorting study."""
    table = {
        "wsls": _special_case(WinStayLoseShift, {"lapse": 0, "win_shift": 0, "lose_stay": 0}),
        "random": _special_case(RandomCard, {"lapse": 1}),
        "ideal": BayesianObserver.agent(**IDEAL),
    }
    for model in RIVALS:
        table[model.name] = model.agent()
    for species in _BUILT_IN_FITS:
        table[species] = AgentSpec(species, partial(_play_built_in_fit, species), model=species)
    return CardSortingAgents(table)


def _special_case(simple_agent: Callable[[np.random.Generator], Agent], values: Mapping[str, float]) -> AgentSpec:
    """`simple_agent` is what `LapsingWsls` becomes at these values. Given other values, that model plays instead."""
    general = LapsingWsls.agent(**values)

    def make(rng: np.random.Generator, **chosen: float) -> Agent:
        if chosen == general.values:
            return simple_agent(rng)
        return general.make(rng, **chosen)

    return replace(general, make=make)


def _play_built_in_fit(species: str, rng: np.random.Generator) -> Agent:
    return import_module(_FITTED_AGENTS).model_agent(species)(rng)
