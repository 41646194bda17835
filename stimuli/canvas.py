"""Smooth-edged drawing in a square that runs from -1 to 1, with y pointing up."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

Point = tuple[float, float]
INK = "#141414"
_OVERSAMPLING = 3


def ring(corners: int, radii: Sequence[float], centre: Point = (0, 0), turn: float = 0) -> list[Point]:
    """Points spread evenly around `centre`, clockwise from the top, taking `radii` in turn.

    One radius gives a regular polygon, and two a star. A `turn` of 0.5 rotates it by half the step between corners.
    """
    centre_x, centre_y = centre
    points = []
    for index in range(corners):
        angle = 2 * math.pi * (index + turn) / corners
        radius = radii[index % len(radii)]
        points.append((centre_x + radius * math.sin(angle), centre_y + radius * math.cos(angle)))
    return points


def circle(radius: float, centre: Point = (0, 0)) -> list[Point]:
    return ring(96, [radius], centre)


def rectangle(left: float, bottom: float, right: float, top: float) -> list[Point]:
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


class Canvas:
    """A transparent square. It is drawn larger than `size_px` and then scaled down, which smooths the edges."""

    def __init__(self, size_px: int) -> None:
        self._size_px = size_px
        side_px = size_px * _OVERSAMPLING
        self._unit_px = side_px / 2
        self._image = Image.new("RGBA", (side_px, side_px))
        self._pen = ImageDraw.Draw(self._image)

    def fill(self, points: Sequence[Point], color: str) -> None:
        self._pen.polygon(self._pixels(points), fill=color)

    def line(self, points: Sequence[Point], color: str, width: float) -> None:
        self._pen.line(self._pixels(points), fill=color, width=round(width * self._unit_px), joint="curve")

    def outline(self, points: Sequence[Point], color: str, width: float) -> None:
        self.line([*points, *points[:2]], color, width)  # the first side comes twice, so that every corner is joined

    def backing(self, color: str, corner: float) -> None:
        """Fill the square, with corners that are rounded to the radius `corner`."""
        last_pixel = self._image.width - 1
        self._pen.rounded_rectangle((0, 0, last_pixel, last_pixel), corner * self._unit_px, color)

    def fill_from(self, points: Sequence[Point], other: "Canvas") -> None:
        """Fill a shape with what `other` shows there."""
        mask = Image.new("1", self._image.size)
        ImageDraw.Draw(mask).polygon(self._pixels(points), fill=1)
        self._image.paste(other._image, mask=mask)

    def image(self) -> Image.Image:
        return self._image.resize((self._size_px, self._size_px), Image.Resampling.BOX)

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [((1 + x) * self._unit_px - 0.5, (1 - y) * self._unit_px - 0.5) for x, y in points]
