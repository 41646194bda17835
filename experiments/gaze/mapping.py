"""From a tracker's coordinates to degrees."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruleshift.experiments.gaze.holds import Place
from ruleshift.stimuli.geometry import Geometry

# For the corrected x, and then for y: the weights of 1, x, y, xy, x² and y².
_UNCHANGED = ((0.0, 1.0, 0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0, 0.0, 0.0))


class Mapping(NamedTuple):
    """Drivers give shares of the screen from its centre: (0.5, 0.5) is the top right corner.

    A quadratic in x and y corrects those, the screen's geometry makes them degrees, and `shift_deg` recentres them.
    """

    geometry: Geometry
    weights: Sequence[Sequence[float]] = _UNCHANGED
    shift_deg: Place = (0.0, 0.0)

    @classmethod
    def fit(cls, geometry: Geometry, seen: Sequence[Place], targets_deg: Sequence[Place]) -> "Mapping":
        """The least-squares mapping that takes what the tracker has `seen` to the targets."""
        targets_px = np.array([geometry.point(*target) for target in targets_deg])
        targets = targets_px / (geometry.width_px, geometry.height_px)
        terms = [(1, x, y, x * y, x * x, y * y) for x, y in seen]
        weights, *_ = np.linalg.lstsq(terms, targets, rcond=None)
        return cls(geometry, weights.T.tolist())

    def __call__(self, x: float, y: float) -> Place:
        if math.isnan(x + y):
            return math.nan, math.nan
        right, up = (a + b * x + c * y + d * x * y + e * x * x + f * y * y for a, b, c, d, e, f in self.weights)
        x_deg, y_deg = self.geometry.degrees(right * self.geometry.width_px, up * self.geometry.height_px)
        return x_deg + self.shift_deg[0], y_deg + self.shift_deg[1]
