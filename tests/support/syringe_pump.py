"""A pseudo-terminal that behaves as the NE-1000's manual says a pump does in Basic mode."""

import os
import re
import select
import termios
import time

from support.stand_ins import Line


class SyringePump(Line):
    """`given_ml` is all that has left the syringe. It stalls once that reaches `holds_ml`.

    Like a pump that has just been switched on, it starts with a reset alarm. It is set to withdraw, and its program
    has a second phase that pumps without end.
    """

    def __init__(self, baud=19200, diameter_mm=26.59, ml_per_min=60, address=0):
        self.given_ml, self.holds_ml, self.alarm, self.status, self.commands = 0.0, float("inf"), "R", "S", []
        self._baud, self._diameter_mm, self._ml_per_min, self._address = baud, diameter_mm, ml_per_min, address
        self._unit, self._unit_ml = ("ML", 1) if diameter_mm > 14 else ("UL", 0.001)
        self._functions, self._phase, self._direction = {1: "RAT", 2: "RAT"}, 1, "WDR"
        self._volume_ml = self._counted_ml = self._left_ml = 0.0
        self._moved_s = time.monotonic()
        super().__init__()

    def _listen(self):
        heard = b""
        while self._open:
            if select.select([self._far], [], [], 0.005)[0]:
                heard += os.read(self._far, 100)
            self._move()
            while b"\r" in heard:
                line, heard = heard.split(b"\r", 1)
                address, command = re.fullmatch(r"(\d*)(.*)", line.decode().replace(" ", "").upper()).groups()
                is_in_tune = termios.tcgetattr(self._near)[4] == getattr(termios, f"B{self._baud}")
                if is_in_tune and int(address or 0) == self._address:
                    os.write(self._far, f"\x02{self._address:02}{self._reply(command)}\x03".encode())

    def _move(self):
        before_s, self._moved_s = self._moved_s, time.monotonic()
        if self.status != "I":
            return
        ml = min((self._moved_s - before_s) * self._ml_per_min / 60, self._left_ml, self.holds_ml - self.given_ml)
        self.given_ml, self._counted_ml, self._left_ml = self.given_ml + ml, self._counted_ml + ml, self._left_ml - ml
        if self._left_ml <= 0 and self._functions[2] == "STP":
            self.status = "S"
        elif self._left_ml <= 0:
            self._left_ml = float("inf")
        elif self.given_ml >= self.holds_ml - 1e-9:
            self.status, self.alarm = "P", "S"

    def _reply(self, command):
        self.commands.append(command)
        if alarm := self.alarm:  # which this reply clears; the command is not obeyed
            self.alarm = None
            return f"A?{alarm}"
        data = self._obey(command[:3], command[3:])
        return self.status + (data or "")

    def _obey(self, name, value):
        queries = {
            "": "",
            "DIA": _number(self._diameter_mm),
            "DIR": self._direction,
            "RAT": _number(self._ml_per_min) + "MM",
            "VOL": _number(self._volume_ml / self._unit_ml) + self._unit,
            "DIS": f"I{_number(self._counted_ml / self._unit_ml)}W0.000{self._unit}",
        }
        if name in queries and not value:
            return queries[name]
        if name == "STP":
            self.status = "P" if self.status in "IW" else "S"
        elif self.status in "IW":
            return "?NA"
        elif name == "RUN":
            if self.status == "S":
                self._left_ml = self._volume_ml or float("inf")
            self.status = self._direction[0]
        elif name == "VOL" and re.fullmatch(r"\d*\.?\d{0,3}", value) and len(value.replace(".", "")) <= 4:
            self._volume_ml = float(value) * self._unit_ml
        elif name == "PHN":
            self._phase = int(value)
        elif name == "FUN":
            self._functions[self._phase] = value
        elif name == "DIR" and value in ("INF", "WDR"):
            self._direction = value
        elif (name, value) == ("CLD", "INF"):
            self._counted_ml = 0
        else:
            return "?OOR" if name == "VOL" else "?"
        return None


def _number(value):
    return f"{value:#.{4 - len(str(int(value + 1e-9)))}f}"
