"""Filling a study with simulated participants, who go through the real trial loops."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count, islice
from os import PathLike
from pathlib import Path

import numpy as np

from ruleshift.experiments.agent import Agent
from ruleshift.experiments.devices.virtual import VirtualRig
from ruleshift.experiments.launch import SCRIPTS
from ruleshift.experiments.session import Rig, Session
from ruleshift.experiments.settings import Settings, WptSettings
from ruleshift.experiments.study import Changes, load_study
from ruleshift.experiments.wcst.agents import RandomCard, WinStayLoseShift
from ruleshift.experiments.wcst.models import IDEAL, RIVALS, BayesianObserver
from ruleshift.experiments.wpt.agents import Learner, RandomWeather
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.allocation import Entry
from ruleshift.participants.declarations import save_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import check_id, likeness
from ruleshift.participants.records import participant_folders
from ruleshift.participants.registry import locked_registry
from ruleshift.participants.seeds import random_stream

MAX_PARTICIPANTS = 20_000
MAX_TRIALS = 50_000_000
MakeAgent = Callable[[np.random.Generator], Agent]


def agents(settings: Settings) -> dict[str, MakeAgent]:
    """The built-in agents that can play this study."""
    if isinstance(settings, WptSettings):
        learners = {name: partial(Learner, strategy=name, rate=settings.agents.rate) for name in STRATEGIES}
        return {**learners, "random": RandomWeather}
    rivals = {model.name: model.agent() for model in RIVALS}
    return {"wsls": WinStayLoseShift, "random": RandomCard, "ideal": BayesianObserver.agent(**IDEAL), **rivals}


def simulate(
    folder: str | PathLike[str],
    agent: str,
    participants: int = 1,
    seed: int | None = None,
    *,
    changes: Changes | None = None,
    make_agent: MakeAgent | None = None,
    progress: Callable[[Sequence[Entry]], Iterable[Entry]] = iter,
) -> list[Path]:
    """Add simulated participants to a study, each with all its sessions, and return the logs' paths.

    They are named after the `agent`: wsls-001, wsls-002. `seed` replaces the study's. With `make_agent`, an
    `Agent` of your own plays under that name.
    """
    study = load_study(folder, {**(changes or {}), **({} if seed is None else {"seed": seed})})
    settings, script = study.settings, SCRIPTS[study.task]
    if (make_agent := make_agent or agents(settings).get(agent)) is None:
        raise RuleshiftError(f"The agent is {agent!r}; for this study, expected one of {', '.join(agents(settings))}.")
    if study.task not in make_agent(random_stream(settings.seed)).tasks:
        raise RuleshiftError(f"The agent {agent!r} cannot play the {study.task.upper()}.")
    sessions = settings.sessions or 1
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise RuleshiftError(f"participants is {participants}; expected 1 to {MAX_PARTICIPANTS}.")
    if (trials := participants * sessions * settings.trials) > MAX_TRIALS:
        raise RuleshiftError(f"That would be {trials:,} trials; the limit is {MAX_TRIALS:,}.")

    with locked_registry(study.folder) as registry:
        if any(entry["source"] != "simulated" for entry in registry.entries.values()):
            raise RuleshiftError(f"{study.folder} has real participants. Simulate in a study of its own.")
        taken = {likeness(name) for name in [*registry.entries, *(p.name for p in participant_folders(study.folder))]}
        free = (name for number in count(1) if likeness(name := check_id(f"{agent}-{number:03}")) not in taken)
        names = list(islice(free, participants))
        entries = registry.allocate(names, settings.species, "simulated", study.cells, settings.seed)
        registry.add(entries)

    screens = script.screens(settings)
    hold_s = settings.gaze.hold_s if settings.response == "gaze" else 0
    logs, scores = [], {}
    for entry in progress(entries):
        rng = random_stream(settings.seed, entry["participant"], "agent")
        for _ in range(sessions):
            rig = VirtualRig(player := make_agent(rng), hold_s)
            session = Session(study, Rig(rig, rig, {"timed_by": "simulation"}), entry, "simulated", script, agent=agent)
            session.play(screens)
            logs.append(session.log.path)
            scores.update({(logs[-1].stem, task): int(player.declares) for task in entry.get("tasks", "").split()})
    if scores:
        save_scores(study.folder, scores)
    return logs
