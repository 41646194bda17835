"""A study's design, as simulations need it; and the weather task, played without screens."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ruleshift.analysis.dlr.comparison import RunFit, fit_encoded
from ruleshift.analysis.dlr.likelihood import Run, active_units, replay
from ruleshift.analysis.rivals.playing import Design
from ruleshift.core.arrays import Bools, Ints
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.experiments.wpt.rules import STRATEGIES, draw_patterns, p_sun
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.stimuli.cards import DIMENSIONS

_SHIFTS = {"other": (3 / 11, 0.0), "any": (3 / 12, 1 / 12), "balanced": (0.5, 0.0)}


def card_design(settings: WcstSettings, trials: int | None = None) -> Design:
    """Where sessions are not limited, there is one."""
    sessions = [trials or settings.trials] * (settings.sessions or 1)
    return Design(settings.species, DIMENSIONS, settings.criterion.rule, sessions, *_SHIFTS[settings.next_rule])


class Forecaster(NamedTuple):
    """A DLR learner. At the rate 0 it guesses."""

    strategy: str
    rate: float


Person = Mapping[str, Forecaster]
"""By task."""


class Played(NamedTuple):
    task: str
    patterns: Ints
    sun: Bools
    said_sun: Bools

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.sun == self.said_sun))

    def fit(self) -> RunFit:
        runs = {name: Run(active_units(name, self.task)[self.patterns], self.sun, self.said_sun) for name in STRATEGIES}
        return fit_encoded(self.task, runs)


def forecast(
    player: Forecaster, settings: WptSettings, task: str, schedule: str, trials: int, rng: np.random.Generator
) -> Played:
    """One run. A learner learns from the weather and not from its own answers, so these can be drawn afterwards."""
    patterns = draw_patterns(schedule, trials, rng, settings.schedule.interval_share, settings.schedule.spread)
    sun = rng.random(trials) < p_sun(task, settings.weather)[patterns]
    log_odds = replay(Run(active_units(player.strategy, task)[patterns], sun, sun), player.rate, 1.0)[0]
    return Played(task, patterns, sun, rng.logistic(size=trials) < log_odds)
