"""Comparing the three strategies with each other, and with guessing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import betaln, entr, softmax, xlogy

from ruleshift.analysis.dlr.evidence import Fit, Prior, fit
from ruleshift.analysis.dlr.likelihood import Floats, Run, encode, score_responses
from ruleshift.experiments.wpt.rules import STRATEGIES

GUESSING = ("chance", "bias")
DEFAULT_PRIOR = Prior()


def fit_run(trials: pd.DataFrame, prior: Prior = DEFAULT_PRIOR) -> tuple[dict[str, Fit], Floats]:
    """Each model's fit to one run, and the strategies' running probabilities (answered trials, 3)."""
    runs = encode(trials)
    fits = {name: fit(run, prior) for name, run in runs.items()}
    return fits | _guessing(runs["rule"]), running_probabilities(runs, fits)


def running_probabilities(runs: Mapping[str, Run], fits: Mapping[str, Fit]) -> Floats:
    """Eq. 5: from 1/3 each, by Bayes' rule on each strategy's prediction at its fitted rate."""
    scores = np.column_stack([score_responses(runs[name], fits[name].rate) for name in STRATEGIES])
    return softmax(scores.cumsum(axis=0), axis=1)


def mean_entropy_bits(probabilities: Floats) -> float:
    """Eq. 6, averaged over trials."""
    return float(entr(probabilities).sum(axis=1).mean() / np.log(2)) if len(probabilities) else np.nan


def best_model(fits: Mapping[str, Fit]) -> str:
    """The strategy with the most evidence, or 'guessing' if none beats both ways of guessing."""
    if evidence_over_guessing(fits) < 1e-3:  # with nothing to explain, evidences differ only by rounding
        return "guessing"
    return max(STRATEGIES, key=lambda name: fits[name].log_evidence)


def evidence_over_guessing(fits: Mapping[str, Fit]) -> float:
    """The log Bayes factor of the best strategy against the better way of guessing."""
    return max(fits[name].log_evidence for name in STRATEGIES) - max(fits[name].log_evidence for name in GUESSING)


def _guessing(run: Run) -> dict[str, Fit]:
    """A fair coin, and a coin whose bias has a uniform prior. Their evidence is exact."""
    counts = np.array([run.said_sun.sum(), (~run.said_sun).sum()])
    chance = float(-counts.sum() * np.log(2))
    biased = float(xlogy(counts, counts / max(counts.sum(), 1)).sum())
    return {
        "chance": Fit(np.nan, chance, chance, np.nan),
        "bias": Fit(np.nan, biased, float(betaln(*(counts + 1))), np.nan),
    }
