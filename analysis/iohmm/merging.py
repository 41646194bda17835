"""Shortening a chain by giving its frequent pairs of symbols a token of their own, as zipHMM does.

A pair's matrix is the product of its parts', so it is computed once an iteration and not at every occurrence.
"""

from typing import NamedTuple

import numpy as np

from ruleshift.core.arrays import Ints

_WORTH = 6  # occurrences at which a token saves what it costs
STRANDS = 4  # each step waits for the one before it, but a processor can work on several chains at once
_MAX_PAIRS = 2000  # beyond this, the matrices no longer stay in the processor's cache


class Merged(NamedTuple):
    """Tokens below `symbols` are symbols, the next one is a step that does nothing, and the rest are pairs."""

    tokens: Ints
    """`STRANDS` independent chains, interleaved."""
    pairs: Ints
    """(P, 2): each pair's parts, which are symbols or earlier pairs."""
    uses: Ints
    """(P,): how often each pair occurs, alone or inside another."""
    steps: int
    """The length of the chain before merging."""


def merge_pairs(chain: Ints, symbols: int) -> Merged:
    """Merge the commonest pairs, several a round, while that pays. No pair spans two sequences."""
    tokens, pairs, uses = chain, np.zeros((0, 2), dtype=np.int64), np.zeros(0, dtype=np.int64)
    first = chain >= symbols // 2
    while len(pairs) < _MAX_PAIRS and not first.all():
        size = symbols + 1 + len(pairs)
        places = np.flatnonzero(~first[1:])
        keys = tokens[:-1] * size + tokens[1:]
        seen, counts = np.unique(keys[places], return_counts=True)
        places = places[np.isin(keys[places], seen[counts >= max(_WORTH, counts.max() // 3)])]
        # Neighbouring places overlap, so of each run of them every second one is taken.
        run_starts = np.diff(places, prepend=-2) != 1
        places = places[(places - places[run_starts][np.cumsum(run_starts) - 1]) % 2 == 0]
        seen, counts = np.unique(keys[places], return_counts=True)
        if not len(new := seen[counts >= _WORTH]):
            break
        places = places[np.isin(keys[places], new)]
        tokens = tokens.copy()
        tokens[places] = size + np.searchsorted(new, keys[places])
        tokens, first = np.delete(tokens, places + 1), np.delete(first, places + 1)
        pairs, uses = (
            np.vstack([pairs, np.column_stack(np.divmod(new, size))]),
            np.append(uses, counts[counts >= _WORTH]),
        )
    return Merged(_interleave(tokens, np.flatnonzero(first), symbols), pairs, uses, len(chain))


def _interleave(tokens: Ints, starts: Ints, padding: int) -> Ints:
    """Cut the chain between sequences into about equal strands, and take a token from each in turn."""
    ends = np.append(starts, len(tokens))
    cuts = [ends[np.abs(ends - len(tokens) * part / STRANDS).argmin()] for part in range(1, STRANDS)]
    strands = np.split(tokens, cuts)
    longest = max(map(len, strands))
    return np.column_stack(
        [np.pad(strand, (0, longest - len(strand)), constant_values=padding) for strand in strands]
    ).ravel()
