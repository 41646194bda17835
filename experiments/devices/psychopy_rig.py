"""The real rig: a PsychoPy window and PsychoPy's psychtoolbox keyboard."""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from psychopy import logging
from psychopy.hardware import keyboard

from ruleshift.experiments.devices import checks
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.experiments.devices.keyboard import KeyboardResponder
from ruleshift.experiments.session import Rig
from ruleshift.experiments.study import Study
from ruleshift.participants.errors import RuleshiftError
from ruleshift.stimuli.window import Window


class Keys:
    """Each key press once, with the time at which the key went down."""

    def __init__(self) -> None:
        # Without psychtoolbox, PsychoPy would quietly use a backend that has no reliable times.
        if not keyboard.havePTB:
            raise RuleshiftError(
                "PsychoPy cannot load psychtoolbox, which times the keys. Run `python -c 'import psychtoolbox'` "
                "to see why; on Debian or Ubuntu, install libjack-jackd2-0."
            )
        self._keyboard = keyboard.Keyboard(backend="ptb")
        self._keyboard.clearEvents()
        self._held: set[tuple[int, float]] = set()

    def __call__(self) -> list[Press]:
        # PsychoPy gives keys that are down and keys that are up again in separate calls, and a slow press in both.
        new = self._keyboard.getKeys(waitRelease=False)
        self._held.update((key.code, key.tDown) for key in new)
        for key in self._keyboard.getKeys(waitRelease=True):
            if (key.code, key.tDown) in self._held:
                self._held.remove((key.code, key.tDown))
            else:
                new.append(key)
        return [Press(key.name, key.tDown) for key in sorted(new, key=lambda key: key.tDown)]


@contextmanager
def open_rig(study: Study, pilot: bool, warn: Callable[[str], None]) -> Iterator[Rig]:
    """Open the window and check the rig. What would spoil a real session refuses it, and only warns a pilot."""
    screen, look, answer_keys = study.rig.screen, study.settings.look, study.settings.keys.names
    if unknown := [key for key in answer_keys if key not in keyboard.keyNames.values()]:
        names = ", ".join(sorted(set(keyboard.keyNames.values())))
        raise RuleshiftError(f"[keys] in study.toml: there is no key {unknown[0]!r}. The keys are {names}.")
    problems: list[str] = []

    def object_to(found: list[str]) -> None:
        problems.extend(found)
        if found and not pilot:
            raise RuleshiftError("\n".join(["The session was not started.", *found, "--pilot runs it anyway."]))
        for problem in found:
            warn(problem)

    logging.console.setLevel(logging.ERROR)  # PsychoPy warns of its Monitor, which is not used
    with ExitStack() as stack:
        window = Window(
            screen=screen.number,
            width_cm=screen.width_cm,
            distance_cm=screen.distance_cm,
            **look.model_dump(include={"background", "font", "text_color", "language_style"}),
        )
        stack.callback(window.close)
        keys = Keys()
        refresh = checks.measure_refresh(lambda: window.flip(()))
        unsteady = checks.refresh_problems(refresh, screen)
        absent = (
            []
            if window.on_its_screen
            else [f"There is no screen {screen.number}. Connect it, or correct number in rig.toml."]
        )
        object_to([*absent, *unsteady, *checks.geometry_problems(window.size_px, screen)])
        display = FrameDisplay(
            window,
            keys,
            screen.refresh_hz if unsteady else refresh.hz,
            by_clock=bool(unsteady),
            misfit=lambda items: object_to([checks.misfit_problem(items)]),
        )
        stack.enter_context(_signals_stop(display))
        gc.freeze()  # a full collection of PsychoPy's own objects takes several frames
        stack.callback(gc.unfreeze)
        quality: dict[str, Any] = {
            "timed_by": "clock" if unsteady else "frames",
            "measured_refresh_hz": round(refresh.hz, 3),
            "framebuffer_px": window.size_px,
            "problems": problems,
        }
        yield Rig(display, KeyboardResponder(display, answer_keys), quality)


@contextmanager
def _signals_stop(display: FrameDisplay) -> Iterator[None]:
    """Make Ctrl-C, a closed terminal and a polite kill act like Escape, which never loses an answer."""

    def stop(*_: object) -> None:
        display.stop_reason = "interrupted"

    signals = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    heard = signals if threading.current_thread() is threading.main_thread() else []
    before = {number: signal.signal(number, stop) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
