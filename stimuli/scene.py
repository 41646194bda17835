"""Descriptions of what is on the screen. They need no screen, so a simulated agent can look at them too."""

from typing import NamedTuple, Protocol

from PIL import Image


class Figure(Protocol):
    """Something that can paint itself, such as a `Card` or a `Cue`.

    To make a new one, write a frozen dataclass with a `paint` method. Equal figures are painted only once.
    """

    def __hash__(self) -> int: ...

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


class Picture(NamedTuple):
    """A figure at a place on the screen.

    Parameters
    ----------
    figure : Figure
        What is shown, such as a `Card` or a `Cue`.
    size_deg : float
        Its width and height, in degrees of visual angle.
    x_deg : float
        How far its centre is to the right of the screen's, in degrees.
    y_deg : float
        How far its centre is above the screen's, in degrees.
    """

    figure: Figure
    size_deg: float
    x_deg: float = 0.0
    y_deg: float = 0.0


class Text(NamedTuple):
    """Centred text, in the study's font and color.

    Parameters
    ----------
    text : str
        The words. Long lines are wrapped at about 65 characters.
    size_deg : float
        The height of the letters, in degrees of visual angle.
    y_deg : float
        How far the text's centre is above the screen's, in degrees.
    """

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
    """What is on the screen during one epoch, such as the stimulus or the feedback.

    Parameters
    ----------
    name : str
        The epoch's name in the events file. Devices and simulated agents go by it too: a reward starts with the scene
        named ``"correct"``.
    items : tuple of Picture or Text
        What is drawn, from back to front. With none, the screen is blank.
    """

    name: str
    items: tuple[Item, ...] = ()
