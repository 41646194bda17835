"""The fixation cross, the calibration target, and the cues and weather of the weather task."""

import math
from dataclasses import dataclass

from PIL import Image

from ruleshift.stimuli.canvas import INK, Canvas, Point, circle, rectangle, ring

_HEART = [
    (
        0.8 * math.sin(t) ** 3,
        0.12 + (13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)) / 20,
    )
    for t in (2 * math.pi * step / 96 for step in range(96))
]
# Curved, so that practice teaches nothing about numbers of sides.
PRACTICE_SHAPES = {"circle": circle(0.75), "heart": _HEART, "oval": [(0.55 * x, y) for x, y in circle(0.9)]}


@dataclass(frozen=True)
class Cross:
    color: str

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        canvas.fill(rectangle(-1, -0.16, 1, 0.16), self.color)
        canvas.fill(rectangle(-0.16, -1, 0.16, 1), self.color)
        return canvas.image()


@dataclass(frozen=True)
class Target:
    """For calibration: a disc with a dot to look at."""

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        canvas.fill(circle(1), "#FFFFFF")
        canvas.fill(circle(0.3), INK)
        return canvas.image()


@dataclass(frozen=True)
class Cue:
    """A regular polygon with this many sides, standing on one of them; or a practice shape, by name."""

    shape: int | str

    def outline(self) -> list[Point]:
        if isinstance(self.shape, str):
            return PRACTICE_SHAPES[self.shape]
        sides = self.shape
        # All have the triangle's area, so that size is no cue.
        radius = math.sqrt(3 * math.sin(2 * math.pi / 3) / (sides * math.sin(2 * math.pi / sides))) * 1.08
        points = ring(sides, [radius], turn=0 if sides % 2 else 0.5)
        middle = (max(y for _, y in points) + min(y for _, y in points)) / 2
        return [(x, y - middle) for x, y in points]

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        canvas.fill(self.outline(), "#F5F5F5")
        canvas.outline(self.outline(), INK, width=0.04)
        return canvas.image()


@dataclass(frozen=True)
class Weather:
    kind: str

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        if self.kind == "sun":
            canvas.fill(circle(0.5), "#FFDD22")
            for ray in zip(ring(12, [0.64]), ring(12, [0.95]), strict=True):
                canvas.line(ray, "#FFDD22", width=0.1)
        else:
            for x in (-0.45, -0.12, 0.21, 0.54):
                canvas.line([(x, -0.28), (x - 0.16, -0.8)], "#0B3FB3", width=0.1)
            for radius, centre in ((0.32, (-0.58, 0.17)), (0.47, (-0.06, 0.38)), (0.36, (0.54, 0.21))):
                canvas.fill(circle(radius, centre), "#DDE3EA")
            canvas.fill(rectangle(-0.58, -0.15, 0.54, 0.2), "#DDE3EA")
        return canvas.image()


@dataclass(frozen=True)
class Highlight:
    """A frame around the answer given."""

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        canvas.outline(rectangle(-0.94, -0.94, 0.94, 0.94), "#FFFFFF", width=0.07)
        return canvas.image()
