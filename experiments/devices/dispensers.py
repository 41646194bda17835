"""What gives the fluid: a valve or pump that is switched on and off, or a New Era syringe pump that answers."""

import time
from typing import Protocol

from ruleshift.experiments.config.rig_settings import Pump
from ruleshift.experiments.devices.new_era import NewEraPump
from ruleshift.experiments.devices.ports import open_port

_LATE_S = 0.02  # a valve that closes later than this is counted by the time for which it was open


class Dispenser(Protocol):
    """Any method raises if the device has failed. What then flowed is unknown."""

    def prepare(self) -> None:
        """Turn it off, and see that it can give what rig.toml says."""

    def start(self, ml: float) -> None: ...

    def is_flowing(self) -> bool:
        """Whether the reward needs more time. Between rewards, this only notices a fault."""

    def stop(self) -> float:
        """End the reward, and return the ml that it gave."""

    def turn_off(self) -> None:
        """Turn it off, whatever state it is in."""

    def close(self) -> None:
        """Release the port."""


def open_dispenser(settings: Pump) -> Dispenser:
    return NewEraPump(settings) if settings.is_new_era else Switch(settings)


class Switch:
    """A valve or a plain pump. It cannot answer, so the amount is reckoned from the time that it was on."""

    def __init__(self, settings: Pump) -> None:
        self._settings = settings
        self._port = open_port(settings.device, settings.port, settings.baud)
        self._ml = 0.0
        self._opened_s = 0.0

    def prepare(self) -> None:
        self.turn_off()

    def start(self, ml: float) -> None:
        self._port.write(bytes(self._settings.on))
        self._ml = ml
        self._opened_s = time.perf_counter()

    def is_flowing(self) -> bool:
        getattr(self._port, "in_waiting", 0)  # raises if a serial adapter has been unplugged
        return self._flowed_ml() < self._ml

    def stop(self) -> float:
        self.turn_off()
        flowed_ml = self._flowed_ml()
        was_late = flowed_ml > self._ml + _LATE_S * self._settings.ml_per_s
        return flowed_ml if was_late else min(flowed_ml, self._ml)

    def turn_off(self) -> None:
        self._port.write(bytes(self._settings.off))

    def close(self) -> None:
        self._port.close()

    def _flowed_ml(self) -> float:
        return (time.perf_counter() - self._opened_s) * self._settings.ml_per_s
