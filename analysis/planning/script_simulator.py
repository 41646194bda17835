"""The simulator for a task that has none of its own. It plays the real trial script, so it needs nothing more."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import Plan, Population, Simulator
from ruleshift.analysis.planning.populations import vary
from ruleshift.analysis.planning.scoring import measures_without_fit, participant_means
from ruleshift.core.arrays import Floats
from ruleshift.experiments.agent_table import AgentSpec
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.simulation import play_participant
from ruleshift.experiments.study.folder import Study
from ruleshift.participants.reading.reader import read_task


class ScriptSimulator(Simulator):
    """Simulates into a temporary folder as `simulate` does, and reads and scores the logs as `analyze` does."""

    def measures(self) -> Sequence[Measure]:
        return measures_without_fit(self.study.task.name)

    def member(self, agent: AgentSpec) -> AgentSpec:
        return agent

    def samples(self, plan: Plan, rng: np.random.Generator) -> list[Floats]:
        return [self._sample(population, plan, rng) for population in plan.sets]

    def _sample(self, population: Population, plan: Plan, rng: np.random.Generator) -> Floats:
        task = self.study.task.name
        settings = self.study.settings.model_copy(update={"trials": plan.trials, "seed": int(rng.integers(10**9))})
        agents = {f"p{number + 1}": _recruit(population, rng) for number in range(plan.participants)}
        with TemporaryDirectory(prefix="ruleshift-power-") as folder:
            logs = _play(replace(self.study, folder=Path(folder), settings=settings), agents)
            trials, _ = read_task(logs, task)
        return participant_means(task, trials, plan.measure, list(agents))


def _recruit(population: Population, rng: np.random.Generator) -> AgentSpec:
    agent: AgentSpec = population.draw(rng)
    if not population.spread:
        return agent
    values = vary(np.array(list(agent.values.values())), agent.parameters, population.spread, rng)
    return agent.with_values(dict(zip(agent.parameters, values.tolist(), strict=True)))


def _play(study: Study, agents: dict[str, AgentSpec]) -> list[Path]:
    """Participants take the design's cells in turn, so that each smaller study is balanced too."""
    script = SCRIPTS[study.task.name]
    screens = script.screens(study.settings)
    cells = study.cells
    logs = []
    for index, (participant, agent) in enumerate(agents.items()):
        entry = {"participant": participant, **cells[index % len(cells)]}
        logs += [session.log for session in play_participant(study, script, screens, entry, agent)]
    return logs
