"""The PsychoPy window, which draws scenes from stimuli that were built beforehand."""

import ctypes
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from psychopy import logging, visual
from pyglet.window import key

from ruleshift.stimuli.geometry import Box, Geometry
from ruleshift.stimuli.scene import Figure, Item, Patch, Picture, Text
from ruleshift.stimuli.steady_clock import SteadyClock

_LINE_LENGTH = 32  # in letter heights: about 65 characters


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
        # PsychoPy falls back on the first screen. On Linux, the number may also be that of an X screen.
        canvas = self.win.winHandle.display
        self.on_its_screen = screen < len(canvas.get_screens()) or getattr(canvas, "x_screen", 0) == screen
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
                box = self.geometry.box(item.x_deg, item.y_deg, item.size_deg)
                size_px = self._density * min(max(box.width_px, box.height_px), self.geometry.height_px)
                image = paint(item.figure, max(round(size_px), 4))
                stimulus = visual.ImageStim(self.win, image, pos=box[:2], size=box[2:], interpolate=True)
            elif isinstance(item, Patch):
                box = self.geometry.corner(item.corner, item.size_cm)
                color = "white" if item.lit else "black"
                stimulus = visual.Rect(self.win, pos=box[:2], size=box[2:], fillColor=color, lineColor=None)
            else:
                stimulus = self._text(item)
                box = Box(*stimulus.pos, *stimulus.boundingBox)
            stimulus.draw()  # the first draw is the slow one
            self._stimuli[item], self._boxes[item] = stimulus, box
        self.win.clearBuffer()
        return [item for item in wanted if not self.geometry.holds(self._boxes[item])]

    def forget(self, item: Item) -> None:
        del self._stimuli[item], self._boxes[item]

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
        typed, self._typed = self._typed, ""
        return typed

    def close(self) -> None:
        self._stimuli.clear()
        self.win.close()

    def _text(self, item: Text) -> Any:
        box = self.geometry.box(0, item.y_deg, item.size_deg)
        return visual.TextStim(
            self.win,
            item.text,
            pos=box[:2],
            height=max(box.height_px, 2),
            wrapWidth=min(_LINE_LENGTH * box.height_px, 0.9 * self.geometry.width_px),
            **self._text_style,
        )

    def _on_text(self, text: str) -> None:
        self._typed += text

    def _on_text_motion(self, motion: int) -> None:
        if motion == key.MOTION_BACKSPACE:
            self._typed += "\b"

    def _on_activate(self) -> None:
        self._active = True

    def _on_deactivate(self) -> None:
        self._active = False
