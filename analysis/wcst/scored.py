"""One participant's trials and blocks, as the scores that need no model read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.core.arrays import Ints
from ruleshift.participants.wcst.features import features


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """One participant's trials, divided into blocks."""

    trials: pd.DataFrame
    """All of the participant's trials."""
    blocks: pd.DataFrame
    """All of their blocks, as `score_blocks` gives them."""

    @cached_property
    def lengths(self) -> Ints:
        """The number of trials in each block."""
        return self.blocks["length"].to_numpy()

    @cached_property
    def starts(self) -> Ints:
        """The place of each block's first trial among the participant's trials."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def outcomes(self) -> list[list[int]]:
        """For each block, whether each of its trials was correct."""
        parts = np.split(self.trials["correct"].to_numpy(), self.starts[1:])
        return [part.tolist() for part in parts]

    @cached_property
    def kept_blocks(self) -> Ints:
        """The places of the blocks that are scored. The others open a session, or end short of the criterion."""
        return np.flatnonzero(self.blocks["status"] == "kept")

    @cached_property
    def deck(self) -> dict[str, list[str]]:
        """The features of each dimension."""
        return features(self.trials)

    def __repr__(self) -> str:
        participant = self.trials["participant"].iloc[0]
        return f"<{type(self).__name__} {participant!r}: {len(self.trials)} trials in {len(self.blocks)} blocks>"


def mean(values: Any) -> float:
    """The mean, or NaN where there is nothing to average."""
    return float(np.mean(values)) if np.size(values) else np.nan


def distribution(values: Ints) -> Iterator[tuple[int, float]]:
    """Each whole number from 0 to the largest, with its share of `values`."""
    return enumerate(np.bincount(values) / max(len(values), 1))
