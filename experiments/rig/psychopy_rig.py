"""The real rig: a PsychoPy window and the keyboard."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ruleshift.core.operating_system import has_real_pixels, use_real_pixels

if sys.platform == "win32":
    use_real_pixels()  # before the imports below, at which pyglet opens a hidden window

from psychopy import logging

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Photodiode, Screen
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.experiments.devices.key_priority import NO_PRIORITY, can_time_keys
from ruleshift.experiments.devices.keys import NAMES, TimedKeys, window_keys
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
    _refuse_unknown_keys(study)
    logging.console.setLevel(logging.ERROR)  # PsychoPy warns of its Monitor, which is not used
    screen = study.rig.screen
    with ExitStack() as stack:
        window = Window(
            screen=screen.number,
            width_cm=screen.width_cm,
            distance_cm=screen.distance_cm,
            **study.settings.look.model_dump(include={"background", "font", "text_color", "language_style"}),
        )
        stack.callback(window.close)
        window.win.mouseVisible = study.settings.uses_gaze and study.rig.tracker.model == "mouse"
        presses = _open_keyboard(study, findings)

        refresh = checks.measure_refresh(lambda: window.flip(()))
        refresh_problems = checks.refresh_problems(refresh, screen)
        keeps_time = not refresh_problems
        findings += _check_picture(window, screen)
        facts = f"{refresh.hz:.2f} Hz, with an SD of {1000 * refresh.jitter_s:.2f} ms."
        findings += checks.judge("refresh", refresh_problems, facts)

        def steady_presses() -> list[Press]:
            return [Press(key, window.steady.correct(time_s)) for key, time_s in presses()]

        refresh_hz = refresh.hz if keeps_time else screen.refresh_hz
        patches = _patches(study.rig.photodiode)
        display = FrameDisplay(window, steady_presses, refresh_hz, by_clock=not keeps_time, patches=patches)
        stack.enter_context(_signals_stop(display))
        # Python's garbage collector can start a full collection at any moment of a trial. Going through all the
        # objects of PsychoPy and the other libraries takes several frames, so they are exempt while the window is open.
        gc.freeze()
        stack.callback(gc.unfreeze)
        quality = {
            "timed_by": "frames" if keeps_time else "clock",
            "measured_refresh_hz": round(refresh.hz, 3),
            "frame_sd_s": round(refresh.jitter_s, 6),
            "framebuffer_px": window.size_px,
        }
        yield display, window.geometry, quality


def _refuse_unknown_keys(study: Study) -> None:
    tables = {"[keys] in study.toml": study.settings.keys, "[controls] in rig.toml": study.rig.controls}
    for where, keys in tables.items():
        for key in keys.names:
            if key not in NAMES:
                raise RuleshiftError(f"{where}: there is no key {key!r}. The keys are {', '.join(NAMES)}.")


def _open_keyboard(study: Study, findings: list[Finding]) -> Callable[[], list[Press]]:
    """The timed keyboard or, where that cannot be had, the window's keys. Those fail the check if keys answer."""
    if can_time_keys():
        return TimedKeys()
    if study.settings.response == "keyboard":
        findings.append(Finding("key timing", "failed", NO_PRIORITY))
    return window_keys


def _check_picture(window: Window, screen: Screen) -> list[Finding]:
    """Whether sizes in degrees will be true."""
    findings = []
    if not has_real_pixels():
        findings.append(Finding("scaling", "warning", _SCALED))
    problems = checks.geometry_problems(window.size_px, screen)
    if not window.on_its_screen:
        problems.insert(0, f"There is no screen {screen.number}. Connect it, or correct number in rig.toml.")
    width_px, height_px = window.size_px
    findings += checks.judge("screen", problems, f"{width_px} x {height_px} pixels, in the shape that rig.toml gives.")
    return findings


def _patches(photodiode: Photodiode) -> list[Patch]:
    """The dark patch and the lit one, if there is a photodiode."""
    if photodiode.corner == "none":
        return []
    return [Patch(photodiode.corner, photodiode.size_cm, lit) for lit in (False, True)]


@contextmanager
def _signals_stop(display: FrameDisplay) -> Iterator[None]:
    """Make Ctrl-C, a closed terminal and a polite kill act like Escape, which never loses an answer."""

    def stop(*_: object) -> None:
        display.stop_reason = "interrupted"

    handlers_before = {}
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
            if hasattr(signal, name):
                number = getattr(signal, name)
                handlers_before[number] = signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in handlers_before.items():
            signal.signal(number, handler)
