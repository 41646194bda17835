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
    """A screen's size, and its distance from the eye."""

    width_px: float
    height_px: float
    width_cm: float
    distance_cm: float

    @property
    def _distance_px(self) -> float:
        return self.distance_cm * self.width_px / self.width_cm

    def point(self, x_deg: float, y_deg: float) -> tuple[float, float]:
        """The pixel that is `x_deg` from the vertical midline and `y_deg` from the horizontal one."""
        distance_px = self._distance_px
        tan_x = math.tan(math.radians(x_deg))
        tan_y = math.tan(math.radians(y_deg))
        return distance_px * tan_x * math.hypot(1, tan_y), distance_px * tan_y * math.hypot(1, tan_x)

    def degrees(self, x_px: float, y_px: float) -> tuple[float, float]:
        """The inverse of `point`."""
        distance_px = self._distance_px
        u = (x_px / distance_px) ** 2
        v = (y_px / distance_px) ** 2
        # With p and q the squared tangents, `point` says that u = p (1 + q) and v = q (1 + p). This solves for p and q.
        root = math.sqrt((1 - u + v) ** 2 + 4 * u)
        p = 2 * u / (root + 1 - u + v)
        q = 2 * v / (root + 1 - v + u)
        x_deg = math.degrees(math.atan(math.sqrt(p)))
        y_deg = math.degrees(math.atan(math.sqrt(q)))
        return math.copysign(x_deg, x_px), math.copysign(y_deg, y_px)

    def box(self, x_deg: float, y_deg: float, size_deg: float) -> Box:
        """The rectangle that subtends `size_deg` both ways. Off centre it needs more pixels."""
        half = size_deg / 2
        left, _ = self.point(x_deg - half, y_deg)
        right, _ = self.point(x_deg + half, y_deg)
        _, bottom = self.point(x_deg, y_deg - half)
        _, top = self.point(x_deg, y_deg + half)
        return Box((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)

    def corner(self, name: str, size_cm: float) -> Box:
        """A square in the corner of the screen that has this name, such as 'top-left'."""
        side_px = round(size_cm * self.width_px / self.width_cm)
        x_px = (self.width_px - side_px) / 2
        y_px = (self.height_px - side_px) / 2
        return Box(-x_px if "left" in name else x_px, y_px if "top" in name else -y_px, side_px, side_px)

    def holds(self, box: Box) -> bool:
        """Whether the whole box is on the screen."""
        fits_across = 2 * abs(box.x_px) + box.width_px <= self.width_px
        fits_upright = 2 * abs(box.y_px) + box.height_px <= self.height_px
        return fits_across and fits_upright
