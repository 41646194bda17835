"""The 64 cards of the card-sorting task: four colors, four shapes and four patterns."""

from itertools import product
from typing import NamedTuple

from PIL import Image

from ruleshift.stimuli.canvas import INK, Canvas, Point, circle, rectangle, ring

# They differ in lightness as well as hue, so they stay apart with protanopia, deuteranopia and tritanopia.
COLORS = {"red": "#D7301F", "yellow": "#FFDD22", "green": "#4FD6A0", "blue": "#2468F0"}
SHAPES = {
    "circle": circle(0.70),
    "square": rectangle(-0.62, -0.62, 0.62, 0.62),
    "triangle": ring(3, [0.97], centre=(0, -0.2)),
    "star": ring(10, [0.9, 0.46], centre=(0, -0.07)),
}
_STEPS = range(-5, 6)  # enough marks on each side of the centre to cover the card


def _stripes() -> list[list[Point]]:
    return [rectangle(-1, 0.24 * row - 0.04, 1, 0.24 * row + 0.04) for row in _STEPS]


def _dots() -> list[list[Point]]:
    dots = []
    for column, row in product(_STEPS, _STEPS):
        indent = 0.5 if row % 2 else 0
        dots.append(circle(0.066, centre=(0.27 * (column + indent), 0.234 * row)))
    return dots


def _grid() -> list[list[Point]]:
    """Diagonal bars that lean both ways, and cross the horizontal midline at `x`."""
    bars: list[list[Point]] = []
    for step, lean in product(_STEPS, (-1, 1)):
        x = 0.38 * step
        bars.append([(x - 0.03 - lean, -1), (x + 0.03 - lean, -1), (x + 0.03 + lean, 1), (x - 0.03 + lean, 1)])
    return bars


PATTERNS = {"solid": [], "stripes": _stripes(), "dots": _dots(), "grid": _grid()}
DIMENSIONS = {"color": tuple(COLORS), "shape": tuple(SHAPES), "pattern": tuple(PATTERNS)}
FEATURES = tuple(feature for features in DIMENSIONS.values() for feature in features)
SIDES = ("above", "below", "left", "right")  # of the centre, for cards 1 to 4


class Card(NamedTuple):
    """A card with one colored and patterned shape on it. Show it with a `Picture`.

    Parameters
    ----------
    color : {"red", "yellow", "green", "blue"}
        The shape's color.
    shape : {"circle", "square", "triangle", "star"}
        The shape.
    pattern : {"solid", "stripes", "dots", "grid"}
        The dark marks on the shape.
    """

    color: str
    shape: str
    pattern: str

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
        patterned = Canvas(size_px)
        patterned.backing(COLORS[self.color], corner=0)
        for mark in PATTERNS[self.pattern]:
            patterned.fill(mark, INK)
        card = Canvas(size_px)
        card.backing("#F5F5F5", corner=0.14)
        card.fill_from(SHAPES[self.shape], patterned)
        card.outline(SHAPES[self.shape], INK, width=0.04)
        return card.image()


DECK = tuple(Card(*features) for features in product(*DIMENSIONS.values()))
