"""The pump or valve. Its driver times rewards in its own process, and either side turns it off if the other dies."""

import math
import threading
import time
from contextlib import closing
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Pump
from ruleshift.experiments.devices.adapters import Adapter
from ruleshift.experiments.devices.dispensers import open_dispenser
from ruleshift.experiments.devices.process import DeviceProcess, Message

_OVERDUE_S = 1.0
_RESTART_LIMIT_S = 20.0
_TURN_OFF_LIMIT_S = 3.0  # at the end. Windows can hold a COM port for a moment after its process has died
_RETRY_S = 0.1


class PumpProcess(DeviceProcess):
    """Gives one reward at a time. The driver answers each with the message `flowed`, which has the ml."""

    def __init__(self, settings: Pump) -> None:
        self._settings = settings
        self._adapter = Adapter(settings)
        self._answer_by_s = math.inf
        self.may_be_on = False
        """True from a reward's start until the pump is known to be off."""
        self._has_ended = False
        self._turning_off: threading.Thread | None = None
        self._stop_trying = threading.Event()
        self.not_off: str | None = None
        """Why the pump may still be running, if its driver failed during a reward and it could not be turned off."""
        super().__init__(f"{__name__}:PumpDriver", settings=settings.model_dump())

    def give(self, ml: float) -> None:
        self.may_be_on = True
        self._answer_by_s = time.perf_counter() + ml / self._settings.ml_per_s + _OVERDUE_S
        self.send("give", ml)

    def stop(self) -> None:
        """Cut the present reward short."""
        if self.may_be_on:
            self._answer_by_s = min(self._answer_by_s, time.perf_counter() + _OVERDUE_S)
        self.send("stop")

    def take(self) -> list[Message]:
        """Call this often: it is what notices a driver that has died or hangs."""
        messages = super().take()
        if any(kind in ("ready", "flowed", "off") for kind, _ in messages):
            self._answer_by_s = math.inf
            self.may_be_on = False
            self.not_off = None
        if time.perf_counter() > self._answer_by_s:
            self.latest.setdefault("error", "its driver does not answer")
        if self.error:
            self._end_driver(limit_s=0)
        return messages

    def restart(self) -> None:
        try:
            self._adapter.check()
        except RuleshiftError as error:
            self.latest["error"] = str(error)
            return
        super().restart()
        self._answer_by_s = time.perf_counter() + _RESTART_LIMIT_S
        self._has_ended = False

    def close(self, limit_s: float = _TURN_OFF_LIMIT_S) -> None:
        self._end_driver(limit_s)
        if self._turning_off:
            self._turning_off.join(limit_s)
            self._stop_trying.set()
            self._turning_off.join()

    def _end_driver(self, limit_s: float) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        super().close(limit_s)
        if self.may_be_on:
            self._stop_trying.clear()
            self._turning_off = threading.Thread(target=self._turn_off, daemon=True)  # the screen goes on meanwhile
            self._turning_off.start()

    def _turn_off(self) -> None:
        """Tries until it succeeds, or a new driver takes over, or the session is over."""
        while self.may_be_on:
            try:
                self._adapter.check()
                with closing(open_dispenser(self._settings)) as dispenser:
                    dispenser.turn_off()
                self.may_be_on = False
                self.not_off = None
            except (RuleshiftError, OSError) as error:
                self.not_off = str(error)
                if self._stop_trying.wait(_RETRY_S):
                    return


class PumpDriver:
    """Whatever it is asked, it gives no pulse longer than `longest_pulse_s`."""

    def __init__(self, link: Any, settings: dict[str, Any]) -> None:
        self._link = link
        self._settings = Pump(**settings)
        self._stop_by_s: float | None = None
        self._dispenser = open_dispenser(self._settings)
        self._dispenser.prepare()

    def give(self, ml: float) -> None:
        if self._stop_by_s is not None:
            raise RuleshiftError("it was asked for a reward during another")
        self._dispenser.start(ml)
        self._stop_by_s = time.perf_counter() + self._settings.longest_pulse_s

    def poll(self) -> None:
        is_flowing = self._dispenser.is_flowing()
        if self._stop_by_s is not None and (not is_flowing or time.perf_counter() >= self._stop_by_s):
            self.stop()

    def stop(self) -> None:
        if self._stop_by_s is not None:
            self._stop_by_s = None
            self._link.send("flowed", round(self._dispenser.stop(), 6))

    def close(self) -> None:
        with closing(self._dispenser):
            self._dispenser.turn_off()
        self._link.send("off")
