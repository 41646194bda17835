"""The keyboard: each key press once, timed on the clock of the window's flips."""

from psychopy import event, logging
from psychopy.hardware import keyboard

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices.display import Press

NAMES = sorted(set(keyboard.keyNames.values()))


def window_keys() -> list[Press]:
    """Presses as the window hears them, which is at its next flip."""
    return [Press(name, time_s) for name, time_s in event.getKeys(timeStamped=logging.defaultClock)]


class TimedKeys:
    """Presses from psychtoolbox, with the time at which the key went down."""

    def __init__(self) -> None:
        # Without psychtoolbox, PsychoPy would quietly use a backend that has no reliable times.
        if not keyboard.havePTB:
            raise RuleshiftError(
                "PsychoPy cannot load psychtoolbox, which times the keys. Run `python -c 'import psychtoolbox'` "
                "to see why; on Debian or Ubuntu, install libjack-jackd2-0."
            )
        self._keyboard = keyboard.Keyboard(backend="ptb")
        # On Windows and macOS, PsychoPy would drop every key, Escape too, while another program has the focus.
        self._keyboard.device.muteOutsidePsychopy = False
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
