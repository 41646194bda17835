"""Smooth-edged drawing in a square that runs from -1 to 1, with y pointing up."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

Point = tuple[float, float]
INK = "#141414"
_OVERSAMPLING = 3


def ring(corners: int, radii: Sequence[float], centre: Point = (0, 0), turn: float = 0) -> list[Point]:
    """Points evenly spread around `centre`, the first on top, taking `radii` in turn. `turn` is in corners."""
    angles = (2 * math.pi * (index + turn) / corners for index in range(corners))
    return [
        (centre[0] + (radius := radii[index % len(radii)]) * math.sin(angle), centre[1] + radius * math.cos(angle))
        for index, angle in enumerate(angles)
    ]


def circle(radius: float, centre: Point = (0, 0)) -> list[Point]:
    return ring(96, [radius], centre)


def rectangle(left: float, bottom: float, right: float, top: float) -> list[Point]:
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


class Canvas:
    def __init__(self, size_px: int) -> None:
        self._size_px = size_px
        self._half = size_px * _OVERSAMPLING / 2
        self._image = Image.new("RGBA", (size_px * _OVERSAMPLING,) * 2)
        self._pen = ImageDraw.Draw(self._image)

    def fill(self, points: Sequence[Point], color: str) -> None:
        self._pen.polygon(self._pixels(points), fill=color)

    def line(self, points: Sequence[Point], color: str, width: float) -> None:
        self._pen.line(self._pixels(points), fill=color, width=round(width * self._half), joint="curve")

    def outline(self, points: Sequence[Point], color: str, width: float) -> None:
        self.line([*points, *points[:2]], color, width)

    def backing(self, color: str, corner: float) -> None:
        """Fill the square, with rounded corners."""
        self._pen.rounded_rectangle((0, 0, 2 * self._half - 1, 2 * self._half - 1), corner * self._half, color)

    def fill_from(self, points: Sequence[Point], other: "Canvas") -> None:
        """Fill a shape with what `other` shows there."""
        mask = Image.new("1", self._image.size)
        ImageDraw.Draw(mask).polygon(self._pixels(points), fill=1)
        self._image.paste(other._image, mask=mask)

    def image(self) -> Image.Image:
        return self._image.resize((self._size_px,) * 2, Image.Resampling.BOX)

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [((1 + x) * self._half - 0.5, (1 - y) * self._half - 0.5) for x, y in points]
