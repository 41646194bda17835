"""The real rig: a PsychoPy window and the keyboard."""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ruleshift.core.operating_system import has_real_pixels, use_real_pixels

if sys.platform == "win32":
    use_real_pixels()  # before the imports below, at which pyglet opens a hidden window

from psychopy import logging

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.experiments.devices.keys import NAMES, NO_PRIORITY, TimedKeys, can_time_keys, window_keys
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.study.folder import Study
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.scene import Patch
from ruleshift.stimuli.window import Window

_SCALED = (
    "Windows may be stretching the picture. Set the screen's scale to 100%, or untick 'Override high DPI scaling "
    "behavior' under Properties, Compatibility of python.exe."
)


@contextmanager
def open_screen(study: Study, findings: list[Finding]) -> Iterator[tuple[FrameDisplay, Geometry, dict[str, Any]]]:
    """Open the window and the keyboard, and measure them. Gives the display, its geometry, and facts for the record."""
    screen, look, diode = study.rig.screen, study.settings.look, study.rig.photodiode
    for where, keys in (("[keys] in study.toml", study.settings.keys), ("[controls] in rig.toml", study.rig.controls)):
        if unknown := [key for key in keys.names if key not in NAMES]:
            raise RuleshiftError(f"{where}: there is no key {unknown[0]!r}. The keys are {', '.join(NAMES)}.")
    logging.console.setLevel(logging.ERROR)  # PsychoPy warns of its Monitor, which is not used
    with ExitStack() as stack:
        window = Window(
            screen=screen.number,
            width_cm=screen.width_cm,
            distance_cm=screen.distance_cm,
            **look.model_dump(include={"background", "font", "text_color", "language_style"}),
        )
        stack.callback(window.close)
        window.win.mouseVisible = study.settings.uses_gaze and study.rig.tracker.model == "mouse"
        presses = TimedKeys() if can_time_keys() else window_keys
        if presses is window_keys and study.settings.response == "keyboard":
            findings.append(Finding("key timing", "failed", NO_PRIORITY))
        refresh = checks.measure_refresh(lambda: window.flip(()))
        unsteady = checks.refresh_problems(refresh, screen)
        if not has_real_pixels():
            findings.append(Finding("scaling", "warning", _SCALED))
        wrong = checks.geometry_problems(window.size_px, screen)
        if not window.on_its_screen:
            wrong.insert(0, f"There is no screen {screen.number}. Connect it, or correct number in rig.toml.")
        findings += checks.judge(
            "screen", wrong, "{} x {} pixels, in the shape that rig.toml gives.".format(*window.size_px)
        )
        findings += checks.judge(
            "refresh", unsteady, f"{refresh.hz:.2f} Hz, with an SD of {1000 * refresh.jitter_s:.2f} ms."
        )
        patches = [Patch(diode.corner, diode.size_cm, lit) for lit in (False, True) if diode.corner != "none"]
        refresh_hz = screen.refresh_hz if unsteady else refresh.hz

        def steady_presses() -> list[Press]:
            return [Press(key, window.steady.correct(time_s)) for key, time_s in presses()]

        display = FrameDisplay(window, steady_presses, refresh_hz, by_clock=bool(unsteady), patches=patches)
        stack.enter_context(_signals_stop(display))
        gc.freeze()  # a full collection of PsychoPy's own objects takes several frames
        stack.callback(gc.unfreeze)
        quality = {
            "timed_by": "clock" if unsteady else "frames",
            "measured_refresh_hz": round(refresh.hz, 3),
            "frame_sd_s": round(refresh.jitter_s, 6),
            "framebuffer_px": window.size_px,
        }
        yield display, window.geometry, quality


@contextmanager
def _signals_stop(display: FrameDisplay) -> Iterator[None]:
    """Make Ctrl-C, a closed terminal and a polite kill act like Escape, which never loses an answer."""

    def stop(*_: object) -> None:
        display.stop_reason = "interrupted"

    signals = [
        getattr(signal, name)
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
        if hasattr(signal, name)
    ]
    heard = signals if threading.current_thread() is threading.main_thread() else []
    before = {number: signal.signal(number, stop) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
