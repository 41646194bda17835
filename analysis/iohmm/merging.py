"""Shortening a chain by giving its frequent pairs of symbols a token of their own, as zipHMM does.

A pair's matrix is the product of its parts', so it is computed once an iteration and not at every occurrence.
"""

from typing import NamedTuple

import numpy as np

from ruleshift.analysis.iohmm.sequences import Ints

_WORTH = 6  # occurrences at which a token saves what it costs
_MAX_PAIRS = 2000  # beyond this, the matrices no longer stay in the processor's cache


class Merged(NamedTuple):
    tokens: Ints
    pairs: Ints
    """(P, 2): the parts of the tokens that follow the symbols. Each part is a symbol or an earlier pair."""


def merge_pairs(chain: Ints, symbols: int) -> Merged:
    """Merge the commonest pairs, several a round, while that pays."""
    tokens, pairs = chain, np.zeros((0, 2), dtype=np.int64)
    while len(tokens) > 1 and len(pairs) < _MAX_PAIRS:
        size = symbols + len(pairs)
        keys = tokens[:-1] * size + tokens[1:]
        seen, counts = np.unique(keys, return_counts=True)
        places = np.flatnonzero(np.isin(keys, seen[counts >= max(_WORTH, counts.max() // 3)]))
        # Neighbouring places overlap, so of each run of them every second one is taken.
        run_starts = np.diff(places, prepend=-2) != 1
        places = places[(places - places[run_starts][np.cumsum(run_starts) - 1]) % 2 == 0]
        seen, counts = np.unique(keys[places], return_counts=True)
        new = seen[counts >= _WORTH]
        if not len(new):
            break
        places = places[np.isin(keys[places], new)]
        tokens = tokens.copy()
        tokens[places] = size + np.searchsorted(new, keys[places])
        tokens = np.delete(tokens, places + 1)
        pairs = np.vstack([pairs, np.column_stack(np.divmod(new, size))])
    return Merged(tokens, pairs)
