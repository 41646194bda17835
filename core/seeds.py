"""Random streams that depend on who and what they are for, and not on the order in which work is done."""

import zlib

import numpy as np

from ruleshift.core.errors import RuleshiftError


def random_stream(seed: int, *names: object) -> np.random.Generator:
    """A separate generator for each seed and combination of names, such as a participant, a session and a purpose."""
    if seed < 0:
        raise RuleshiftError(f"seed is {seed}; expected 0 or more.")
    # Python's hash() of a text differs from run to run, so a checksum turns each name into a number.
    numbers = [zlib.crc32(str(name).encode()) for name in names]
    return np.random.default_rng([seed, *numbers])
