"""What the tests of one or two samples share: their difference, and its size in standard deviations."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from ruleshift.core.arrays import Floats


def as_samples(first: npt.ArrayLike, second: npt.ArrayLike | None) -> list[Floats]:
    """List the one or two samples of a test, as arrays of floats."""
    return [np.asarray(sample, dtype=float) for sample in (first, second) if sample is not None]


def varies(samples: Sequence[Floats]) -> bool:
    """Say whether the values within any of the samples differ by more than rounding."""
    return any(np.ptp(sample) >= 1e-12 for sample in samples)


def mean_difference(samples: Sequence[Floats]) -> float:
    """Return the first sample's mean, minus the second's if there is one."""
    if len(samples) == 1:
        return samples[0].mean()
    return samples[0].mean() - samples[1].mean()


def hedges_g(samples: Sequence[Floats]) -> tuple[float, float, float]:
    """Return the `mean_difference` in pooled SDs, corrected for small samples, and its large-sample 95% interval."""
    sizes = [len(sample) for sample in samples]
    freedom = sum(sizes) - len(samples)
    pooled_sd = np.sqrt(sum(sample.var() * len(sample) for sample in samples) / freedom)
    correction = 1 - 3 / (4 * freedom - 1)
    g = correction * mean_difference(samples) / pooled_sd
    margin = 1.96 * np.sqrt(sum(1 / size for size in sizes) + g**2 / (2 * sum(sizes)))
    return g, g - margin, g + margin
