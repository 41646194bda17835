"""Following a run one trial at a time, when later trials are unknown."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ruleshift.analysis.dlr.comparison import DEFAULT_PRIOR, Verdict, entropy_bits, guessing
from ruleshift.analysis.dlr.evidence import Fit, Prior, log_prior_of_shares
from ruleshift.analysis.dlr.likelihood import Run, active_units, learn
from ruleshift.core.arrays import Floats
from ruleshift.experiments.wpt.rules import PATTERNS, STRATEGIES, pattern


class Posterior:
    """Each strategy's posterior over its rate, on a fixed grid. Each update costs the same.

    A trial is scored by the prediction averaged over the posterior so far. The product of those scores is the
    evidence of `fit_run` for the trials so far.
    """

    def __init__(self, task: str, prior: Prior = DEFAULT_PRIOR) -> None:
        shares, log_prior = log_prior_of_shares(prior)
        self._rates, self._ones = prior.max_noise * expit(shares), np.ones(len(shares))
        self._units = {name: active_units(name, task) for name in STRATEGIES}
        self._weights = {name: np.zeros((PATTERNS, len(shares))) for name in STRATEGIES}
        self._log_joint = {name: log_prior - logsumexp(log_prior) for name in STRATEGIES}
        self._answers = np.zeros(2, dtype=int)

    def update(self, left_sides: int, right_sides: int, weather: str, response: str) -> None:
        """Take in an answered trial."""
        outcomes = np.array([weather == "sun"]), np.array([response == "sun"])
        for name, units in self._units.items():
            trial = Run(units[[pattern(left_sides, right_sides)]], *outcomes)
            self._log_joint[name] += learn(trial, self._rates, self._ones, self._weights[name], np.empty((0, 0)))
        self._answers[int(response != "sun")] += 1

    @property
    def log_evidence(self) -> Floats:
        """(3,), in the order of `STRATEGIES`."""
        return logsumexp(list(self._log_joint.values()), axis=1)

    @property
    def probabilities(self) -> Floats:
        return softmax(self.log_evidence)

    @property
    def entropy_bits(self) -> float:
        return float(entropy_bits(self.probabilities))

    @property
    def verdict(self) -> Verdict:
        learners = {name: Fit(np.nan, value) for name, value in zip(STRATEGIES, self.log_evidence, strict=True)}
        return Verdict(learners | guessing(self._answers))

    def learned_map(self, model: str) -> Floats:
        """(25,): the model's probability of answering Sun to each pattern next."""
        return expit(self._weights[model][self._units[model][:, 0]]) @ softmax(self._log_joint[model])
