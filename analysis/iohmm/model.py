"""The IOHMM-GLM, and what it infers from trials."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.iohmm import kernels
from ruleshift.analysis.iohmm.sequences import MAX_LAG, Sequences, extend_history, history_names, past_trial
from ruleshift.analysis.iohmm.vectors import lanes_for
from ruleshift.core.arrays import Floats, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count

MAX_STATES = 8
TABLES = ("initial", "transition", "choice")
NAMES = ("persist", "preferred", "random", "avoid")
Data: TypeAlias = pd.DataFrame | Sequences
_LAG_OF_HISTORIES = {4**lag: lag for lag in range(1, MAX_LAG + 1)}


def check_states(states: int) -> None:
    """Refuse a number of states that no model can have."""
    if not 1 <= states <= MAX_STATES:
        raise RuleshiftError(f"states is {states}; expected 1 to {MAX_STATES}.")


class _Forward(NamedTuple):
    """What `kernels.forward` finds for one chain."""

    loglik: float
    alpha: Floats
    scale: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model(Summarised):
    """How one participant chooses features (Goudar et al., Eq. 1 and 2), with K states and H = 4^lag histories.

    Each feature has a hidden state s. On trial t, with h the feature's history of choices and rewards::

        p(s_t = j | s_t-1 = i, h) = transition[h, i, j]
        p(chosen | s_t = j, h) = choice[j, h]

    Since h is one-hot, these tables are the paper's GLMs in another form. At lag 1 the histories are NC-, NC+, C- and
    C+: not chosen or chosen, on a trial that was not rewarded or rewarded.

    The methods take one participant's trials. Each session's first `lag` trials are history only, which leaves T
    modelled trials of F features. Tables of those trials are indexed by `participant`, `session` and `trial`.

    Parameters
    ----------
    initial : numpy.ndarray, shape (K,)
        The probability of each state on a session's first modelled trial.
    transition : numpy.ndarray, shape (H, K, K)
        The probability of each move between states, by history.
    choice : numpy.ndarray, shape (K, H)
        The probability that a feature is chosen, by state and history.
    names : tuple of str or None
        The states' names, if the fit supports them.
    converged : bool
        False if the fit used up its iterations.
    """

    initial: Floats
    transition: Floats
    choice: Floats
    names: tuple[str, ...] | None = None
    converged: bool = True

    def __post_init__(self) -> None:
        states, histories = self.choice.shape if self.choice.ndim == 2 else (0, 0)
        if not 1 <= states <= MAX_STATES or histories not in _LAG_OF_HISTORIES:
            raise RuleshiftError(f"choice has the shape {self.choice.shape}; expected (1 to {MAX_STATES}, 4^lag)")
        _check_distributions("initial", self.initial, (states,))
        _check_distributions("transition", self.transition, (histories, states, states))
        if not ((self.choice >= 0) & (self.choice <= 1)).all():
            raise RuleshiftError("choice must hold probabilities, from 0 to 1")
        if self.names:
            known_names = set(self.names) & set(NAMES)
            if len(self.names) != states or len(known_names) != states:
                raise RuleshiftError(f"the states are {self.names}; expected {states} of {', '.join(NAMES)}")

    @property
    def states(self) -> int:
        """The number of hidden states, K."""
        return len(self.initial)

    @property
    def lag(self) -> int:
        """The number of earlier trials that make up a history."""
        return _LAG_OF_HISTORIES[len(self.transition)]

    @property
    def free_parameters(self) -> int:
        """The number of probabilities in the tables, less one for each row that must sum to 1."""
        histories = len(self.transition)
        initial = self.states - 1
        transition = histories * self.states * (self.states - 1)
        return initial + transition + self.choice.size

    @property
    def labels(self) -> tuple[str, ...]:
        """The states' names if they have any, and otherwise state_1, state_2 and so on."""
        return self.names or tuple(f"state_{number}" for number in range(1, self.states + 1))

    def score(self, trials: Data) -> float:
        """Compute the log-likelihood of all feature choices.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        float
            In nats, summed over trials and features. A choice that the model rules out costs 69 nats.
        """
        return self._forward(self.sequences(trials).chain).loglik

    def aic(self, trials: Data) -> float:
        """Compute Akaike's information criterion.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        float
            Twice `free_parameters`, minus twice `score`. Lower is better.
        """
        return 2 * self.free_parameters - 2 * self.score(trials)

    def bic(self, trials: Data) -> float:
        """Compute the Bayesian information criterion, with each feature on each trial as one observation.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        float
            The product of `free_parameters` and ln(T × F), minus twice `score`. Lower is better.
        """
        data = self.sequences(trials)
        observations = max(data.chosen.size, 1)
        return self.free_parameters * np.log(observations) - 2 * self.score(data)

    def filter(self, trials: Data) -> pd.DataFrame:
        """Infer each feature's state on each trial, from that trial and the earlier ones.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        pandas.DataFrame, shape (T, F × K)
            Probabilities, with a column for each (`feature`, `state`).
        """
        data = self.sequences(trials)
        alpha = self._forward(data.chain).alpha
        return self._state_probabilities(data, alpha[1:])

    def smooth(self, trials: Data) -> pd.DataFrame:
        """Infer each feature's state on each trial, from the whole session.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        pandas.DataFrame, shape (T, F × K)
            Probabilities, with a column for each (`feature`, `state`).
        """
        data = self.sequences(trials)
        return self._state_probabilities(data, self._forward_times_backward(data.chain)[1:])

    def viterbi(self, trials: Data) -> pd.DataFrame:
        """Find each feature's likeliest path through the states.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        pandas.DataFrame, shape (T, F)
            Indices into `labels`, with a column for each feature.
        """
        data = self.sequences(trials)
        return pd.DataFrame(self.path(data), index=data.index, columns=data.features)

    def predict(self, trials: Data) -> pd.DataFrame:
        """Predict whether each feature is chosen on each trial, from the earlier trials only.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        pandas.DataFrame, shape (T, F)
            Probabilities, with a column for each feature.
        """
        data = self.sequences(trials)
        return pd.DataFrame(self.predictions(data), index=data.index, columns=data.features)

    def sample(self, trials: Data, rng: np.random.Generator) -> tuple[Sequences, Ints]:
        """Draw new feature choices under the rewards of some trials.

        Features are drawn independently, as the model assumes, so they need not make up a card. To have the model
        play the task itself, use ``simulate(study, name, models=file)``.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials, which give the sessions, the features and the rewards.
        rng : numpy.random.Generator
            The source of the draws.

        Returns
        -------
        sample : Sequences
            The choices. They can be scored and fitted as trials can.
        states : numpy.ndarray of int, shape (T, F)
            The states that they were drawn in, as indices into `labels`.
        """
        data = self.sequences(trials)
        features = len(data.features)
        _, was_rewarded = past_trial(data.history, 0)
        history = data.history.copy()
        chosen = np.zeros_like(data.chosen)
        states = np.zeros_like(data.history)
        for t, is_first in enumerate(data.first):
            if is_first:
                chances = self.initial
            else:
                history[t] = extend_history(history[t - 1], chosen[t - 1], was_rewarded[t], self.lag)
                chances = self.transition[history[t], states[t - 1]]
            # The state is the number of cumulative probabilities that a uniform draw exceeds.
            thresholds = chances.cumsum(axis=-1)[..., :-1]
            states[t] = (rng.random((features, 1)) > thresholds).sum(axis=1)
            chosen[t] = rng.random(features) < self.choice[states[t], history[t]]
        return replace(data, history=history, chosen=chosen), states

    def sequences(self, trials: Data) -> Sequences:
        """Encode trials at the model's lag. Passing the result to several methods saves encoding them each time.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials.

        Returns
        -------
        Sequences
            The modelled trials.
        """
        if not isinstance(trials, Sequences):
            return Sequences.of(trials, self.lag)
        if trials.lag != self.lag:
            raise RuleshiftError(f"The sequences have lag {trials.lag}, and the model {self.lag}.")
        return trials

    def path(self, data: Sequences) -> Ints:
        """Give the values of `viterbi` as an array.

        Parameters
        ----------
        data : Sequences
            The result of `sequences`.

        Returns
        -------
        numpy.ndarray of int, shape (T, F)
            Indices into `labels`.
        """
        return data.unchain(kernels.viterbi(np.log(self.steps), data.chain))

    def predictions(self, data: Sequences) -> Floats:
        """Give the values of `predict` as an array.

        Parameters
        ----------
        data : Sequences
            The result of `sequences`.

        Returns
        -------
        numpy.ndarray, shape (T, F)
            The probability that each feature is chosen.
        """
        alpha = self._forward(data.chain).alpha
        return data.unchain(kernels.predict(self.steps.sum(axis=2), data.chain, alpha))

    @cached_property
    def steps(self) -> Floats:
        """For each symbol of `Sequences.chain`, p(next state, that choice | state), with the shape (4 H, K, K)."""
        width = self._matrices.shape[1]
        return self._matrices.reshape(-1, width, width)[:, : self.states, : self.states]

    @cached_property
    def _matrices(self) -> Floats:
        """`steps`, padded and stacked as the kernels take them."""
        width = len(lanes_for(self.states))
        symbols = 4 * len(self.transition)
        matrices = np.zeros((symbols * width, width))
        either_choice = np.stack([1 - self.choice, self.choice], axis=-1)
        tables = [np.array(table, dtype=float, order="C") for table in (self.initial, self.transition, either_choice)]
        kernels.fill_steps(matrices, *tables)
        return matrices

    def _forward(self, chain: Ints) -> _Forward:
        lanes = lanes_for(self.states)
        alpha = np.empty((len(chain) + 1, len(lanes)))
        scale = np.empty(len(chain) + 1)
        loglik = kernels.forward(lanes, self._matrices, chain, alpha, scale)
        return _Forward(loglik, alpha, scale)

    def _forward_times_backward(self, chain: Ints) -> Floats:
        _, alpha, scale = self._forward(chain)
        transposed = np.zeros_like(self._matrices)
        kernels.transpose(self._matrices, transposed, len(self.steps))
        beta = np.empty_like(alpha)
        unused_gradient = np.zeros_like(transposed)
        kernels.backward(lanes_for(self.states), transposed, chain, alpha, scale, beta, unused_gradient)
        beta *= alpha  # In place, since these arrays can be large.
        return beta

    def _state_probabilities(self, data: Sequences, weights: Floats) -> pd.DataFrame:
        """The table of `filter` or `smooth`, from weights for each step of the chain. It normalises them in place."""
        weights = weights[:, : self.states]
        weights /= weights.sum(axis=1, keepdims=True)
        columns = pd.MultiIndex.from_product([data.features, self.labels], names=["feature", "state"])
        values = data.unchain(weights).reshape(len(data.first), len(columns))
        return pd.DataFrame(values, index=data.index, columns=columns, copy=False)

    def _summary(self) -> str:
        names = ", ".join(self.names) if self.names else "unnamed"
        warning = "" if self.converged else ", not converged"
        return f"{count(self.states, 'state')} ({names}), lag {self.lag}{warning}"

    def _overview(self) -> pd.DataFrame:
        columns = [f"p(chosen | {label})" for label in self.labels]
        table = pd.DataFrame(self.choice.T.round(3), columns=columns)
        table.insert(0, "history", history_names(self.lag))
        return table


def _check_distributions(name: str, table: Floats, shape: tuple[int, ...]) -> None:
    if table.shape != shape:
        raise RuleshiftError(f"{name} has the shape {table.shape}; expected {shape}")
    rows_sum_to_one = (abs(table.sum(axis=-1) - 1) < 1e-3).all()
    if not ((table >= 0).all() and rows_sum_to_one):
        raise RuleshiftError(f"{name} must hold probabilities that sum to 1 in each row")
