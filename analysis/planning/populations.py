"""Whom a simulated study recruits: named agents who differ a little, or the fits to a pilot's participants."""

import os
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from ruleshift.analysis.interfaces.simulator import Population, Simulator
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Range
from ruleshift.experiments.agent_table import AgentSpec, agent_names
from ruleshift.participants.reading.reader import read_task, read_trials

Agents = str | PathLike[str] | Sequence[str]


def populations(
    simulator: Simulator, agents: Agents, against: Agents | None, group: str | None, spread: float
) -> list[Population]:
    """The one or two sets that `power` was given."""
    if group:
        if against or not isinstance(agents, str | PathLike):
            raise RuleshiftError("--group splits one pilot, given as --agents, in two. Leave out --against.")
        simulator.agents.check_file_is_used([])
        return _pilot(simulator, Path(agents), group)

    sets = []
    named: list[AgentSpec] = []
    for given in [agents] if against is None else [agents, against]:
        if isinstance(given, PathLike) or (isinstance(given, str) and _is_path(simulator, given)):
            sets.append(_from_path(simulator, Path(given)))
        else:
            chosen = _choose(simulator, given)
            named += chosen
            sets.append(Population([simulator.member(agent) for agent in chosen], spread))
    simulator.agents.check_file_is_used(named)
    return sets


def vary(values: Floats, ranges: Mapping[str, Range], spread: float, rng: np.random.Generator) -> Floats:
    """Draw parameters around `values`, with the SD `spread` in each one's logit within its range."""
    for name, limits in ranges.items():
        if not -np.inf < limits.low < limits.high < np.inf:
            raise RuleshiftError(f"People cannot differ in {name} unless its Range has two different, finite limits.")
    low = np.array([limits.low for limits in ranges.values()], dtype=float)
    high = np.array([limits.high for limits in ranges.values()], dtype=float)
    logits = logit((values - low) / (high - low)) + spread * rng.standard_normal(len(values))
    return np.minimum(low + (high - low) * expit(logits), high)  # rounding could pass the upper limit


def _is_path(simulator: Simulator, text: str) -> bool:
    """An agent's name stands for the agent, even if a folder has that name too."""
    return text not in simulator.agents and os.path.exists(text)  # noqa: PTH110 (Path.exists raises on a long text)


def _choose(simulator: Simulator, agents: str | Sequence[str]) -> list[AgentSpec]:
    """As the table chooses, but with a message that also suits a mistyped path."""
    for name in agent_names(agents):
        if name not in simulator.agents:
            raise RuleshiftError(
                f"The agent is {name!r}; expected a pilot's path, or for this study {simulator.agents.names}."
            )
    return simulator.agents.choose(agents)


def _from_path(simulator: Simulator, path: Path) -> Population:
    if path.suffix != ".json":
        return _pilot(simulator, path, None)[0]
    members = simulator.stored_members(path)
    if not members:
        raise RuleshiftError(f"{path} holds no models.")
    return Population(members)


def _pilot(simulator: Simulator, path: Path, group: str | None) -> list[Population]:
    """The fits to a pilot's participants, or to each of its two groups."""
    trials, notes = read_task(read_trials(path, pilots=True, group=group), simulator.study.task.name)
    pilot = simulator.fit_pilot(trials)
    if pilot.caution:
        notes.append(f"{path}: {pilot.caution}")

    if group:
        names_by_group = trials.groupby("group")["participant"].unique()
        if len(names_by_group) != 2:
            raise RuleshiftError(
                f"--group {group}: the pilot has {len(names_by_group)} groups ({', '.join(names_by_group.index)}); "
                "expected 2."
            )
    else:
        names_by_group = {"the pilot": list(pilot.members)}

    sets = []
    for label, names in names_by_group.items():
        members = [pilot.members[name] for name in names if name in pilot.members]
        if not members:
            raise RuleshiftError(f"{path}: no one in {label} has enough trials to be fitted.")
        sets.append(Population(members, notes=notes))
    return sets
