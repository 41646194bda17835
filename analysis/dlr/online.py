"""Following a run one trial at a time, when later trials are unknown."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ruleshift.analysis.dlr.comparison import Verdict, entropy_bits, guessing
from ruleshift.analysis.dlr.evidence import Fit
from ruleshift.analysis.dlr.likelihood import Run, learn
from ruleshift.analysis.dlr.models import active_units
from ruleshift.analysis.dlr.prior import DEFAULT_PRIOR, Prior, log_prior_of_shares
from ruleshift.core.arrays import Floats
from ruleshift.experiments.wpt.rules import PATTERNS, STRATEGIES, pattern


class Posterior:
    """Each strategy's posterior over its rate, on a fixed grid. Each update costs the same.

    A trial is scored by the prediction averaged over the posterior so far. The product of those scores is the
    evidence of `fit_run` for the trials so far.
    """

    def __init__(self, complexity: str, prior: Prior = DEFAULT_PRIOR) -> None:
        shares, log_prior = log_prior_of_shares(prior)
        self._rates = prior.max_noise * expit(shares)
        self._noises = np.ones(len(shares))
        self._units = {name: active_units(name, complexity) for name in STRATEGIES}
        self._weights = {name: np.zeros((PATTERNS, len(shares))) for name in STRATEGIES}
        self._log_joint = {name: log_prior - logsumexp(log_prior) for name in STRATEGIES}
        self._sun_and_rain = np.zeros(2, dtype=int)  # how often each was answered

    def update(self, left_sides: int, right_sides: int, weather: str, response: str) -> None:
        """Take in an answered trial."""
        patterns = [pattern(left_sides, right_sides)]
        sun = np.array([weather == "sun"])
        said_sun = np.array([response == "sun"])
        for name, units in self._units.items():
            trial = Run(units[patterns], sun, said_sun)
            self._log_joint[name] += learn(trial, self._rates, self._noises, self._weights[name], np.empty((0, 0)))
        self._sun_and_rain[0 if response == "sun" else 1] += 1

    @property
    def log_evidence(self) -> Floats:
        """(3,), in the order of `STRATEGIES`."""
        return logsumexp(list(self._log_joint.values()), axis=1)

    @property
    def probabilities(self) -> Floats:
        """(3,), in the order of `STRATEGIES`."""
        return softmax(self.log_evidence)

    @property
    def entropy_bits(self) -> float:
        return float(entropy_bits(self.probabilities))

    @property
    def verdict(self) -> Verdict:
        evidences = zip(STRATEGIES, self.log_evidence, strict=True)
        learners = {name: Fit(loglik=np.nan, log_evidence=evidence) for name, evidence in evidences}
        return Verdict(learners | guessing(self._sun_and_rain))

    def learned_map(self, model: str) -> Floats:
        """(25,): the model's probability of answering Sun to each pattern next."""
        unit_of_pattern = self._units[model][:, 0]  # each of the three strategies uses one weight a pattern
        return expit(self._weights[model][unit_of_pattern]) @ softmax(self._log_joint[model])
