"""The weather task, played without screens for `power` and `recover`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.dlr.comparison import fit_answers
from ruleshift.analysis.dlr.likelihood import Answers, Run, replay
from ruleshift.analysis.dlr.models import COMPLEXITIES, Model, active_units, with_models
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import GROUPS, Contrast, Pilot, Plan, Population, Refit, Simulator
from ruleshift.analysis.planning.scoring import measure_values, measures_without_fit
from ruleshift.analysis.wpt.results import analyze_wpt
from ruleshift.core.arrays import Floats
from ruleshift.experiments.agent_table import AgentSpec, Models, model_classes
from ruleshift.experiments.study.folder import Study
from ruleshift.experiments.wpt.rules import LEFT, RIGHT, draw_patterns, p_sun
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.participants.reading.reader import Trials, read_task

_GUESSING = "guessing"
_RATES = (0.05, 3.0)  # drawn evenly in the logarithm; real runs have a median of 0.16 and reach 3.5


class Forecaster(NamedTuple):
    """A DLR learner."""

    model: str | Model
    rate: float


GUESSER = Forecaster("configural", 0.0)  # at the rate 0 every model guesses
Person = Mapping[str, Forecaster]
"""How someone plays at each complexity."""


class _PlayedRun(NamedTuple):
    participant: str
    schedule: str
    answers: Answers


def forecast(
    player: Forecaster, settings: WptSettings, complexity: str, schedule: str, trials: int, rng: np.random.Generator
) -> Answers:
    """One run. A learner learns from the weather and not from its own answers, so these can be drawn afterwards."""
    patterns = draw_patterns(schedule, trials, rng, settings.schedule.interval_share, settings.schedule.spread)
    sun = rng.random(trials) < p_sun(complexity, settings.weather)[patterns]
    units = active_units(player.model, complexity)[patterns]
    log_odds, _ = replay(Run(units, sun, said_sun=sun), player.rate, 1.0)  # `said_sun` does not affect the log-odds
    said_sun = rng.logistic(size=trials) < log_odds
    return Answers(complexity, patterns, sun, said_sun)


def accuracy(run: Answers) -> float:
    return float(np.mean(run.sun == run.said_sun))


def mean_entropy_bits(run: Answers) -> float:
    return float(fit_answers(run).entropy_bits.mean())


# These measures are scored from a run's arrays, which is much quicker than making a trial table.
_QUICK_SCORES = {"accuracy": accuracy, "mean_entropy_bits": mean_entropy_bits}
_NOT_SIMULATED = ("declared", "response_time_s")


class WptSimulator(Simulator):
    """Plays each run in a few operations on arrays. A population's members are `Person`s."""

    def __init__(self, study: Study, models: Models | None = None) -> None:
        self.models = with_models(model_classes(models))
        super().__init__(study, models)
        assert isinstance(study.settings, WptSettings)
        self.settings = study.settings

    def fingerprint(self) -> object:
        units = [(model.name, active_units(model, complexity)) for model in self.models for complexity in COMPLEXITIES]
        return self.settings, units

    def member(self, agent: AgentSpec) -> Person:
        player = GUESSER if agent.model is None else Forecaster(agent.model, agent.values["rate"])
        return dict.fromkeys(COMPLEXITIES, player)

    # Power

    def measures(self) -> Sequence[Measure]:
        measures = measures_without_fit("wpt", first=list(_QUICK_SCORES))
        return [measure for measure in measures if measure.id not in _NOT_SIMULATED]

    def contrasts(self) -> Mapping[str, Contrast]:
        contrasts = {"groups": GROUPS}
        if len(self.settings.tasks) > 1:
            contrasts["task"] = Contrast(sets=(1, 2), counted="in all")
        if len(self.settings.schedules) > 1:
            contrasts["schedule"] = Contrast(sets=(1,), counted="in each schedule")
        return contrasts

    def runs(self) -> int:
        return len(self.settings.tasks)

    def fit_pilot(self, trials: pd.DataFrame) -> Pilot:
        """Someone who met one complexity only plays the other in the same way."""
        results = analyze_wpt(Trials({"wpt": trials}), models=self.models)
        models = {model.name: model for model in self.models}
        people: dict[str, dict[str, Forecaster]] = {}
        for run in results.counted.itertuples():
            player = GUESSER
            if run.best_model != _GUESSING:
                fits = results.fits[run.participant, run.session, run.task].fits
                player = Forecaster(models[run.best_model], fits[run.best_model].rate)
            if run.participant not in people:
                people[run.participant] = dict.fromkeys(COMPLEXITIES, player)
            people[run.participant][run.task] = player
        return Pilot(people, results.differences.caution)

    def samples(self, plan: Plan, rng: np.random.Generator) -> list[Floats]:
        schedules = self.settings.schedules
        if plan.contrast == "groups":
            return [self._scores([population], schedules, plan, rng).mean(axis=1) for population in plan.sets]
        if plan.contrast == "schedule":
            return [self._scores(plan.sets, [schedule], plan, rng).mean(axis=1) for schedule in schedules]
        first, second = self._scores(plan.sets, schedules, plan, rng).T
        return [second - first]

    def p_value(self, samples: Sequence[Floats], contrast: str, rng: np.random.Generator) -> float:
        from ruleshift.analysis.stats import classical  # scipy.stats takes a while to load, and only `power` needs it.

        test = classical.one_way_anova(samples) if contrast == "schedule" else classical.t_test(*samples)
        return float(test.p) if test else np.nan

    def _scores(
        self, sets: Sequence[Population], schedules: Sequence[str], plan: Plan, rng: np.random.Generator
    ) -> Floats:
        """(participants, complexities)"""
        played = self._play(sets, schedules, plan, rng)
        if plan.measure.id in _QUICK_SCORES:
            scores = [_QUICK_SCORES[plan.measure.id](run.answers) for run in played]
            return np.reshape(scores, (plan.participants, len(self.settings.tasks)))

        tables = [_trial_table(run, self.settings.weather) for run in played]
        trials, _ = read_task(pd.concat(tables, ignore_index=True), "wpt")
        values = measure_values("wpt", trials, plan.measure).astype({"task": str})
        by_complexity = values.pivot(index="participant", columns="task", values="value")
        participants = [str(number) for number in range(plan.participants)]
        return by_complexity.reindex(index=participants, columns=self.settings.tasks).to_numpy(float)

    def _play(
        self, sets: Sequence[Population], schedules: Sequence[str], plan: Plan, rng: np.random.Generator
    ) -> Iterator[_PlayedRun]:
        """Each participant's runs in turn. With two sets, people play the complex task as the second."""
        set_of = {"simple": sets[0], "complex": sets[-1]}
        for number, person_seed in enumerate(rng.integers(2**63, size=plan.participants)):
            schedule = schedules[number % len(schedules)]
            for complexity in self.settings.tasks:
                # Both sets recruit with the same seed, so that a quick learner in one task is quick in the other.
                player = _recruit(set_of[complexity], complexity, np.random.default_rng(person_seed))
                answers = forecast(player, self.settings, complexity, schedule, plan.trials, rng)
                yield _PlayedRun(str(number), schedule, answers)

    # Recovery

    def candidates(self) -> list[str]:
        return [*(model.name for model in self.models), _GUESSING]

    def default_agents(self) -> list[str]:
        return [*(model.name for model in self.models), "random"]

    def true_name(self, agent: AgentSpec) -> str:
        return _GUESSING if agent.model is None else agent.label

    def refit(self, agent: AgentSpec, number: int, rng: np.random.Generator) -> list[Refit]:
        schedule = self.settings.schedules[number % len(self.settings.schedules)]
        refits = []
        for complexity in self.settings.tasks:
            drawn_rate = float(np.exp(rng.uniform(*np.log(_RATES))))
            player = GUESSER if agent.model is None else Forecaster(agent.model, agent.given.get("rate", drawn_rate))
            run = forecast(player, self.settings, complexity, schedule, self.settings.trials, rng)
            fitted = fit_answers(run, self.models)
            parameters = {} if agent.model is None else {"rate": (player.rate, fitted.fits[agent.name].rate)}
            refits.append(Refit(fitted.best_model, parameters))
        return refits


def _recruit(population: Population, complexity: str, rng: np.random.Generator) -> Forecaster:
    """The population's spread is the SD of the rate's logarithm."""
    member: Forecaster = population.draw(rng)[complexity]
    return Forecaster(member.model, member.rate * np.exp(population.spread * rng.standard_normal()))


def _trial_table(run: _PlayedRun, weather_map: str) -> pd.DataFrame:
    answers = run.answers
    return pd.DataFrame(
        {
            "participant": run.participant,
            "task": answers.complexity,
            "schedule": run.schedule,
            "weather_map": weather_map,
            "trial": np.arange(1, len(answers.patterns) + 1),
            "left_sides": LEFT[answers.patterns],
            "right_sides": RIGHT[answers.patterns],
            "p_sun": p_sun(answers.complexity, weather_map)[answers.patterns],
            "weather": np.where(answers.sun, "sun", "rain"),
            "response": np.where(answers.said_sun, "sun", "rain"),
            "correct": (answers.sun == answers.said_sun).astype(int),
        }
    )
