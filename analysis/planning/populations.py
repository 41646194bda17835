"""Whom a simulated study recruits: named agents who differ a little, or the fits to a pilot's participants."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.iohmm import builtin_models, fit_participants, load_models
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.objects import fit_object_choice
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.planning.designs import Forecaster, Person
from ruleshift.analysis.rivals.comparison import Models, can_compare
from ruleshift.analysis.rivals.fitting import limits, to_logits
from ruleshift.analysis.rivals.playing import Player
from ruleshift.analysis.wpt.results import TASKS, WptResults, analyze_wpt
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.wcst.models import IDEAL, BayesianObserver, LapsingWsls
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.participants.reading.reader import Trials, read_task, read_trials
from ruleshift.stimuli.cards import DIMENSIONS

Agents = str | PathLike[str] | Sequence[str]
_GUESSER = Forecaster(STRATEGIES[0], 0.0)


class Population(NamedTuple):
    members: Sequence[Any]
    """`Player`s or `Person`s."""
    spread: float = 0.0
    """The SD of recruits around a member: in each parameter's logit within its range, or in a rate's logarithm."""
    notes: Sequence[str] = ()
    """On reading a pilot's data."""

    def recruit(self, rng: np.random.Generator) -> Any:
        member = self.members[int(rng.integers(len(self.members)))]
        if not isinstance(member, Player):
            factor = np.exp(self.spread * rng.standard_normal())
            return {task: own._replace(rate=own.rate * factor) for task, own in member.items()}
        if member.model is IohmmPlayer:
            return member
        (low, high), logits = limits(member.model), to_logits(member.model, member.p)
        return member._replace(p=low + (high - low) * expit(logits + self.spread * rng.standard_normal(len(low))))


def population(agents: Agents, settings: Settings, rivals: Models, spread: float) -> Population:
    """From agents such as 'rule:rate=0.3,configural', or from the path of pilot data or of a models.json."""
    if isinstance(agents, PathLike) or (
        isinstance(agents, str) and agents not in _named(settings, rivals) and _exists(agents)
    ):
        if Path(agents).suffix == ".json" and not isinstance(settings, WptSettings):
            return Population([Player(IohmmPlayer, Tables.of(model)) for model in load_models(agents).values()])
        return pilot_populations(agents, settings, None)[0]
    texts = agents.split(",") if isinstance(agents, str) else agents
    return Population([_agent(text, settings, rivals) for text in texts or [""]], spread)


def pilot_populations(path: str | PathLike[str], settings: Settings, group: str | None) -> list[Population]:
    """The fits to a pilot's participants, or to each of its two groups."""
    task = "wpt" if isinstance(settings, WptSettings) else "wcst"
    trials, notes = read_task(read_trials(path, pilots=True, group=group), task)
    members: dict[str, Any]
    if task == "wpt":
        results = analyze_wpt(Trials({"wpt": trials}))
        members, differences = _forecasters(results), results.differences
    else:
        members = _sorters(trials)
        differences = session_differences(trials, pd.Series("pilot", list(members)))
    if differences.caution:
        notes.append(f"{path}: {differences.caution}")
    if not group:
        return [Population(list(members.values()), notes=notes)]
    groups = trials.groupby("group")["participant"].unique()
    if len(groups) != 2:
        raise RuleshiftError(
            f"--group {group}: the pilot has {len(groups)} groups ({', '.join(groups.index)}); expected 2."
        )
    return [Population([members[name] for name in names], notes=notes) for names in groups]


def _sorters(trials: pd.DataFrame) -> dict[str, Player]:
    """Each picks cards by their own object-choice model, if they had enough trials with a deck like the study's."""
    models, players = fit_participants(trials), {}
    for name, own in trials.groupby("participant", sort=False):
        if name in models:
            data = Sequences.of(own)
            same_deck = [*map(len, data.dimensions.values())] == [*map(len, DIMENSIONS.values())]
            weights = fit_object_choice(models[name], data).coefficients if same_deck and can_compare(data) else None
            players[name] = Player(IohmmPlayer, Tables.of(models[name], weights))
    return players


def _forecasters(results: WptResults) -> dict[str, Person]:
    """Someone who did one task only plays the other in the same way."""
    people: dict[str, dict[str, Forecaster]] = {}
    for run in results.counted.itertuples():
        fits = results.fits[run.participant, run.session, run.task].fits
        found = _GUESSER if run.best_model == "guessing" else Forecaster(run.best_model, fits[run.best_model].rate)
        people.setdefault(run.participant, dict.fromkeys(TASKS, found))[run.task] = found
    return dict(people)


def _exists(text: str) -> bool:
    return bool(text) and len(text) < 255 and Path(text).exists()


def _named(settings: Settings, rivals: Models) -> dict[str, Any]:
    if isinstance(settings, WptSettings):
        return {**{name: Forecaster(name, settings.agents.rate) for name in STRATEGIES}, "random": _GUESSER}
    return {
        **{model.name: (model, {}) for model in rivals},
        "wsls": (LapsingWsls, dict.fromkeys(LapsingWsls.parameters, 0.0)),
        "random": (LapsingWsls, {"lapse": 1.0}),
        "ideal": (BayesianObserver, IDEAL),
        **{name: Player(IohmmPlayer, Tables.of(model)) for name, model in builtin_models().items()},
    }


def _agent(text: str, settings: Settings, rivals: Models) -> Any:
    (name, *pairs), named = [part.strip() for part in text.split(":")], _named(settings, rivals)
    if name not in named:
        raise RuleshiftError(f"The agent is {name!r}; expected a pilot's path, or for this study {', '.join(named)}.")
    try:
        given = {key.strip(): float(value) for key, _, value in (pair.partition("=") for pair in pairs)}
    except ValueError:
        raise RuleshiftError(f"The agent is {text!r}; expected parameters as in {name}:rate=0.3.") from None
    if isinstance(found := named[name], Forecaster):
        if given.keys() - ({"rate"} if name in STRATEGIES else set()) or not 0 <= given.get("rate", 0) <= 100:
            raise RuleshiftError(f"The agent is {text!r}; a learner's one parameter is rate, from 0 to 100.")
        return dict.fromkeys(TASKS, Forecaster(found.strategy, given.get("rate", found.rate)))
    if isinstance(found, Player):
        if given:
            raise RuleshiftError(f"The agent is {text!r}, but {name} takes no parameters.")
        return found
    return Player(found[0], found[0].vector(**found[1] | given))
