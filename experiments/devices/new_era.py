"""New Era's syringe pumps, which report what they gave and what is wrong."""

import math
import re
import time
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Pump
from ruleshift.experiments.devices.ports import open_port

_ETX = b"\x03"
_REPLY = re.compile(r"\x02\d\d(?P<status>A\?.|[A-Z])(?P<data>.*)\x03", re.DOTALL)
_REPLY_LIMIT_S = 0.5
_ALARMS = {
    "A?S": "its motor has stalled. The syringe may be empty, or the line blocked",
    "A?R": "its power was interrupted",
    "A?T": "it is in Safe mode, and has timed out",
    "A?E": "its program has an error",
    "A?O": "its program is out of range",
}
_ML_PER_UNIT = {"ML": 1.0, "UL": 0.001}
_ML_PER_S_PER_UNIT = {"MM": 1 / 60, "MH": 1 / 3600, "UM": 0.001 / 60, "UH": 0.001 / 3600}
_TOLERANCE = 0.05  # of the rate, and of a volume
_LAST_DIGIT_ML = 0.0011
_IDLE_QUERY_S = 0.25


class NewEraPump:
    """The NE-1000 family, which WPI sells as Aladdin, in the Basic mode of its RS-232 protocol.

    The pump is told each reward's volume, so it stops by itself even if the computer dies. Every command gets one
    reply: the address, then a status letter or an alarm, then data or an error. Replying clears an alarm.
    """

    def __init__(self, settings: Pump) -> None:
        self._settings = settings
        port: Any = open_port(settings.device, settings.port, settings.baud)
        port.timeout = _REPLY_LIMIT_S
        self._port = port
        self._address = re.sub(rb"\D", b"", bytes(settings.on)).decode()  # as in "2RUN\r"; none means 0
        self._asked_s = 0.0
        self._ml = 0.0  # of the reward that is being given

    def prepare(self) -> None:
        self.turn_off()
        for command in ("PHN2", "FUNSTP", "PHN1", "FUNRAT"):  # a program of one phase, which pumps
            self._command(command)
        self._check_rate()

    def start(self, ml: float) -> None:
        """Someone may have used the keypad to refill the syringe, so each setting is looked at again.

        The pump keeps its settings in non-volatile memory, so they are written only if they differ.
        """
        if self._status() != "S":  # a paused pump would go on with its old run
            self.turn_off()
        self._check_rate()
        _, direction = self._command("DIR")
        if direction != "INF":
            self._command("DIRINF")
        present, unit = self._query("VOL", r"([\d.]+)([MU]L)")
        volume = _four_digits(ml / _ML_PER_UNIT[unit])
        if not float(volume):  # to the pump, 0 means without end
            raise RuleshiftError(f"{ml:g} ml is less than it can measure with this syringe")
        if float(present) != float(volume):
            self._command(f"VOL{volume}")
        self._command("CLDINF")
        self._command("RUN")
        self._ml = float(volume) * _ML_PER_UNIT[unit]

    def is_flowing(self) -> bool:
        if not self._ml:
            if time.perf_counter() > self._asked_s + _IDLE_QUERY_S and self._status() in ("I", "X"):
                raise RuleshiftError("someone started it by hand, and what it gave then is not counted")
            return False
        if self._status() == "I":
            return True
        given_ml = self._dispensed_ml()
        if given_ml < (1 - _TOLERANCE) * self._ml:
            raise RuleshiftError(f"it stopped after {given_ml:g} of {self._ml:g} ml")
        return False

    def stop(self) -> float:
        if self._status() != "S":
            self._command("STP")
        asked_ml = self._ml
        given_ml = self._dispensed_ml()
        self._ml = 0.0
        self.turn_off()
        return asked_ml if math.isclose(given_ml, asked_ml, abs_tol=_LAST_DIGIT_ML) else given_ml

    def turn_off(self) -> None:
        """An alarm swallows one command. Then one STP pauses a running pump, and another resets its program."""
        for _ in range(4):
            if self._exchange("STP")[0] == "S":
                return
        raise RuleshiftError("it does not stop")

    def close(self) -> None:
        self._port.close()

    def _status(self) -> str:
        """S if it has stopped, I while it infuses, X while it purges, and P if it is paused."""
        status, _ = self._command("")
        return status

    def _check_rate(self) -> None:
        rate, unit = self._query("RAT", r"([\d.]+)([MU][MH])")
        ml_per_s = float(rate) * _ML_PER_S_PER_UNIT[unit]
        if not math.isclose(ml_per_s, self._settings.ml_per_s, rel_tol=_TOLERANCE):
            (diameter,) = self._query("DIA", r"([\d.]+)")
            raise RuleshiftError(
                f"it is set to {ml_per_s:.3g} ml a second from a syringe of {float(diameter):g} mm, but ml_per_s is "
                f"{self._settings.ml_per_s:g}. Check the diameter on the pump, and make the two rates agree"
            )

    def _dispensed_ml(self) -> float:
        infused, unit = self._query("DIS", r"I([\d.]+)W[\d.]+([MU]L)")
        return float(infused) * _ML_PER_UNIT[unit]

    def _query(self, command: str, pattern: str) -> tuple[str, ...]:
        _, data = self._command(command)
        match = re.fullmatch(pattern, data)
        if not match:
            raise RuleshiftError(f"it answered {command} with {data!r}")
        return match.groups()

    def _command(self, command: str) -> tuple[str, str]:
        status, data = self._exchange(command)
        if status.startswith("A"):
            raise RuleshiftError(_ALARMS.get(status, f"it has the alarm {status}"))
        if data.startswith("?"):
            raise RuleshiftError(f"it refused the command {command} with {data}")
        return status, data

    def _exchange(self, command: str) -> tuple[str, str]:
        self._port.read(self._port.in_waiting)  # the reply to a driver that died
        self._port.write(f"{self._address}{command}\r".encode())
        reply = _REPLY.search(self._port.read_until(_ETX).decode("latin-1"))
        self._asked_s = time.perf_counter()
        if not reply:
            raise RuleshiftError(
                f"it gives no answer at {self._settings.baud} baud and the address {self._address or 0}. It may be "
                "off or unplugged. If it has never answered, compare those with its own, usually 19200 and 0, or for "
                'another make than New Era or Aladdin set driver = "switch"'
            )
        return reply["status"], reply["data"]


def _four_digits(number: float) -> str:
    """The pump takes four digits, of which three can be decimals. Rounding down keeps a reward within the cap."""
    decimals = max(0, 4 - len(str(int(number + 1e-6))))
    return f"{math.floor(number * 10**decimals + 1e-6) / 10**decimals:.{decimals}f}"
