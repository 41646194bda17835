"""Two short formulas that scipy.stats also has. Importing it for them alone would add half a second to a command."""

import math

import numpy as np
import numpy.typing as npt

from ruleshift.core.arrays import Floats

_Z_95 = 1.959963984540054  # the standard normal's 97.5th percentile


def benjamini_hochberg(p_values: npt.ArrayLike) -> Floats:
    """Correct p values for the false discovery rate (Benjamini and Hochberg 1995). They keep their order."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    ranks = np.arange(1, len(p) + 1)
    scaled = p[order] * (len(p) / ranks)
    corrected = np.empty_like(p)
    corrected[order] = np.minimum.accumulate(scaled[::-1])[::-1]  # None may exceed that of a larger p.
    return corrected


def wilson_interval(successes: int, n: int) -> tuple[float, float]:
    """The 95% Wilson interval of a proportion, without continuity correction (Newcombe 1998)."""
    share = successes / n
    denominator = 2 * (n + _Z_95**2)
    centre = (2 * n * share + _Z_95**2) / denominator
    half_width = _Z_95 / denominator * math.sqrt(4 * n * share * (1 - share) + _Z_95**2)
    low = 0.0 if successes == 0 else centre - half_width
    high = 1.0 if successes == n else centre + half_width
    return low, high
