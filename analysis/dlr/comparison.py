"""Comparing the models of one run with each other, and with guessing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaln, entr, expit, log_expit, softmax, xlogy

from ruleshift.analysis.dlr.evidence import Fit, Prior, fit
from ruleshift.analysis.dlr.likelihood import LEARNERS, Run, active_units, encode, replay
from ruleshift.core.arrays import Floats, Ints
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.reading.dataframes import as_read

GUESSING = ("chance", "bias")
DEFAULT_PRIOR = Prior()


@dataclass(frozen=True, eq=False)
class Verdict:
    """Which model the evidence favours."""

    fits: dict[str, Fit]
    """By name: the learning models, and the two ways of guessing."""

    def best_of(self, names: tuple[str, ...]) -> str:
        return max(names, key=lambda name: self.fits[name].log_evidence)

    @property
    def best_learner(self) -> str:
        return self.best_of(tuple(name for name in self.fits if name not in GUESSING))

    @property
    def evidence_over_guessing(self) -> float:
        """The log Bayes factor of the best learning model against the better way of guessing."""
        return self.fits[self.best_learner].log_evidence - self.fits[self.best_of(GUESSING)].log_evidence

    @property
    def best_model(self) -> str:
        """The learning model with the most evidence, or 'guessing' if it does not beat both ways of guessing."""
        # With nothing to explain, evidences differ only by rounding.
        return self.best_learner if self.evidence_over_guessing > 1e-3 else "guessing"


@dataclass(frozen=True, eq=False)
class RunFit(Verdict):
    """All models of one run."""

    task: str
    runs: dict[str, Run]

    @cached_property
    def running_probabilities(self) -> Floats:
        """(answered trials, 3), by Eq. 5: from 1/3 each, on each strategy's prediction at its fitted parameters."""
        log_odds = np.column_stack([replay(self.runs[name], *self.fits[name].parameters)[0] for name in STRATEGIES])
        signs = np.where(self.runs["rule"].said_sun, 1, -1)[:, None]
        return softmax(log_expit(signs * log_odds).cumsum(axis=0), axis=1)

    @property
    def entropy_bits(self) -> Floats:
        """(answered trials,), by Eq. 6."""
        return entropy_bits(self.running_probabilities)

    def learned_map(self, model: str) -> Floats:
        """(25,): the model's probability of answering Sun to each pattern, after the last trial."""
        weights = replay(self.runs[model], *self.fits[model].parameters)[1]
        return expit(weights[active_units(model, self.task)].sum(axis=1))


def fit_run(
    trials: pd.DataFrame, prior: Prior = DEFAULT_PRIOR, *, elemental: bool = False, separate: bool = False
) -> RunFit:
    """Fit one participant's trials of one task: the paper's three models, guessing, and on request `elemental`.

    With `separate`, λ acts on the response alone, so that α and λ can each be estimated.
    """
    trials = as_read(trials, "wpt")
    return fit_encoded(trials["task"].iloc[0], encode(trials, LEARNERS if elemental else STRATEGIES), prior, separate)


def fit_encoded(task: str, runs: dict[str, Run], prior: Prior = DEFAULT_PRIOR, separate: bool = False) -> RunFit:
    fits = {name: fit(run, prior, separate) for name, run in runs.items()}
    return RunFit(fits | guessing(np.bincount(~runs["rule"].said_sun, minlength=2)), task, runs)


def entropy_bits(probabilities: Floats) -> Floats:
    return entr(probabilities).sum(axis=-1) / np.log(2)


def guessing(counts: Ints) -> dict[str, Fit]:
    """For so many answers of Sun and Rain: a fair coin, and one whose bias has a uniform prior. Both are exact."""
    chance = float(-counts.sum() * np.log(2))
    biased = float(xlogy(counts, counts / max(counts.sum(), 1)).sum())
    return {"chance": Fit(chance, chance), "bias": Fit(biased, float(betaln(*(counts + 1))))}
