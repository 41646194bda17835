"""Trials as the model sees them: for each feature, a sequence of (history, chosen) symbols."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ruleshift.core.arrays import Bools, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count
from ruleshift.participants.reading.dataframes import as_read
from ruleshift.participants.wcst.features import features
from ruleshift.participants.wcst.schema import SCHEMA

MAX_LAG = 5
LAPSE = 10  # This many missed trials in a row are taken for a lapse of attention.
HISTORIES = ("NC-", "NC+", "C-", "C+")
"""What one trial can be for a feature: not chosen or chosen, and not rewarded or rewarded.

A history is a number in base 4 with such a digit for each trial. The latest trial is the lowest digit.
"""


def history_names(lag: int) -> list[str]:
    """Each history in words, latest trial first."""
    names = []
    for history in range(4**lag):
        digits = [history // 4**trials_back % 4 for trials_back in range(lag)]
        names.append(" ".join(HISTORIES[digit] for digit in digits))
    return names


def extend_history(history: Ints, chosen: Bools, rewarded: npt.ArrayLike, lag: int) -> Ints:
    """The histories one trial later. The oldest trial drops out."""
    digit = 2 * chosen.astype(np.int16) + np.asarray(rewarded, dtype=np.int16)
    return (4 * history + digit) % 4**lag


def past_trial(history: Ints, trials_back: npt.ArrayLike) -> tuple[Bools, Bools]:
    """Whether the feature was chosen, and whether the trial was rewarded. 0 trials back is a history's latest."""
    # Shifting by two bits drops one digit in base 4.
    shifted = history >> (2 * np.asarray(trials_back, dtype=np.int16))
    return (shifted & 2) > 0, (shifted & 1) > 0


def encode(history: Ints, chosen: Bools, first: npt.ArrayLike, lag: int) -> Ints:
    """One symbol a step. A sequence's `first` step has symbols of its own, which draw the initial state."""
    return 2 * (history + 4**lag * np.asarray(first, dtype=np.int32)) + chosen


