"""Figures other than cards, each of which can be shown with a `Picture`.

Any task can use `Cross`, `Target`, `Highlight` and `Cue`. `Weather` is the weather task's sun and rain.
"""

import math
from dataclasses import dataclass

from PIL import Image

from ruleshift.stimuli.canvas import INK, Canvas, Point, circle, rectangle, ring


def _heart() -> list[Point]:
    """The usual parametric heart curve, scaled to fit the canvas."""
    points = []
    for step in range(96):
        t = 2 * math.pi * step / 96
        height = 13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)
        points.append((0.8 * math.sin(t) ** 3, 0.12 + height / 20))
    return points


# They are curved, so that practice teaches nothing about numbers of sides.
PRACTICE_SHAPES = {"circle": circle(0.75), "heart": _heart(), "oval": [(0.55 * x, y) for x, y in circle(0.9)]}
_TRIANGLE_RADIUS = 1.08  # about the largest whose outline fits on the canvas


@dataclass(frozen=True)
class Cross:
    """The fixation cross.

    Parameters
    ----------
    color : str
        A color such as ``"#FFFFFF"``.
    """

    color: str

    def paint(self, size_px: int) -> Image.Image:
        """Paint the figure.

        Parameters
        ----------
        size_px : int
            The image's width and height, in pixels.

        Returns
        -------
        PIL.Image.Image
            A square RGBA image, transparent around the figure.
        """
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
class Highlight:
    """A frame around the answer given."""

    def paint(self, size_px: int) -> Image.Image:
        canvas = Canvas(size_px)
        canvas.outline(rectangle(-0.94, -0.94, 0.94, 0.94), "#FFFFFF", width=0.07)
        return canvas.image()


@dataclass(frozen=True)
class Cue:
    """A light shape with a dark outline. All polygons have the same area, so that size does not tell them apart.

    Parameters
    ----------
    shape : int or {"circle", "heart", "oval"}
        The number of sides of a regular polygon, which stands on one of them; or the name of a curved shape.
    """

    shape: int | str

    def outline(self) -> list[Point]:
        """Give the shape's corners.

        Returns
        -------
        list of tuple of float
            The x and y of each, in a square that runs from -1 to 1, with y pointing up.
        """
        if isinstance(self.shape, str):
            return PRACTICE_SHAPES[self.shape]
        sides = self.shape
        radius = math.sqrt(_polygon_area(3) / _polygon_area(sides)) * _TRIANGLE_RADIUS
        points = ring(sides, [radius], turn=0 if sides % 2 else 0.5)
        heights = [y for _, y in points]
        middle = (max(heights) + min(heights)) / 2
        return [(x, y - middle) for x, y in points]

    def paint(self, size_px: int) -> Image.Image:
        """Paint the figure.

        Parameters
        ----------
        size_px : int
            The image's width and height, in pixels.

        Returns
        -------
        PIL.Image.Image
            A square RGBA image, transparent around the figure.
        """
        canvas = Canvas(size_px)
        canvas.fill(self.outline(), "#F5F5F5")
        canvas.outline(self.outline(), INK, width=0.04)
        return canvas.image()


def _polygon_area(sides: int) -> float:
    """The area of a regular polygon whose corners are at a distance of 1 from its centre."""
    return sides * math.sin(2 * math.pi / sides) / 2


@dataclass(frozen=True)
class Weather:
    """A sun, or a cloud with rain.

    Parameters
    ----------
    kind : {"sun", "rain"}
        Which of the two.
    """

    kind: str

    def paint(self, size_px: int) -> Image.Image:
        """Paint the figure.

        Parameters
        ----------
        size_px : int
            The image's width and height, in pixels.

        Returns
        -------
        PIL.Image.Image
            A square RGBA image, transparent around the figure.
        """
        canvas = Canvas(size_px)
        if self.kind == "sun":
            _paint_sun(canvas)
        else:
            _paint_rain(canvas)
        return canvas.image()


def _paint_sun(canvas: Canvas) -> None:
    yellow = "#FFDD22"
    canvas.fill(circle(0.5), yellow)
    for ray in zip(ring(12, [0.64]), ring(12, [0.95]), strict=True):
        canvas.line(ray, yellow, width=0.1)


def _paint_rain(canvas: Canvas) -> None:
    blue = "#0B3FB3"
    grey = "#DDE3EA"
    for x in (-0.45, -0.12, 0.21, 0.54):
        canvas.line([(x, -0.28), (x - 0.16, -0.8)], blue, width=0.1)
    canvas.fill(circle(0.32, centre=(-0.58, 0.17)), grey)
    canvas.fill(circle(0.47, centre=(-0.06, 0.38)), grey)
    canvas.fill(circle(0.36, centre=(0.54, 0.21)), grey)
    canvas.fill(rectangle(-0.58, -0.15, 0.54, 0.2), grey)
