"""Filling a study with simulated participants, who go through the real trial loops."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice
from os import PathLike
from pathlib import Path

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.devices.virtual import VirtualRig
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Rig, Session
from ruleshift.experiments.study.folder import Changes, Study, load_study
from ruleshift.experiments.wcst.agents import agents as wcst_agents
from ruleshift.experiments.wpt.agents import agents as wpt_agents
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.participants.declarations import save_scores
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.enrolment import Enrolment, locked_enrolment
from ruleshift.participants.sessions.ids import check_id, likeness
from ruleshift.participants.sessions.records import participant_folders

MAX_PARTICIPANTS = 20_000
MAX_TRIALS = 50_000_000
_LONGEST_WAIT_S = 24 * 3600  # for another simulation in the same study
MakeAgent = Callable[[np.random.Generator], Agent]


def agents(settings: Settings) -> dict[str, MakeAgent]:
    """The built-in agents that can play this study."""
    return dict(wpt_agents(settings) if isinstance(settings, WptSettings) else wcst_agents(settings))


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
    settings, script = study.settings, SCRIPTS[study.task.name]
    if (make_agent := make_agent or agents(settings).get(agent)) is None:
        raise RuleshiftError(f"The agent is {agent!r}; for this study, expected one of {', '.join(agents(settings))}.")
    if study.task.name not in (make_agent(random_stream(settings.seed)).tasks or [study.task.name]):
        raise RuleshiftError(f"The agent {agent!r} cannot play the {study.task.name.upper()}.")
    sessions = settings.sessions or 1
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise RuleshiftError(f"participants is {participants}; expected 1 to {MAX_PARTICIPANTS}.")
    if (trials := participants * sessions * settings.trials) > MAX_TRIALS:
        raise RuleshiftError(f"That would be {trials:,} trials; the limit is {MAX_TRIALS:,}.")

    # The lock is held throughout, so that the registry can get a row for just those who were simulated to the end.
    with locked_enrolment(study.folder, study.cells, wait_s=_LONGEST_WAIT_S) as enrolment:
        if any(entry["source"] != "simulated" for entry in enrolment.entries.values()):
            raise RuleshiftError(f"{study.folder} has real participants. Simulate in a study of its own.")
        taken = {likeness(name) for name in [*enrolment.entries, *(p.name for p in participant_folders(study.folder))]}
        free = (name for number in count(1) if likeness(name := check_id(f"{agent}-{number:03}")) not in taken)
        entries = enrolment.allocate(list(islice(free, participants)), settings.species, "simulated", settings.seed)
        screens = script.screens(settings)
        played: dict[str, dict[Path, bool]] = {}
        try:
            for entry in progress(entries):
                played[entry["participant"]] = _play(study, screens, entry, agent, make_agent)
        finally:
            for entry in entries[len(played) : len(played) + 1]:  # the one who was interrupted
                shutil.rmtree(study.folder / "data" / entry["participant"], ignore_errors=True)
            scores = {
                (log.stem, task): int(declares)
                for entry in entries[: len(played)]
                for log, declares in played[entry["participant"]].items()
                for task in entry.get("tasks", "").split()
            }
            if scores:
                save_scores(study.folder, scores)
            Enrolment(study.folder, study.cells).save(entries[: len(played)])
    return [log for logs in played.values() for log in logs]


def _play(study: Study, screens: Screens, entry: Entry, agent: str, make_agent: MakeAgent) -> dict[Path, bool]:
    """All of one participant's sessions. Returns each log, and whether its player would state the weather's rule."""
    settings, script = study.settings, SCRIPTS[study.task.name]
    hold_s = settings.gaze.hold_s if settings.response == "gaze" else 0
    rng = random_stream(settings.seed, entry["participant"], "agent")
    logs = {}
    for _ in range(settings.sessions or 1):
        player = make_agent(rng)
        rig = VirtualRig(player, hold_s)
        session = Session(study, Rig(rig, rig, {"timed_by": "simulation"}), entry, "simulated", script, agent=agent)
        session.play(screens)
        logs[session.log.path] = getattr(player, "declares", False)
    return logs
