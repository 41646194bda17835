"""Random streams that depend on who and what they are for, and not on the order in which work is done."""

import zlib

import numpy as np

from ruleshift.core.errors import RuleshiftError


def random_stream(seed: int, *names: object) -> np.random.Generator:
    """A generator of its own for each seed and combination of names."""
    if seed < 0:
        raise RuleshiftError(f"seed is {seed}; expected 0 or more.")
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])