@dataclass(frozen=True, repr=False)
class Sequences:
    """One participant's T modelled trials, encoded for each of F features.

    `Model.sample` and `Model.sequences` return these. They can be fitted and scored in place of a table of trials.

    Parameters
    ----------
    participant : str
        The participant's ID.
    species : str
        "human" or "monkey".
    trials : pandas.DataFrame
        The T rows of the participant's table. In a sample, its choices are still the participant's own.
    dimensions : dict of str to list of str
        The features of each dimension.
    lag : int
        The number of earlier trials that make up a history.
    history : numpy.ndarray of int, shape (T, F)
        Each feature's history, as an index into a model's tables.
    chosen : numpy.ndarray of bool, shape (T, F)
        Whether the feature was chosen.
    first : numpy.ndarray of bool, shape (T,)
        Where the hidden states start afresh.
    """

    participant: str
    species: str
    trials: pd.DataFrame
    dimensions: dict[str, list[str]]
    lag: int
    history: Ints
    chosen: Bools
    first: Bools

    def __repr__(self) -> str:
        size = f"{count(len(self.first), 'trial')} of {count(len(self.features), 'feature')}"
        return f"<Sequences of {self.participant!r}: {size}, lag {self.lag}>"

    @classmethod
    def of(cls, trials: pd.DataFrame, lag: int = 1, skip: int | None = None) -> "Sequences":
        """Encode a table of trials.

        Parameters
        ----------
        trials : pandas.DataFrame
            One participant's card-sorting trials. A gap in their numbers counts as the start of a session.
        lag : int
            The number of earlier trials that make up a history, from 1 to 5.
        skip : int, optional
            The number of trials at the start of each session that are history only. It is at least `lag`.

        Returns
        -------
        Sequences
            The remaining trials.
        """
        if not 1 <= lag <= MAX_LAG:
            raise RuleshiftError(f"lag is {lag}; expected 1 to {MAX_LAG}.")
        skip = max(skip or lag, lag)
        trials = as_read(trials, "wcst", gaps=True)
        participants = trials["participant"].nunique()
        if participants != 1:
            raise RuleshiftError(f"These trials are of {participants} participants; a model describes one.")
        participant = trials["participant"].iloc[0]
        dimensions = features(trials)
        if not all(dimensions.values()):
            raise RuleshiftError(f"{participant} has no choices and no cards, so the features are unknown.")

        _refuse_probabilistic_reward(trials)

        chosen = _chosen_features(trials, dimensions)
        rewarded = trials["correct"].to_numpy(dtype=np.int16)[:, None]
        position = _position_in_unbroken_run(trials)
        rows = np.flatnonzero(position >= skip)
        history = np.zeros((len(rows), chosen.shape[1]), dtype=np.int16)
        for trials_back in range(lag, 0, -1):
            history = extend_history(history, chosen[rows - trials_back], rewarded[rows - trials_back], lag)
        return cls(
            participant=participant,
            species=trials["species"].iloc[0],
            trials=trials.iloc[rows],
            dimensions=dimensions,
            lag=lag,
            history=history,
            chosen=chosen[rows],
            first=position[rows] == skip,
        )

    @property
    def features(self) -> list[str]:
        """The F features, dimension by dimension."""
        return [feature for names in self.dimensions.values() for feature in names]

    @property
    def symbols(self) -> int:
        """The number of different symbols that `chain` can hold at this lag."""
        return 4 * 4**self.lag

    @property
    def chance(self) -> float:
        """The probability that a random choice has a given feature."""
        return len(self.dimensions) / len(self.features)

    @property
    def cards(self) -> int:
        """The number of cards that were shown. Without their columns, it is that of a dimension's features."""
        cards, _ = self.layout
        return cards.shape[1]

    @cached_property
    def layout(self) -> tuple[Ints, Ints]:
        """The cards (T, cards, dimensions) as indices of features, and the chosen card (T,). Unknown ones are -1."""
        cards = _cards_shown(self.trials, self.dimensions)
        every_trial = np.arange(len(cards))[:, None, None]
        has_chosen_features = self.chosen[every_trial, cards].all(axis=2)
        if "choice" in self.trials:
            # Two cards can be alike. The number of the chosen one, where it is given, tells them apart.
            number = self.trials["choice"].fillna(0).to_numpy(int)[:, None]
            has_chosen_features &= (number == 0) | (number == np.arange(1, cards.shape[1] + 1))
        is_known = has_chosen_features.any(axis=1) & (cards >= 0).all(axis=(1, 2))
        return cards, np.where(is_known, has_chosen_features.argmax(axis=1), -1)

    @cached_property
    def index(self) -> pd.MultiIndex:
        """The `participant`, `session` and `trial` of each modelled trial."""
        return pd.MultiIndex.from_frame(self.trials[[*SCHEMA.run_keys, "trial"]])

    @cached_property
    def chain(self) -> Ints:
        """All T × F symbols end to end, feature by feature. Each sequence's first symbol keeps it independent."""
        return encode(self.history, self.chosen, self.first[:, None], self.lag).T.ravel()

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash that changes if a choice, a reward or a card does."""
        cards = pd.util.hash_pandas_object(self.trials.filter(regex=r"^(trial$|card\d)"), index=False)
        return hashlib.blake2b(self.chain.tobytes() + cards.to_numpy().tobytes()).digest()

    @cached_property
    def lapsed(self) -> Bools:
        """Whether each of the T trials is in a run of ten or more without a choice."""
        answered = np.asarray(self.chosen.any(axis=1))
        # Each answer starts a new run, so the missed trials after it share its number.
        run = np.cumsum(answered | self.first)
        missed_in_run = np.bincount(run, weights=~answered)
        return ~answered & (missed_in_run[run] >= LAPSE)

    def take(self, rows: Ints) -> "Sequences":
        """Select some trials. Each keeps its true history, and states start afresh after a jump.

        Parameters
        ----------
        rows : numpy.ndarray of int
            Places among the T trials, in the order that is wanted.

        Returns
        -------
        Sequences
            Those trials.
        """
        follows_a_jump = np.diff(rows, prepend=-2) != 1
        part = replace(
            self,
            trials=self.trials.iloc[rows],
            history=self.history[rows],
            chosen=self.chosen[rows],
            first=self.first[rows] | follows_a_jump,
        )
        # Filling in the cached property is far quicker than reading the cards from the table again.
        cards, choice = self.layout
        vars(part)["layout"] = (cards[rows], choice[rows])
        return part

    def unchain(self, values: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """Arrange values by trial and feature.

        Parameters
        ----------
        values : numpy.ndarray, shape (T × F, ...)
            A value for each step of `chain`.

        Returns
        -------
        numpy.ndarray, shape (T, F, ...)
            A view of the same values.
        """
        trial_count, feature_count = self.chosen.shape
        return values.reshape(feature_count, trial_count, *values.shape[1:]).swapaxes(0, 1)


def _refuse_probabilistic_reward(trials: pd.DataFrame) -> None:
    """A copied script can give feedback that does not follow the answer. The models would learn from the wrong one."""
    if "rewarded" not in trials:
        return
    rewarded = pd.to_numeric(trials["rewarded"], errors="coerce")
    differing = (rewarded.isin([0, 1]) & (rewarded != trials["correct"])).sum()
    if differing:
        raise RuleshiftError(
            f"For {trials['participant'].iloc[0]}, rewarded differs from correct on {differing} trials. The models "
            "take every correct answer, and no other, to be rewarded, so they cannot be fitted. `analyze --no-fit` "
            "gives the scores that need no model."
        )


def _chosen_features(trials: pd.DataFrame, dimensions: dict[str, list[str]]) -> Bools:
    """(trials, F): whether each feature was on the chosen card."""
    parts = []
    for dimension, names in dimensions.items():
        codes = pd.Index(names).get_indexer(trials[f"chosen_{dimension}"])
        parts.append(codes[:, None] == np.arange(len(names)))
    return np.hstack(parts)


def _position_in_unbroken_run(trials: pd.DataFrame) -> Ints:
    """Each trial's place, from 0, since the start of its session or the last gap. A filtered table can have gaps."""
    session, _ = pd.factorize(trials["session"])
    starts_session = np.diff(session, prepend=-1) != 0
    follows_gap = np.diff(trials["trial"].to_numpy(), prepend=0) != 1
    starts_run = starts_session | follows_gap
    start_of_run = np.flatnonzero(starts_run)[np.cumsum(starts_run) - 1]
    return np.arange(len(trials)) - start_of_run


def _cards_shown(trials: pd.DataFrame, dimensions: dict[str, list[str]]) -> Ints:
    """(trials, cards, dimensions): indices of features, and -1 where the table does not give one."""
    is_filled = trials.filter(regex=r"^card\d+_").notna().any()
    numbers = [int(column.removeprefix("card").partition("_")[0]) for column in is_filled.index[is_filled]]
    card_count = max(numbers) if numbers else max(len(names) for names in dimensions.values())

    all_features = pd.Index([feature for names in dimensions.values() for feature in names])
    cards = np.full((len(trials), card_count, len(dimensions)), -1, dtype=np.int16)
    for card in range(card_count):
        for index, dimension in enumerate(dimensions):
            column = f"card{card + 1}_{dimension}"
            if column in trials:
                cards[:, card, index] = all_features.get_indexer(trials[column])
    return cards
