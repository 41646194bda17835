"""Trials as the model sees them: for each feature, a sequence of (history, chosen) symbols."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ruleshift.core.arrays import Bools, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.checking import WCST_SESSION
from ruleshift.participants.reading.dataframes import as_read
from ruleshift.participants.wcst.deck import features

MAX_LAG = 5
LAPSE = 10
HISTORIES = ("NC-", "NC+", "C-", "C+")


def history_names(lag: int) -> list[str]:
    """Each history in words, latest trial first."""
    return [" ".join(HISTORIES[code >> 2 * back & 3] for back in range(lag)) for code in range(4**lag)]


def extend_history(history: Ints, chosen: Bools, rewarded: npt.ArrayLike, lag: int) -> Ints:
    """The histories one trial later. The latest trial is the lowest base-4 digit, 2 × chosen + rewarded."""
    return (4 * history + 2 * chosen.astype(np.int16) + np.asarray(rewarded, dtype=np.int16)) % 4**lag


def past_trial(history: Ints, trials_back: npt.ArrayLike) -> tuple[Bools, Bools]:
    """Whether the feature was chosen, and whether the trial was rewarded. 0 trials back is a history's latest."""
    digit = history >> 2 * np.asarray(trials_back, dtype=np.int16)
    return digit & 2 > 0, digit & 1 > 0


def encode(history: Ints, chosen: Bools, first: npt.ArrayLike, lag: int) -> Ints:
    """One symbol a step. A sequence's `first` step has symbols of its own, which draw the initial state."""
    return 2 * (history + 4**lag * np.asarray(first, dtype=np.int32)) + chosen


@dataclass(frozen=True)
class Sequences:
    """One participant's modelled trials (T), for each feature (F)."""

    participant: str
    species: str
    trials: pd.DataFrame
    dimensions: dict[str, list[str]]
    lag: int
    history: Ints
    """(T, F)"""
    chosen: Bools
    """(T, F)"""
    first: Bools
    """(T,): where the hidden states start afresh."""

    @classmethod
    def of(cls, trials: pd.DataFrame, lag: int = 1, skip: int | None = None) -> "Sequences":
        """Encode one participant's trials. Each session's first `skip` trials (`lag`, by default) are history only."""
        if not 1 <= lag <= MAX_LAG:
            raise RuleshiftError(f"lag is {lag}; expected 1 to {MAX_LAG}.")
        trials = as_read(trials, "wcst", gaps=True)
        if (count := trials["participant"].nunique()) != 1:
            raise RuleshiftError(f"These trials are of {count} participants; a model describes one.")
        dimensions = features(trials)
        if not all(dimensions.values()):
            raise RuleshiftError(
                f"{trials['participant'].iloc[0]} has no choices and no cards, so the features are unknown."
            )
        chosen = np.zeros((len(trials), 0), dtype=bool)
        for dimension, names in dimensions.items():
            codes = pd.Index(names).get_indexer(trials[f"chosen_{dimension}"])
            chosen = np.hstack([chosen, codes[:, None] == np.arange(len(names))])

        # A table that was filtered can have gaps, and no history reaches across one.
        session, trial = pd.factorize(trials["session"])[0], trials["trial"].to_numpy()
        starts = (np.diff(session, prepend=-1) != 0) | (np.diff(trial, prepend=0) != 1)
        position = np.arange(len(trials)) - np.flatnonzero(starts)[np.cumsum(starts) - 1]
        rows = np.flatnonzero(position >= (skip := max(skip or lag, lag)))
        rewarded = trials["correct"].to_numpy(dtype=np.int16)[:, None]
        history = np.zeros((len(rows), chosen.shape[1]), dtype=np.int16)
        for back in range(lag, 0, -1):
            history = extend_history(history, chosen[rows - back], rewarded[rows - back], lag)
        who = trials["participant"].iloc[0], trials["species"].iloc[0]
        return cls(*who, trials.iloc[rows], dimensions, lag, history, chosen[rows], position[rows] == skip)

    @property
    def features(self) -> list[str]:
        return [feature for names in self.dimensions.values() for feature in names]

    @property
    def symbols(self) -> int:
        """How many different symbols `encode` can give at this lag."""
        return 4 * 4**self.lag

    @property
    def chance(self) -> float:
        """How often a random choice has a given feature."""
        return len(self.dimensions) / len(self.features)

    @property
    def cards(self) -> int:
        """On the table, by their columns; without any, as many as a dimension has features."""
        return self.layout[0].shape[1]

    @cached_property
    def layout(self) -> tuple[Ints, Ints]:
        """(T, cards, dimensions): indices of features. And (T,): the chosen card, or -1 without a choice or a card."""
        trials, features = self.trials, pd.Index(self.features)
        shown = trials.filter(regex=r"^card\d+_").notna().any()
        count = max(
            [int(name[4:].partition("_")[0]) for name in shown.index[shown]] or map(len, self.dimensions.values())
        )
        cards = np.full((len(trials), count, len(self.dimensions)), -1, dtype=np.int16)
        for card, (index, dimension) in product(range(count), enumerate(self.dimensions)):
            if (name := f"card{card + 1}_{dimension}") in trials:
                cards[:, card, index] = features.get_indexer(trials[name])
        matches = self.chosen[np.arange(len(trials))[:, None, None], cards].all(axis=2)
        if "choice" in trials:  # which tells two equal cards apart
            given = trials["choice"].fillna(0).to_numpy(int)[:, None]
            matches &= (given == 0) | (given == np.arange(1, count + 1))
        return cards, np.where(matches.any(axis=1) & (cards >= 0).all(axis=(1, 2)), matches.argmax(axis=1), -1)

    @cached_property
    def index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.trials[[*WCST_SESSION, "trial"]])

    @cached_property
    def chain(self) -> Ints:
        """All sequences end to end, feature by feature. Their first symbols keep them independent."""
        return encode(self.history, self.chosen, self.first[:, None], self.lag).T.ravel()

    @cached_property
    def fingerprint(self) -> bytes:
        """Changes if a choice, a reward or a card does."""
        cards = pd.util.hash_pandas_object(self.trials.filter(regex=r"^(trial$|card\d)"), index=False)
        return hashlib.blake2b(self.chain.tobytes() + cards.to_numpy().tobytes()).digest()

    @cached_property
    def lapsed(self) -> Bools:
        """(T,): in a run of `LAPSE` or more trials without a choice."""
        answered = np.asarray(self.chosen.any(axis=1))
        run = np.cumsum(answered | self.first)
        return ~answered & (np.bincount(run, ~answered)[run] >= LAPSE)

    def take(self, rows: Ints) -> "Sequences":
        """These trials, in this order. Each keeps its true history, and states start afresh after a jump."""
        first = self.first[rows] | (np.diff(rows, prepend=-2) != 1)
        part = replace(
            self, trials=self.trials.iloc[rows], history=self.history[rows], chosen=self.chosen[rows], first=first
        )
        vars(part)["layout"] = tuple(array[rows] for array in self.layout)  # far quicker than from the table again
        return part

    def unchain(self, values: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """Values for each step of the chain, shaped (T, F, ...)."""
        return values.reshape(*self.chosen.shape[::-1], *values.shape[1:]).swapaxes(0, 1)
