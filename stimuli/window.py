"""The PsychoPy window, which draws scenes from stimuli that were built beforehand."""

import ctypes
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from psychopy import logging, visual
from pyglet.window import key

from ruleshift.stimuli.geometry import Box, Geometry
from ruleshift.stimuli.scene import Figure, Item, Patch, Picture, Text
from ruleshift.stimuli.steady_clock import SteadyClock

_LINE_LENGTH = 32  # in letter heights: about 65 characters
_SMALLEST_IMAGE_PX = 4


class Window:
    """A full-screen window. Positions go to PsychoPy in pixels, since its own degrees are approximate."""

    def __init__(
        self,
        *,
        screen: int,
        width_cm: float,
        distance_cm: float,
        background: str,
        font: str,
        text_color: str,
        language_style: str,
    ) -> None:
        self.win = visual.Window(
            fullscr=True,
            screen=screen,
            units="pix",
            color=background,
            colorSpace="hex",
            allowGUI=False,
            checkTiming=False,
            autoLog=False,
            title="ruleshift",
        )
        # Without a screen of that number, PsychoPy takes the first. On Linux, the number may also be an X screen's.
        display = self.win.winHandle.display
        self.on_its_screen = screen < len(display.get_screens()) or getattr(display, "x_screen", 0) == screen
        self.size_px = [int(length) for length in self.win.frameBufferSize]
        # On a Retina screen, one of PsychoPy's "pix" is two pixels.
        self._density = 2 if self.win.useRetina else 1
        width, height = (length / self._density for length in self.size_px)
        self.geometry = Geometry(width, height, width_cm, distance_cm)
        self._text_style = {"font": font, "color": text_color, "languageStyle": language_style}
        self._stimuli: dict[Item, Any] = {}
        self._boxes: dict[Item, Box] = {}
        self._typed = ""
        self._active = True
        self.steady = SteadyClock(logging.defaultClock.getTime)
        self.win.winHandle.push_handlers(
            on_text=self._on_text,
            on_text_motion=self._on_text_motion,
            on_activate=self._on_activate,
            on_deactivate=self._on_deactivate,
        )

    @property
    def focused(self) -> bool:
        """False while another window is known to have the keyboard's focus. It is cheap to read at every frame."""
        if sys.platform == "win32":
            # A window that opens while someone works in another program never gets the focus, and is not told so.
            foreground = ctypes.windll.user32.GetForegroundWindow()
            return not foreground or foreground == self.win.winHandle._hwnd
        return self._active

    def prepare(self, items: Iterable[Item]) -> list[Item]:
        """Build these items' stimuli, and return the items that do not fit on the screen."""

        @cache
        def paint(figure: Figure, size_px: int) -> Any:
            return figure.paint(size_px)

        wanted = dict.fromkeys(items)
        for item in wanted.keys() - self._stimuli.keys():
            if isinstance(item, Picture):
                stimulus, box = self._build_picture(item, paint)
            elif isinstance(item, Patch):
                stimulus, box = self._build_patch(item)
            else:
                stimulus, box = self._build_text(item)
            stimulus.draw()  # the first draw is the slow one
            self._stimuli[item] = stimulus
            self._boxes[item] = box
        self.win.clearBuffer()
        return [item for item in wanted if not self.geometry.holds(self._boxes[item])]

    def forget(self, item: Item) -> None:
        """Free the stimulus of an item that will not be shown again."""
        del self._stimuli[item]
        del self._boxes[item]

    def flip(self, items: Iterable[Item]) -> float:
        """Show prepared items, and return the flip's time on the clock that key presses use."""
        for item in items:
            self._stimuli[item].draw()
        return self.steady.correct(self.win.flip())

    def clock(self) -> float:
        """Now, on the clock of the flips."""
        return self.steady.now()

    def take_typed(self) -> str:
        """The characters typed since the last call, in the participant's own layout. Backspace is \\b."""
        typed = self._typed
        self._typed = ""
        return typed

    def close(self) -> None:
        self._stimuli.clear()
        self.win.close()

    def _build_picture(self, picture: Picture, paint: Callable[[Figure, int], Any]) -> tuple[Any, Box]:
        box = self.geometry.box(picture.x_deg, picture.y_deg, picture.size_deg)
        side_px = min(max(box.width_px, box.height_px), self.geometry.height_px)
        image = paint(picture.figure, max(round(self._density * side_px), _SMALLEST_IMAGE_PX))
        stimulus = visual.ImageStim(
            self.win, image, pos=(box.x_px, box.y_px), size=(box.width_px, box.height_px), interpolate=True
        )
        return stimulus, box

    def _build_patch(self, patch: Patch) -> tuple[Any, Box]:
        box = self.geometry.corner(patch.corner, patch.size_cm)
        color = "white" if patch.lit else "black"
        stimulus = visual.Rect(
            self.win, pos=(box.x_px, box.y_px), size=(box.width_px, box.height_px), fillColor=color, lineColor=None
        )
        return stimulus, box

    def _build_text(self, text: Text) -> tuple[Any, Box]:
        letter = self.geometry.box(0, text.y_deg, text.size_deg)
        stimulus = visual.TextStim(
            self.win,
            text.text,
            pos=(letter.x_px, letter.y_px),
            height=max(letter.height_px, 2),
            wrapWidth=min(_LINE_LENGTH * letter.height_px, 0.9 * self.geometry.width_px),
            **self._text_style,
        )
        return stimulus, Box(*stimulus.pos, *stimulus.boundingBox)

    def _on_text(self, text: str) -> None:
        self._typed += text

    def _on_text_motion(self, motion: int) -> None:
        if motion == key.MOTION_BACKSPACE:
            self._typed += "\b"

    def _on_activate(self) -> None:
        self._active = True

    def _on_deactivate(self) -> None:
        self._active = False
