"""Following a session one trial at a time."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.sequences import encode, extend_history
from ruleshift.core.arrays import Bools, Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count


class Filter(Summarised):
    """The states of one session's features, given its trials so far. Each update takes the same time.

    Parameters
    ----------
    model : Model
        A model with K states.
    features : sequence of str
        The names of the F features.

    Attributes
    ----------
    belief : numpy.ndarray, shape (F, K)
        The probability of each feature's being in each state, as in a row of `Model.filter`. For the session's first
        `model.lag` trials, it is the model's initial distribution.
    trials : int
        The number of trials taken in.
    """

    def __init__(self, model: Model, features: Sequence[str]) -> None:
        self.model = model
        self.features = list(features)
        self.belief: Floats = np.tile(model.initial, (len(features), 1))
        self.trials = 0
        self._history = np.zeros(len(features), dtype=np.int64)

    def update(self, chosen: Collection[str], rewarded: bool) -> Floats:
        """Take in one trial.

        Parameters
        ----------
        chosen : collection of str
            The chosen card's features. It is empty for a trial without a choice.
        rewarded : bool
            Whether the trial was rewarded.

        Returns
        -------
        numpy.ndarray, shape (F, K)
            The new `belief`.
        """
        unknown = set(chosen) - set(self.features)
        if unknown:
            raise RuleshiftError(f"There is no feature {min(unknown)!r}; expected some of {', '.join(self.features)}.")
        was_chosen = np.array([feature in chosen for feature in self.features])
        if self.trials >= self.model.lag:
            joint = self._step(was_chosen)
            self.belief = joint / joint.sum(axis=1, keepdims=True)
        self._history = extend_history(self._history, was_chosen, int(rewarded), self.model.lag)
        self.trials += 1
        return self.belief

    def predict(self) -> Floats:
        """Predict the next trial.

        Returns
        -------
        numpy.ndarray, shape (F,)
            The probability that each feature is chosen, as in a row of `Model.predict`.
        """
        all_chosen = np.ones(len(self.features), dtype=bool)
        return self._step(all_chosen).sum(axis=1)

    def _step(self, chosen: Bools) -> Floats:
        """(F, K): the joint probability of each state on the next trial, and of these choices on it."""
        is_first = self.trials <= self.model.lag
        symbols = encode(self._history, chosen, is_first, self.model.lag)
        return np.einsum("fi,fij->fj", self.belief, self.model.steps[symbols])

    def _summary(self) -> str:
        features = count(len(self.features), "feature")
        return f"{features} in {count(self.model.states, 'state')}, after {count(self.trials, 'trial')}"

    def _overview(self) -> pd.DataFrame:
        table = pd.DataFrame(self.belief.round(3), columns=list(self.model.labels))
        table.insert(0, "feature", self.features)
        return table
