"""Balanced, seeded allocation to the cells of a between-participant design."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

Entry = dict[str, str]


class Places:
    """How many of `entries` are in each of the design's `cells`."""

    def __init__(self, cells: Sequence[Entry], entries: Iterable[Entry]) -> None:
        self._cells = cells
        self._filled = Counter(map(self._levels, entries))

    def count(self, conditions: Entry) -> int:
        """Those who have these levels of some or all factors."""
        return sum(self._filled[self._levels(cell)] for cell in self._cells if conditions.items() <= cell.items())

    def take(self, given: Entry, seed: int) -> Entry | None:
        """Fill the emptiest cell that has the `given` levels; None if no cell has them.

        Ties go to the emptiest level of each factor in turn, so that a study which stops early is balanced too,
        and then to chance.
        """
        if not (fitting := [cell for cell in self._cells if given.items() <= cell.items()]):
            return None
        order = np.random.default_rng([seed, self._filled.total()]).permutation(len(fitting))
        cell = min(
            (fitting[index] for index in order),
            key=lambda cell: [self.count(cell), *(self.count({factor: level}) for factor, level in cell.items())],
        )
        self._filled[self._levels(cell)] += 1
        return cell

    def _levels(self, entry: Entry) -> tuple[str, ...]:
        return tuple(entry[factor] for factor in self._cells[0])
