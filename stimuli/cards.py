"""The 64 cards: four colors, four shapes and four patterns."""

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
_STEPS = range(-5, 6)
PATTERNS: dict[str, list[list[Point]]] = {
    "solid": [],
    "stripes": [rectangle(-1, 0.24 * row - 0.04, 1, 0.24 * row + 0.04) for row in _STEPS],
    "dots": [circle(0.066, (0.27 * (column + row % 2 / 2), 0.234 * row)) for column, row in product(_STEPS, _STEPS)],
    "grid": [
        [(shift - 0.03 - lean, -1), (shift + 0.03 - lean, -1), (shift + 0.03 + lean, 1), (shift - 0.03 + lean, 1)]
        for shift, lean in product((0.38 * step for step in _STEPS), (-1, 1))
    ],
}
DIMENSIONS = {"color": tuple(COLORS), "shape": tuple(SHAPES), "pattern": tuple(PATTERNS)}
FEATURES = tuple(feature for features in DIMENSIONS.values() for feature in features)
SIDES = ("above", "below", "left", "right")  # of the centre, for cards 1 to 4


class Card(NamedTuple):
    color: str
    shape: str
    pattern: str

    def paint(self, size_px: int) -> Image.Image:
        surface = Canvas(size_px)
        surface.backing(COLORS[self.color], corner=0)
        for mark in PATTERNS[self.pattern]:
            surface.fill(mark, INK)
        card = Canvas(size_px)
        card.backing("#F5F5F5", corner=0.14)
        card.fill_from(SHAPES[self.shape], surface)
        card.outline(SHAPES[self.shape], INK, width=0.04)
        return card.image()


DECK = tuple(Card(*features) for features in product(*DIMENSIONS.values()))
