"""The pump or valve. Its driver times rewards in its own process, and either side turns it off if the other dies."""

import time
from contextlib import closing, suppress
from typing import Any

from ruleshift.experiments.devices.ports import open_port
from ruleshift.experiments.devices.process import DeviceProcess, Message
from ruleshift.experiments.rig_settings import Pump
from ruleshift.participants.errors import RuleshiftError

_OVERDUE_S = 1.0


class PumpProcess(DeviceProcess):
    def __init__(self, settings: Pump) -> None:
        self._settings, self._asked, self._off_by, self._closed = settings, 0, 0.0, False
        super().__init__(f"{__name__}:PumpDriver", **settings.model_dump())

    def give(self, ml: float) -> None:
        self._asked += 1
        self._off_by = max(self._off_by, time.perf_counter()) + ml / self._settings.ml_per_s
        self.send("give", ml, self._asked)

    def take(self) -> list[Message]:
        """Call this often: it is what notices a driver that has died or hangs."""
        messages = super().take()
        if self.latest.get("given", 0) < self._asked and time.perf_counter() > self._off_by + _OVERDUE_S:
            self.latest.setdefault("error", "its driver does not answer")
        if self.error and not self._closed:
            self.close(limit_s=0)
        return messages

    def restart(self) -> None:
        super().restart()
        self._asked, self._closed = 0, False

    def close(self, limit_s: float = 2) -> None:
        if not self._closed:
            self._closed = True
            super().close(limit_s)
            if "off" not in self.latest:
                with suppress(RuleshiftError, OSError):
                    PumpDriver(None, **self._settings.model_dump()).shut()


class PumpDriver:
    """A reward that is asked for during another lengthens it."""

    def __init__(self, link: Any, on: list[int], off: list[int], ml_per_s: float, **port: Any) -> None:
        self._link, self._port = link, open_port(**port)
        self._on, self._off, self._ml_per_s, self._number = bytes(on), bytes(off), ml_per_s, 0
        self._until: float | None = None
        self._port.write(self._off)

    def give(self, ml: float, number: int) -> None:
        if self._until is None:
            self._port.write(self._on)
            self._until = time.perf_counter()
        self._until, self._number = self._until + ml / self._ml_per_s, number

    def poll(self) -> None:
        if self._until is not None and time.perf_counter() >= self._until:
            self.stop()

    def stop(self) -> None:
        self._port.write(self._off)
        self._until = None
        self._link.send("given", self._number)

    def shut(self) -> None:
        with closing(self._port):
            self._port.write(self._off)

    def close(self) -> None:
        self.shut()
        self._link.send("off")
