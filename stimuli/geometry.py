"""Degrees of visual angle to pixels, exactly, for a flat screen with the eye opposite its centre."""

import math
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle's centre and size. The origin is the screen's centre, and y points up."""

    x_px: float
    y_px: float
    width_px: float
    height_px: float


class Geometry(NamedTuple):
    width_px: float
    height_px: float
    width_cm: float
    distance_cm: float

    def point(self, x_deg: float, y_deg: float) -> tuple[float, float]:
        """The pixel that is `x_deg` from the vertical midline and `y_deg` from the horizontal one."""
        distance_px = self.distance_cm * self.width_px / self.width_cm
        x, y = math.tan(math.radians(x_deg)), math.tan(math.radians(y_deg))
        return distance_px * x * math.hypot(1, y), distance_px * y * math.hypot(1, x)

    def degrees(self, x_px: float, y_px: float) -> tuple[float, float]:
        """The inverse of `point`."""
        distance_px = self.distance_cm * self.width_px / self.width_cm
        u, v = (x_px / distance_px) ** 2, (y_px / distance_px) ** 2
        # With p and q the squared tangents, u = p (1 + q) and v = q (1 + p).
        root = math.sqrt((1 - u + v) ** 2 + 4 * u)
        p, q = 2 * u / (root + 1 - u + v), 2 * v / (root + 1 - v + u)
        x, y = math.degrees(math.atan(math.sqrt(p))), math.degrees(math.atan(math.sqrt(q)))
        return math.copysign(x, x_px), math.copysign(y, y_px)

    def box(self, x_deg: float, y_deg: float, size_deg: float) -> Box:
        """The rectangle that subtends `size_deg` both ways. Off centre it needs more pixels."""
        half = size_deg / 2
        left, right = self.point(x_deg - half, y_deg)[0], self.point(x_deg + half, y_deg)[0]
        bottom, top = self.point(x_deg, y_deg - half)[1], self.point(x_deg, y_deg + half)[1]
        return Box((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)

    def corner(self, name: str, size_cm: float) -> Box:
        side = round(size_cm * self.width_px / self.width_cm)
        x, y = (self.width_px - side) / 2, (self.height_px - side) / 2
        return Box(-x if "left" in name else x, y if "top" in name else -y, side, side)

    def holds(self, box: Box) -> bool:
        return 2 * abs(box.x_px) + box.width_px <= self.width_px and 2 * abs(box.y_px) + box.height_px <= self.height_px
