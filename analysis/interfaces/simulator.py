"""How a task's participants are simulated by the thousand, for `power` and `recover`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.stats.bootstrap import bootstrap_t
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent_table import AgentSpec, Models, agent_table

if TYPE_CHECKING:
    from ruleshift.experiments.study.folder import Study

_RESAMPLES = 1999  # fewer than in the report, since the test is made thousands of times


class Contrast(NamedTuple):
    """A comparison whose power can be found."""

    sets: tuple[int, ...]
    """The numbers of sets of agents that it can be given."""
    counted: str
    """Whom the number of participants counts, for the figure's axis."""


GROUPS = Contrast(sets=(2,), counted="in each group")


class Population(NamedTuple):
    """One set of agents, from which a simulated study recruits."""

    members: Sequence[Any]
    """Each is in the form that its `Simulator` plays."""
    spread: float = 0.0
    """How much recruits differ from the member whom they are drawn around, as an SD."""
    notes: Sequence[str] = ()
    """On reading a pilot's data."""

    def draw(self, rng: np.random.Generator) -> Any:
        """One of the members, each as likely as any other."""
        return self.members[int(rng.integers(len(self.members)))]


class Plan(NamedTuple):
    """One study to simulate."""

    sets: Sequence[Population]
    contrast: str
    measure: Measure
    participants: int
    """In each sample."""
    trials: int
    """In place of the study's setting of that name."""


class Pilot(NamedTuple):
    """The fits to a pilot's participants."""

    members: Mapping[str, Any]
    """By participant."""
    caution: str
    """In what the pilot's sessions differ, if they do."""


class Refit(NamedTuple):
    """What the analysis made of one simulated run."""

    found: str
    """The name of the model that it was taken for."""
    parameters: Mapping[str, tuple[float, float]]
    """The true and the recovered value of each of the true model's parameters."""


class Simulator:
    """Plays one study's design without screens.

    For `power`, a subclass defines `measures`, `member` and `samples`. For `recover` it defines `default_agents`,
    `candidates` and `refit`. Its methods are called from several threads at once, so they change nothing in it.
    """

    def __init__(self, study: "Study", models: Models | None = None) -> None:
        self.study = study
        self.agents = agent_table(study.task.agents(study.settings), models)

    def fingerprint(self) -> object:
        """Something whose `repr` changes with the design and with a lab's models, for the keys of jobs."""
        return self.study.settings

    # Power

    def measures(self) -> Sequence[Measure]:
        """The measures that it can score. The first is the default."""
        raise NotImplementedError

    def contrasts(self) -> Mapping[str, Contrast]:
        """The contrasts that this design can carry, by name."""
        return {"groups": GROUPS}

    def runs(self) -> int:
        """How many runs of `Plan.trials` trials each participant does."""
        return self.study.settings.sessions or 1

    def member(self, agent: AgentSpec) -> Any:
        """The agent in the form that `samples` plays. Its `repr` must show all that decides how it plays."""
        raise NotImplementedError

    def fit_pilot(self, trials: pd.DataFrame) -> Pilot:
        """Fit a pilot's participants, so that a study can recruit from them."""
        raise RuleshiftError(
            f"The task {self.study.task.name!r} has no model to fit to a pilot. Name agents: {self.agents.names}."
        )

    def stored_members(self, path: Path) -> list[Any]:
        """Everyone in a file of fitted models."""
        return [self.member(agent) for agent in self.agents.read_fitted(path)]

    def samples(self, plan: Plan, rng: np.random.Generator) -> list[Floats]:
        """Simulate the study. Each array has a value for each participant, which is NaN if they have none."""
        raise NotImplementedError

    def p_value(self, samples: Sequence[Floats], contrast: str, rng: np.random.Generator) -> float:
        """The p of the test that the report would make; NaN if the samples cannot carry it."""
        first, second = samples
        test = bootstrap_t(first, second, rng, _RESAMPLES)
        return float(test.p) if test else np.nan

    # Recovery

    def candidates(self) -> list[str]:
        """The models that a run can be taken for."""
        raise RuleshiftError(
            f"The task {self.study.task.name!r} has no models to fit, so there is nothing to recover. "
            "`simulate` and `power` need none."
        )

    def default_agents(self) -> list[str]:
        """The names of the agents that play those models."""
        raise NotImplementedError

    def true_name(self, agent: AgentSpec) -> str:
        """What the tables call the model that this agent plays."""
        return agent.label

    def refit(self, agent: AgentSpec, number: int, rng: np.random.Generator) -> list[Refit]:
        """Simulate the participant with this `number`, from 0, and analyse each of their runs as the report would."""
        raise NotImplementedError
