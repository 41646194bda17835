"""Balanced, seeded allocation to the cells of a between-participant design."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

Entry = dict[str, str]
"""Text by column: a participant's row of the registry, or a level for each factor."""


class Places:
    """How many participants' `entries` are in each of the design's `cells`, which have a level of each factor."""

    def __init__(self, cells: Sequence[Entry], entries: Iterable[Entry]) -> None:
        self._cells = cells
        self._factors = list(cells[0])
        self._filled = Counter(self._levels(entry) for entry in entries)

    def count(self, conditions: Entry) -> int:
        """The number of participants who have these levels of some or all factors."""
        return sum(self._filled[self._levels(cell)] for cell in self._cells_with(conditions))

    def take(self, given: Entry, seed: int) -> Entry | None:
        """Add a participant to the emptiest cell that has the `given` levels, and return it; None if no cell has them.

        Ties go to the emptiest level of each factor in turn, so that a study which stops early is balanced too,
        and then to chance.
        """
        candidates = self._cells_with(given)
        if not candidates:
            return None
        rng = np.random.default_rng([seed, self._filled.total()])
        shuffled = [candidates[index] for index in rng.permutation(len(candidates))]
        cell = min(shuffled, key=self._fullness)
        self._filled[self._levels(cell)] += 1
        return cell

    def _fullness(self, cell: Entry) -> list[int]:
        """The number of participants in the cell, and then that with each of its levels."""
        with_each_level = [self.count({factor: level}) for factor, level in cell.items()]
        return [self.count(cell), *with_each_level]

    def _cells_with(self, conditions: Entry) -> list[Entry]:
        return [cell for cell in self._cells if conditions.items() <= cell.items()]

    def _levels(self, entry: Entry) -> tuple[str, ...]:
        return tuple(entry[factor] for factor in self._factors)
