"""Shortening a chain by giving its frequent pairs of symbols a token of their own, as zipHMM does.

A pair's matrix is the product of its parts', so it is computed once an iteration and not at every occurrence.
"""

from typing import NamedTuple

import numpy as np

from ruleshift.core.arrays import Bools, Ints

STRANDS = 4  # Each step waits for the one before it, but a processor can work on several chains at once.
_FEWEST_USES = 6  # A token saves what it costs once it occurs this often.
_MAX_PAIRS = 2000  # Beyond this, the matrices no longer stay in the processor's cache.


class Merged(NamedTuple):
    """A shortened chain. Its tokens are the symbols, then one for a step that does nothing, then the pairs."""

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
    tokens = chain
    starts_sequence = chain >= symbols // 2
    pairs = np.zeros((0, 2), dtype=np.int64)
    uses = np.zeros(0, dtype=np.int64)
    while len(pairs) < _MAX_PAIRS and not starts_sequence.all():
        token_count = symbols + 1 + len(pairs)
        # One number stands for each token together with the token after it.
        codes = tokens[:-1] * token_count + tokens[1:]
        places = _places_of_commonest(codes, starts_sequence)
        found_codes, counts = np.unique(codes[places], return_counts=True)
        is_worth_a_token = counts >= _FEWEST_USES
        if not is_worth_a_token.any():
            break
        new_codes = found_codes[is_worth_a_token]
        pairs = np.vstack([pairs, np.column_stack(np.divmod(new_codes, token_count))])
        uses = np.append(uses, counts[is_worth_a_token])

        places = places[np.isin(codes[places], new_codes)]
        tokens = tokens.copy()
        tokens[places] = token_count + np.searchsorted(new_codes, codes[places])
        tokens = np.delete(tokens, places + 1)
        starts_sequence = np.delete(starts_sequence, places + 1)
    interleaved = _interleave(tokens, np.flatnonzero(starts_sequence), padding=symbols)
    return Merged(interleaved, pairs, uses, len(chain))


def _places_of_commonest(codes: Ints, starts_sequence: Bools) -> Ints:
    """Where the pairs start that are at least a third as common as the commonest. No two of them overlap."""
    places = np.flatnonzero(~starts_sequence[1:])
    found_codes, counts = np.unique(codes[places], return_counts=True)
    common_codes = found_codes[counts >= max(_FEWEST_USES, counts.max() // 3)]
    places = places[np.isin(codes[places], common_codes)]
    # Pairs at neighbouring places overlap, so of each run of them every second one is taken.
    starts_run = np.diff(places, prepend=-2) != 1
    start_of_run = places[starts_run][np.cumsum(starts_run) - 1]
    return places[(places - start_of_run) % 2 == 0]


def _interleave(tokens: Ints, starts: Ints, padding: int) -> Ints:
    """Cut the chain between sequences into about equal strands, and take a token from each in turn."""
    boundaries = np.append(starts, len(tokens))
    cuts = []
    for part in range(1, STRANDS):
        even_cut = len(tokens) * part / STRANDS
        cuts.append(boundaries[np.abs(boundaries - even_cut).argmin()])
    strands = np.split(tokens, cuts)
    longest = max(map(len, strands))
    padded = [np.pad(strand, (0, longest - len(strand)), constant_values=padding) for strand in strands]
    return np.column_stack(padded).ravel()
