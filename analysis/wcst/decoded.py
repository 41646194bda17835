"""One participant's trials, blocks and decoded states, lined up as arrays for the analyses to share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.model import NAMES, Model
from ruleshift.analysis.iohmm.sequences import HISTORIES, Sequences
from ruleshift.analysis.wcst.categories import CATEGORIES, PREFERRED, categorize
from ruleshift.analysis.wcst.scored import Scored, mean
from ruleshift.core.arrays import Bools, Floats, Ints

PERCENTILE_BINS = 10
PERCENTILES = [(part + 0.5) * 100 / PERCENTILE_BINS for part in range(PERCENTILE_BINS)]
"""The middle of each tenth of a block."""


@dataclass(frozen=True, eq=False, repr=False)
class Decoded(Scored):
    """One participant's trials with their model.

    Arrays run over the T modelled trials and the F features. The first trial of a session is not modelled, and with
    a longer lag neither are the next few. Arrays about named states need a model whose states have names.
    """

    model: Model

    @cached_property
    def data(self) -> Sequences:
        """The modelled trials. Their index gives their places among all of the participant's trials."""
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
        """(T, F): the Viterbi states, as indices into `NAMES`."""
        return self.codes[self.path]

    @cached_property
    def explored(self) -> Bools:
        """(T, F): whether the feature is under exploration, which means in persist or preferred."""
        return self.states <= PREFERRED

    @cached_property
    def history(self) -> Ints:
        """(T, F): what happened on the trial before, as an index into `HISTORIES`."""
        return self.data.history % len(HISTORIES)

    @cached_property
    def after(self) -> Ints:
        """The places of the modelled trials that follow another one in their session."""
        return np.flatnonzero(~self.data.first)

    @cached_property
    def dimension(self) -> Ints:
        """(F,): the number of each feature's dimension."""
        sizes = [len(features) for features in self.data.dimensions.values()]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def block(self) -> Ints:
        """(T,): the trial's block, as a place in `blocks`."""
        block_of_every_trial = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return block_of_every_trial[self.data.trials.index]

    @cached_property
    def kept(self) -> Bools:
        """(T,): whether the trial is in a kept block."""
        return np.isin(self.block, self.kept_blocks)

    @cached_property
    def position(self) -> Ints:
        """(T,): the trial's place in its block, from 0."""
        return self.data.trials.index.to_numpy() - self.starts[self.block]

    @cached_property
    def is_rule(self) -> Bools:
        """(T, F): whether the feature is the rule."""
        return self._feature_is("rule")

    @cached_property
    def was_rule(self) -> Bools:
        """(T, F): whether the feature was the rule of the block before."""
        return self._feature_is("previous_rule")

    @cached_property
    def category(self) -> Ints:
        """(T,): the trial's index in `CATEGORIES`, and -1 outside kept blocks."""
        categories = categorize(self.states, self.is_rule, self.was_rule, self.block)
        return np.where(self.kept, categories, -1)

    @cached_property
    def category_counts(self) -> Ints:
        """(kept blocks, categories): the number of each block's trials in each category."""
        counts = np.zeros((len(self.lengths), len(CATEGORIES)), dtype=np.int64)
        np.add.at(counts, (self.block[self.kept], self.category[self.kept]), 1)
        return counts[self.kept_blocks]

    def in_category(self, name: str) -> Bools:
        """(T,): whether the trial is in this category."""
        return self.category == CATEGORIES.index(name)

    def by_percentile(self, values: Floats) -> Iterator[tuple[float, float]]:
        """Each of the `PERCENTILES`, with the mean of `values` (T,) there over kept blocks. NaN is skipped."""
        counted = self.kept & ~np.isnan(values)
        for percentile in PERCENTILES:
            position_of_percentile = (percentile * self.lengths[self.block]) // 100
            yield percentile, mean(values[counted & (self.position == position_of_percentile)])

    def _feature_is(self, column: str) -> Bools:
        features = pd.Index(self.data.features)
        feature_of_block = features.get_indexer(self.blocks[column])
        return feature_of_block[self.block, None] == np.arange(len(features))


def run_lengths(marked: Bools, fresh: Bools) -> Ints:
    """The lengths of the unbroken runs in each column of `marked` (T, F). No run crosses into a `fresh` trial."""
    was_marked = np.roll(marked, 1, axis=0)
    starts = marked & (fresh[:, None] | ~was_marked)
    starts[:1] = marked[:1]
    # The runs are numbered from 1, column after column.
    run_numbers = starts.T.cumsum()[marked.T.ravel()]
    return np.bincount(run_numbers)[1:]
