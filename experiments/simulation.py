"""Filling a study with simulated participants, who go through the real trial loops."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.agent_table import AgentSpec, AgentTable, MakeAgent, Models, agent_names, agent_table
from ruleshift.experiments.devices.virtual import VirtualRig
from ruleshift.experiments.rehearsal import rehearse
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.scripts import SCRIPTS, Script, load_script
from ruleshift.experiments.session import Rig, Session
from ruleshift.experiments.study.folder import Changes, Study, load_study
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.enrolment import Enrolment, locked_enrolment
from ruleshift.participants.sessions.ids import check_id, likeness
from ruleshift.participants.sessions.records import participant_folders, read_record

MAX_PARTICIPANTS = 20_000
MAX_TRIALS = 50_000_000
_LONGEST_WAIT_S = 24 * 3600  # for another simulation in the same study


class PlayedSession(NamedTuple):
    """A simulated session, as `Task.after_simulation` is given it."""

    log: Path
    entry: Entry
    agent: Agent


def simulate(
    folder: str | PathLike[str],
    agent: str | Sequence[str],
    participants: int = 1,
    seed: int | None = None,
    *,
    changes: Changes | None = None,
    make_agent: MakeAgent | None = None,
    models: Models | None = None,
    script: Script | str | PathLike[str] | None = None,
    progress: Callable[[Sequence[Entry]], Iterable[Entry]] = iter,
) -> list[Path]:
    """Add simulated participants to a study. Each plays all its sessions through the real trial loop.

    Participants are named after their agent: name-001, name-002. In a session's record, ``agent`` is the name
    with any parameters that were written after it, and ``agent_parameters`` has every parameter's value.

    Parameters
    ----------
    folder : path-like
        The study's folder. It must have no real participants.
    agent : str or list of str
        A name from the task's table of agents, with any parameters after colons: ``"name:rate=0.3:decay=0.5"``.
        With several, in a list or with commas between them, each participant is one of them, drawn at random.
    participants : int
        How many to add.
    seed : int, optional
        In place of the study's seed.
    changes : dict, optional
        Settings in place of the study's, as with ``--set``.
    make_agent : callable, optional
        An agent of your own, to play under the name `agent`: a subclass of `Agent`, or a function that returns an
        agent. It is called for each session with a ``numpy.random.Generator``. If it has parameters named
        ``participant`` or ``session``, it is also given the ID, and the session's number from 1.
    models : path-like or list of classes, optional
        A models.json, or models of your own. Their names can then be used in `agent`.
    script : Script or path-like, optional
        A copied trial script, or its file, to play in place of the task's own.
    progress : callable
        Is given the list of participants, and returns something that walks through it.

    Returns
    -------
    list of Path
        The log of each session, in the order in which they were played.
    """
    changes = dict(changes or {})
    if seed is not None:
        changes["seed"] = seed
    study = load_study(folder, changes)
    mix = _choose_agents(study, agent, make_agent, models)
    _check_size(study, participants)
    if script is None:
        rehearse(study)
        script = SCRIPTS[study.task.name]
    elif not isinstance(script, Script):
        script = load_script(script)

    # The lock is held throughout, so that the registry can get a row for just those who were simulated to the end.
    with locked_enrolment(study.folder, study.cells, wait_s=_LONGEST_WAIT_S) as enrolment:
        if any(entry["source"] != "simulated" for entry in enrolment.entries.values()):
            raise RuleshiftError(f"{study.folder} has real participants. Simulate in a study of its own.")
        for member in mix:
            _warn_if_pooled(study, member)
        agents = _recruit(study, enrolment, mix, participants)
        entries = enrolment.allocate(list(agents), study.settings.species, "simulated", study.settings.seed)
        screens = script.screens_for(study.settings)

        sessions: list[PlayedSession] = []
        finished = 0
        try:
            for entry in progress(entries):
                sessions += play_participant(study, script, screens, entry, agents[entry["participant"]])
                finished += 1
        finally:
            if finished < len(entries):
                interrupted = entries[finished]["participant"]
                shutil.rmtree(study.folder / "data" / interrupted, ignore_errors=True)
            Enrolment(study.folder, study.cells).save(entries[:finished])
            study.task.after_simulation(study.folder, sessions)
    return [session.log for session in sessions]


def play_participant(
    study: Study, script: Script, screens: Screens, entry: Entry, agent: AgentSpec
) -> list[PlayedSession]:
    """Play all of one participant's sessions, and write their logs into the study's folder."""
    settings = study.settings
    hold_s = settings.gaze.hold_s if settings.response == "gaze" else 0
    rng = random_stream(settings.seed, entry["participant"], "agent")
    played = []
    for number in range(1, (settings.sessions or 1) + 1):
        player = agent(rng, participant=entry["participant"], session=number)
        _check_player(study, agent.name, player)
        devices = VirtualRig(player, hold_s, options=len(settings.keys.names))
        session = Session(
            study,
            Rig(devices, devices, {"timed_by": "simulation"}),
            entry,
            "simulated",
            script,
            agent=agent.label,
            agent_name=agent.name,
            agent_parameters=agent.values,
        )
        session.play(screens)
        played.append(PlayedSession(session.log.path, entry, player))
    return played


def _choose_agents(
    study: Study, agents: str | Sequence[str], make_agent: MakeAgent | None, models: Models | None
) -> list[AgentSpec]:
    if make_agent is None:
        table = agent_table(study.task.agents(study.settings), models)
        mix = table.choose(agents)
        table.check_file_is_used(mix)
        return mix

    if models:
        raise RuleshiftError("Give make_agent or models, not both.")
    mix = AgentTable(dict.fromkeys(agent_names(agents), make_agent)).choose(agents)
    # A wrong agent is refused before anything is written. But one that is told whom it plays is only made to play.
    if not mix[0].asks_for:
        _check_player(study, mix[0].name, mix[0](random_stream(study.settings.seed)))
    return mix


def _check_player(study: Study, name: str, player: Agent) -> None:
    if not hasattr(player, "decide"):
        raise RuleshiftError(f"Making the agent {name!r} gave {player!r}; expected an Agent.")
    if player.tasks and study.task.name not in player.tasks:
        raise RuleshiftError(f"The agent {name!r} cannot play the {study.task.name.upper()}.")


def _check_size(study: Study, participants: int) -> None:
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise RuleshiftError(f"participants is {participants}; expected 1 to {MAX_PARTICIPANTS}.")
    trials = participants * (study.settings.sessions or 1) * study.settings.trials
    if trials > MAX_TRIALS:
        raise RuleshiftError(f"That would be {trials:,} trials; the limit is {MAX_TRIALS:,}.")


def _recruit(study: Study, enrolment: Enrolment, mix: list[AgentSpec], participants: int) -> dict[str, AgentSpec]:
    """Draw each new participant's agent, and give them the first ID that is free for its name."""
    taken = {likeness(name) for name in enrolment.entries}
    taken |= {likeness(folder.name) for folder in participant_folders(study.folder)}
    rng = random_stream(study.settings.seed, "mix of agents", len(taken))  # a later call draws anew
    last_number: Counter[str] = Counter()
    agents = {}
    for index in rng.integers(len(mix), size=participants):
        agent = mix[index]
        while True:
            last_number[agent.name] += 1
            participant = check_id(f"{agent.name}-{last_number[agent.name]:03}")
            if likeness(participant) not in taken:
                break
        taken.add(likeness(participant))
        agents[participant] = agent
    return agents


def _warn_if_pooled(study: Study, agent: AgentSpec) -> None:
    """Values that come from `make_agent` or from the settings are not in the label, which decides the groups."""
    if not agent.parameters:
        return
    for folder in participant_folders(study.folder):
        if not folder.name.startswith(f"{agent.name}-"):
            continue
        record = read_record(folder / f"{folder.name}_{study.task.name}_1.csv")
        if record.get("agent") == agent.label and record.get("agent_parameters", agent.values) != agent.values:
            logging.getLogger("ruleshift").warning(
                f"{folder.name} played as {agent.label} with other parameters, and will be in one group with the new "
                f"participants. To keep such agents apart, write their values after the name, as in "
                f"{agent.with_values(agent.values).label}."
            )
            return
