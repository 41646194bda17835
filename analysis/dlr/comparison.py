"""Comparing the models of one run with each other, and with guessing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaln, entr, expit, log_expit, softmax, xlogy

from ruleshift.analysis.dlr.evidence import Fit, fit
from ruleshift.analysis.dlr.likelihood import Answers, Run, encode, read_answers, replay
from ruleshift.analysis.dlr.models import NO_WEIGHT, PAPERS_MODELS, Model, active_units, with_models
from ruleshift.analysis.dlr.prior import DEFAULT_PRIOR, Prior
from ruleshift.core.arrays import Floats, Ints
from ruleshift.experiments.wpt.rules import STRATEGIES

GUESSING = ("chance", "bias")
_ROUNDING = 1e-3  # nats; in a run with nothing to explain, evidences differ by no more than this


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Which model the evidence favours."""

    fits: dict[str, Fit]
    """By name: the learning models, and the two ways of guessing."""

    def best_of(self, names: Sequence[str]) -> str:
        """Find the model with the most evidence among some of those that were fitted.

        Parameters
        ----------
        names : sequence of str
            Keys of `fits`.

        Returns
        -------
        str
            One of `names`; in a tie, the first.
        """
        return max(names, key=lambda name: self.fits[name].log_evidence)

    @property
    def best_learner(self) -> str:
        """The learning model with the most evidence, even if guessing has more."""
        return self.best_of([name for name in self.fits if name not in GUESSING])

    @property
    def evidence_over_guessing(self) -> float:
        """The log Bayes factor of the best learning model against the better way of guessing, in nats."""
        return self.fits[self.best_learner].log_evidence - self.fits[self.best_of(GUESSING)].log_evidence

    @property
    def best_model(self) -> str:
        """The learning model with the most evidence, or "guessing" if it does not beat both ways of guessing."""
        return self.best_learner if self.evidence_over_guessing > _ROUNDING else "guessing"

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.best_model} is favoured among {', '.join(self.fits)}; "
            f"evidence over guessing {self.evidence_over_guessing:.1f} nats>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class RunFit(Verdict):
    """All models of one run, as :func:`fit_run` returns them.

    Parameters
    ----------
    fits : dict of str to Fit
        By name: each learning model, a fair coin (``chance``) and a biased coin (``bias``).
    runs : dict of str to Run
        The answered trials, as each learning model sees them.
    units : dict of str to numpy.ndarray
        For each learning model, the indices of the weights that each of the 25 patterns uses.

    Attributes
    ----------
    best_model : str
        The learning model with the most evidence, or "guessing" if it does not beat both coins.
    best_learner : str
        The learning model with the most evidence, even if a coin has more.
    evidence_over_guessing : float
        The log Bayes factor of `best_learner` against the better coin, in nats.
    running_probabilities : numpy.ndarray, shape (answered trials, 3)
        After each answered trial, the probabilities of the configural, rule and mixed models (Eq. 5).
    entropy_bits : numpy.ndarray, shape (answered trials,)
        The entropy of those probabilities (Eq. 6).
    """

    runs: dict[str, Run]
    units: dict[str, Ints]

    @cached_property
    def running_probabilities(self) -> Floats:
        """After each answered trial, the probabilities of the configural, rule and mixed models (Eq. 5).

        They start at 1/3 each, and follow each model's predictions at its fitted parameters.
        """
        log_odds = np.column_stack([self._replay(name)[0] for name in STRATEGIES])
        signs = np.where(self.runs["rule"].said_sun, 1, -1)[:, None]
        return softmax(log_expit(signs * log_odds).cumsum(axis=0), axis=1)

    @cached_property
    def entropy_bits(self) -> Floats:
        """After each answered trial, the entropy of `running_probabilities` (Eq. 6)."""
        return entropy_bits(self.running_probabilities)

    def learned_map(self, model: str) -> Floats:
        """Compute a model's probability of answering Sun to each pattern, after the last trial.

        Parameters
        ----------
        model : str
            The name of a learning model that was fitted.

        Returns
        -------
        numpy.ndarray, shape (25,)
            By pattern, which is numbered 5 (left sides - 3) + (right sides - 3).
        """
        _, weights = self._replay(model)
        units = self.units[model]
        return expit(np.where(units == NO_WEIGHT, 0.0, weights[units]).sum(axis=1))

    def _replay(self, model: str) -> tuple[Floats, Floats]:
        return replay(self.runs[model], *self.fits[model].parameters)


def fit_run(
    trials: pd.DataFrame,
    prior: Prior = DEFAULT_PRIOR,
    *,
    elemental: bool = False,
    separate: bool = False,
    models: Iterable[Model] = (),
) -> RunFit:
    """Fit the paper's three learning models and two ways of guessing to one run.

    Parameters
    ----------
    trials : pandas.DataFrame
        One run: one participant's trials of one complexity in one session. Missed trials are skipped.
    prior : Prior
        The prior of the learning rate α and the decision noise λ.
    elemental : bool
        Whether to add the model with a weight for each shape on each side.
    separate : bool
        Whether λ acts on the response alone, so that α and λ can each be estimated.
    models : iterable of subclasses of WeatherModel
        Models of your own, to compare beside the built-in ones.

    Returns
    -------
    RunFit
        Each model's parameters and evidence, and which model is favoured.
    """
    return fit_answers(read_answers(trials), with_models(models, elemental), prior, separate)


def fit_answers(
    answers: Answers, models: Sequence[Model] = PAPERS_MODELS, prior: Prior = DEFAULT_PRIOR, separate: bool = False
) -> RunFit:
    """Fit a run that is given as arrays. `models` is all that are to be fitted, as `with_models` lists them."""
    units = {model.name: active_units(model, answers.complexity) for model in models}
    runs = {name: encode(answers, table) for name, table in units.items()}
    fits = {name: fit(run, prior, separate) for name, run in runs.items()}
    sun_and_rain = np.bincount(~answers.said_sun, minlength=2)
    return RunFit(fits | guessing(sun_and_rain), runs, units)


def entropy_bits(probabilities: Floats) -> Floats:
    """Return the entropy over the last axis."""
    return entr(probabilities).sum(axis=-1) / np.log(2)


def guessing(counts: Ints) -> dict[str, Fit]:
    """Fit a fair coin, and a coin whose bias has a uniform prior, to the counts of Sun and Rain. Both are exact."""
    fair_loglik = float(-counts.sum() * np.log(2))
    biased_loglik = float(xlogy(counts, counts / max(counts.sum(), 1)).sum())
    biased_evidence = float(betaln(*(counts + 1)))
    return {"chance": Fit(fair_loglik, fair_loglik), "bias": Fit(biased_loglik, biased_evidence)}
