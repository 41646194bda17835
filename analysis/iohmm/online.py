"""Following a session one trial at a time."""

from collections.abc import Collection, Sequence

import numpy as np

from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.sequences import encode, extend_history
from ruleshift.core.arrays import Bools, Floats
from ruleshift.core.errors import RuleshiftError


class Filter:
    """The states of one session's F `features`, given its trials so far. Each update costs the same.

    Until the session has `model.lag` trials of history, `belief` is the model's initial distribution.
    """

    def __init__(self, model: Model, features: Sequence[str]) -> None:
        self.model, self.features = model, list(features)
        self.belief: Floats = np.tile(model.initial, (len(features), 1))
        """(F, K): p(state | trials so far), as a row of `Model.filter`."""
        self.trials = 0
        self._history = np.zeros(len(features), dtype=np.int64)

    def update(self, chosen: Collection[str], rewarded: bool) -> Floats:
        """Take in a trial: the chosen card's features (none, without a choice) and its reward. Returns `belief`."""
        if unknown := set(chosen) - set(self.features):
            raise RuleshiftError(f"There is no feature {min(unknown)!r}; expected some of {', '.join(self.features)}.")
        was_chosen = np.array([feature in chosen for feature in self.features])
        if self.trials >= self.model.lag:
            joint = self._step(was_chosen)
            self.belief = joint / joint.sum(axis=1, keepdims=True)
        self._history = extend_history(self._history, was_chosen, int(rewarded), self.model.lag)
        self.trials += 1
        return self.belief

    def predict(self) -> Floats:
        """(F,): p(chosen on the next trial), as a row of `Model.predict`."""
        return self._step(np.ones(len(self.features), dtype=bool)).sum(axis=1)

    def _step(self, chosen: Bools) -> Floats:
        symbols = encode(self._history, chosen, self.trials <= self.model.lag, self.model.lag)
        return np.einsum("fi,fij->fj", self.belief, self.model.steps[symbols])
