"""The IOHMM-GLM, and what it infers from trials."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm import kernels
from ruleshift.analysis.iohmm.sequences import MAX_LAG, Sequences, extend_history
from ruleshift.analysis.iohmm.vectors import lanes_for
from ruleshift.core.arrays import Floats, Ints
from ruleshift.core.errors import RuleshiftError

MAX_STATES = 8
TABLES = ("initial", "transition", "choice")
NAMES = ("persist", "preferred", "random", "avoid")
Data: TypeAlias = pd.DataFrame | Sequences


def check_states(states: int) -> None:
    """Refuse a number of states that no model can have."""
    if not 1 <= states <= MAX_STATES:
        raise RuleshiftError(f"states is {states}; expected 1 to {MAX_STATES}.")


@dataclass(frozen=True, eq=False)
class Model:
    """How one participant chooses features (Goudar et al., Eq. 1-2), with K states and H = 4^lag histories.

    Each feature has a hidden state s. On trial t, with h the feature's history of choices and rewards,

        p(s_t = j | s_t-1 = i, h) = transition[h, i, j]        p(chosen | s_t = j, h) = choice[j, h]

    Since h is one-hot, these tables are the paper's GLMs in another form. Methods take one participant's trials.
    """

    initial: Floats
    """(K,)"""
    transition: Floats
    """(H, K, K)"""
    choice: Floats
    """(K, H)"""
    names: tuple[str, ...] | None = None
    """The states' names, if the fit supports them."""
    converged: bool = True

    def __post_init__(self) -> None:
        states, histories = self.choice.shape if self.choice.ndim == 2 else (0, 0)
        if not (1 <= states <= MAX_STATES and histories in [4**lag for lag in range(1, MAX_LAG + 1)]):
            raise RuleshiftError(f"choice has the shape {self.choice.shape}; expected (1 to {MAX_STATES}, 4^lag)")
        for name, shape in (("initial", (states,)), ("transition", (histories, states, states))):
            if (table := getattr(self, name)).shape != shape:
                raise RuleshiftError(f"{name} has the shape {table.shape}; expected {shape}")
            if not ((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < 1e-3).all()):
                raise RuleshiftError(f"{name} must hold probabilities that sum to 1 in each row")
        if not ((self.choice >= 0) & (self.choice <= 1)).all():
            raise RuleshiftError("choice must hold probabilities, from 0 to 1")
        if self.names and not len(self.names) == len(set(self.names) & set(NAMES)) == states:
            raise RuleshiftError(f"the states are {self.names}; expected {states} of {', '.join(NAMES)}")

    @property
    def states(self) -> int:
        return len(self.initial)

    @property
    def lag(self) -> int:
        return self.choice.shape[1].bit_length() // 2

    @property
    def free_parameters(self) -> int:
        return self.states - 1 + len(self.transition) * self.states**2

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names or tuple(f"state_{number}" for number in range(1, self.states + 1))

    def sequences(self, trials: Data) -> Sequences:
        if not isinstance(trials, Sequences):
            return Sequences.of(trials, self.lag)
        if trials.lag != self.lag:
            raise RuleshiftError(f"The sequences have lag {trials.lag}, and the model {self.lag}.")
        return trials

    def score(self, trials: Data) -> float:
        """The log-likelihood of all feature choices, in nats."""
        return self._forward(self.sequences(trials).chain)[0]

    def filter(self, trials: Data) -> pd.DataFrame:
        """p(state | this trial and earlier ones), with a row a trial and a column a (feature, state)."""
        data = self.sequences(trials)
        return self._by_state(data, self._forward(data.chain)[1][1:])

    def smooth(self, trials: Data) -> pd.DataFrame:
        """p(state | the whole session), shaped like `filter`."""
        data = self.sequences(trials)
        chain, transposed = data.chain, np.zeros_like(self._matrices)
        _, alpha, scale = self._forward(chain)
        beta = np.empty_like(alpha)
        kernels.transpose(self._matrices, transposed, len(self.steps))
        kernels.backward(lanes_for(self.states), transposed, chain, alpha, scale, beta, np.zeros_like(transposed))
        beta *= alpha
        del alpha
        return self._by_state(data, beta[1:])

    def viterbi(self, trials: Data) -> pd.DataFrame:
        """The likeliest path, as indices into `labels`, with a row a trial and a column a feature."""
        data = self.sequences(trials)
        return pd.DataFrame(self.path(data), index=data.index, columns=data.features)

    def path(self, data: Sequences) -> Ints:
        """`viterbi`, as an array (T, F)."""
        return data.unchain(kernels.viterbi(np.log(self.steps), data.chain))

    def predict(self, trials: Data) -> pd.DataFrame:
        """p(feature is chosen | earlier trials only), shaped like `viterbi`."""
        data = self.sequences(trials)
        return pd.DataFrame(self.predictions(data), index=data.index, columns=data.features)

    def predictions(self, data: Sequences) -> Floats:
        """`predict`, as an array (T, F)."""
        return data.unchain(kernels.predict(self.steps.sum(axis=2), data.chain, self._forward(data.chain)[1]))

    def sample(self, trials: Data, rng: np.random.Generator) -> tuple[Sequences, Ints]:
        """Draw new feature choices, and their states (T, F), under the rewards of `trials`.

        Features are drawn independently, as the model assumes, so they need not make up a card. The result can
        be scored and fitted like trials. To play the task itself, see `agent.model_agent`.
        """
        data = self.sequences(trials)
        history, chosen, states = data.history.copy(), data.chosen.copy(), np.zeros_like(data.history)
        for t, first in enumerate(data.first):
            if not first:
                history[t] = extend_history(history[t - 1], chosen[t - 1], data.history[t] % 2, self.lag)
            chances = self.initial if first else self.transition[history[t], states[t - 1]]
            states[t] = (chances.cumsum(axis=-1)[..., :-1] < rng.random((history.shape[1], 1))).sum(axis=1)
            chosen[t] = rng.random(history.shape[1]) < self.choice[states[t], history[t]]
        return replace(data, history=history, chosen=chosen), states

    def aic(self, trials: Data) -> float:
        return 2 * self.free_parameters - 2 * self.score(trials)

    def bic(self, trials: Data) -> float:
        """With each feature on each trial as one observation."""
        data = self.sequences(trials)
        return self.free_parameters * np.log(max(data.chosen.size, 1)) - 2 * self.score(data)

    @cached_property
    def steps(self) -> Floats:
        """(symbols, K, K): the matrix of each symbol of `sequences.encode`."""
        width = self._matrices.shape[1]
        return self._matrices.reshape(-1, width, width)[:, : self.states, : self.states]

    @cached_property
    def _matrices(self) -> Floats:
        width = len(lanes_for(self.states))
        matrices = np.zeros((4 * len(self.transition) * width, width))
        tables = self.initial, self.transition, np.stack([1 - self.choice, self.choice], axis=-1)
        kernels.fill_steps(matrices, *(np.array(table, dtype=float, order="C") for table in tables))
        return matrices

    def _forward(self, chain: Ints) -> tuple[float, Floats, Floats]:
        lanes = lanes_for(self.states)
        alpha, scale = np.empty((len(chain) + 1, len(lanes))), np.empty(len(chain) + 1)
        return kernels.forward(lanes, self._matrices, chain, alpha, scale), alpha, scale

    def _by_state(self, data: Sequences, weights: Floats) -> pd.DataFrame:
        weights = weights[:, : self.states]
        columns = pd.MultiIndex.from_product([data.features, self.labels], names=["feature", "state"])
        weights /= weights.sum(axis=1, keepdims=True)
        values = data.unchain(weights)
        return pd.DataFrame(values.reshape(len(values), len(columns)), index=data.index, columns=columns, copy=False)
