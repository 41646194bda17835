"""One participant's trials, blocks and decoded states, lined up as arrays for the analyses to share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.model import NAMES, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.wcst.categories import CATEGORIES, PREFERRED, categorize
from ruleshift.core.arrays import Bools, Floats, Ints

PERCENTILE_BINS = 10


@dataclass(frozen=True, eq=False)
class Decoded:
    """Arrays run over the T modelled trials, which lack each session's first, and the F features.

    Those about states need a model whose states have names.
    """

    trials: pd.DataFrame
    """All of the participant's trials."""
    blocks: pd.DataFrame
    """All of their blocks, as `score_blocks` gives them."""
    model: Model

    @cached_property
    def data(self) -> Sequences:
        return self.model.sequences(self.trials.reset_index(drop=True))

    @cached_property
    def path(self) -> Ints:
        """(T, F): the Viterbi states, as indices into the model's `labels`."""
        return self.model.path(self.data)

    @cached_property
    def codes(self) -> Ints:
        """The index in `NAMES` of each of the model's states."""
        return np.array([NAMES.index(name) for name in self.model.labels], dtype=np.int8)

    @cached_property
    def states(self) -> Ints:
        """(T, F): indices into `NAMES`."""
        return self.codes[self.path]

    @cached_property
    def explored(self) -> Bools:
        """(T, F): in persist or preferred."""
        return self.states <= PREFERRED

    @cached_property
    def history(self) -> Ints:
        """(T, F): what happened on the trial before, as an index into `HISTORIES`."""
        return self.data.history % 4

    @cached_property
    def after(self) -> Ints:
        """The trials that follow another modelled one in their session."""
        return np.flatnonzero(~self.data.first)

    @cached_property
    def dimension(self) -> Ints:
        """(F,)"""
        sizes = [len(features) for features in self.data.dimensions.values()]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def lengths(self) -> Ints:
        return self.blocks["length"].to_numpy()

    @cached_property
    def outcomes(self) -> list[list[int]]:
        """For each block, whether each of its trials was correct."""
        return [part.tolist() for part in np.split(self.trials["correct"].to_numpy(), self.lengths.cumsum()[:-1])]

    @cached_property
    def kept_blocks(self) -> Ints:
        return np.flatnonzero(self.blocks["status"] == "kept")

    @cached_property
    def block(self) -> Ints:
        """(T,): indices into `blocks`."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)[self.data.trials.index]

    @cached_property
    def kept(self) -> Bools:
        """(T,): in a kept block."""
        return np.isin(self.block, self.kept_blocks)

    @cached_property
    def position(self) -> Ints:
        """(T,): in the block, from 0."""
        return self.data.trials.index.to_numpy() - (self.lengths.cumsum() - self.lengths)[self.block]

    @cached_property
    def is_rule(self) -> Bools:
        """(T, F)"""
        return self._is("rule")

    @cached_property
    def was_rule(self) -> Bools:
        """(T, F): the rule of the block before."""
        return self._is("previous_rule")

    @cached_property
    def category(self) -> Ints:
        """(T,): indices into `CATEGORIES`, and -1 outside kept blocks."""
        return np.where(self.kept, categorize(self.states, self.is_rule, self.was_rule, self.block), -1)

    @cached_property
    def category_counts(self) -> Ints:
        """(kept blocks, categories)"""
        counts = np.zeros((len(self.lengths), len(CATEGORIES)), dtype=np.int64)
        np.add.at(counts, (self.block[self.kept], self.category[self.kept]), 1)
        return counts[self.kept_blocks]

    def in_category(self, name: str) -> Bools:
        return self.category == CATEGORIES.index(name)

    def by_percentile(self, values: Floats) -> Iterator[tuple[float, float]]:
        """The mean over kept blocks of `values` (T,), at the middle of each tenth of the block. NaN is skipped."""
        for percentile in (np.arange(PERCENTILE_BINS) + 0.5) * 100 / PERCENTILE_BINS:
            there = self.kept & (self.position == (percentile * self.lengths[self.block]) // 100)
            yield percentile, mean(values[there & ~np.isnan(values)])

    def _is(self, column: str) -> Bools:
        features = pd.Index(self.data.features)
        return features.get_indexer(self.blocks[column])[self.block, None] == np.arange(len(features))


def mean(values: Any) -> float:
    """NaN where there is nothing to average."""
    return float(np.mean(values)) if np.size(values) else np.nan


def run_lengths(marked: Bools, fresh: Bools) -> Ints:
    """The lengths of the unbroken runs in each column of `marked` (T, F). No run crosses into a `fresh` trial."""
    starts = marked & (fresh[:, None] | ~np.roll(marked, 1, axis=0))
    starts[:1] = marked[:1]
    return np.bincount(starts.T.cumsum()[marked.T.ravel()])[1:]


def distribution(values: Ints) -> Iterator[tuple[int, float]]:
    """Each whole number from 0 to the largest, with its share of `values`."""
    return enumerate(np.bincount(values) / max(len(values), 1))
