"""Descriptions of what is on the screen. They need no screen, so a simulated agent can look at them too."""

from typing import NamedTuple, Protocol

from PIL import Image


class Figure(Protocol):
    """Something that can paint itself."""

    def __hash__(self) -> int: ...

    def paint(self, size_px: int) -> Image.Image:
        """A square RGBA image."""


class Picture(NamedTuple):
    """A figure `size_deg` wide and high, centred `x_deg` right of and `y_deg` above the screen's centre."""

    figure: Figure
    size_deg: float
    x_deg: float = 0.0
    y_deg: float = 0.0


class Text(NamedTuple):
    """Centred text, with letters `size_deg` high."""

    text: str
    size_deg: float
    y_deg: float = 0.0


class Patch(NamedTuple):
    """A white or black square for a photodiode, in a `corner` such as 'top-left'."""

    corner: str
    size_cm: float
    lit: bool


Item = Picture | Text | Patch


class Scene(NamedTuple):
    """One epoch's screen. `name` is the epoch's name in the events file."""

    name: str
    items: tuple[Item, ...] = ()
