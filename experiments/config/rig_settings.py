"""What rig.toml may hold. The values that a rig starts from are in rig.toml, beside this file."""

import os
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ruleshift.experiments.config.settings import AnyCase, Degrees, Key, Keys, Section


def _as_bytes(value: object) -> object:
    """A pump's command can be written as a list of bytes, as one byte, or as text."""
    if isinstance(value, str):  # between single quotes, or in --set, a backslash and an r stay two letters
        return list(value.replace("\\r", "\r").replace("\\n", "\n").encode())
    return [value] if isinstance(value, int) else value


Bytes = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(min_length=1), BeforeValidator(_as_bytes)]


def port_key(name: str) -> str | int:
    """The same for every spelling of one port: 0x0378 and 888, COM3 and \\\\.\\com3, or a link and its target."""
    plain = name.strip().lower()
    if re.fullmatch(r"0x[0-9a-f]+|\d+", plain):
        return int(plain, 16 if "x" in plain else 10)
    com_port = re.fullmatch(r"[\\/.?]*com0*(\d+):?", plain)
    if com_port:
        return f"com{com_port[1]}"
    return os.path.realpath(name.strip()).replace("/dev/cu.", "/dev/tty.")  # macOS has both for each adapter


class Screen(Section):
    measured: bool
    width_cm: Annotated[float, Field(ge=5, le=1000)]
    height_cm: Annotated[float, Field(ge=3, le=1000)]
    distance_cm: Annotated[float, Field(ge=10, le=1000)]
    refresh_hz: Annotated[float, Field(ge=20, le=1000)]
    number: Annotated[int, Field(ge=0, le=16)]


class Tracker(Section):
    model: Annotated[Literal["mouse", "eyelink", "iohub"], AnyCase]
    address: Annotated[str, Field(min_length=1)]
    iohub_file: str
    max_recentre_deg: Degrees


class Port(Section):
    device: Annotated[Literal["none", "serial", "parallel"], AnyCase]
    port: str
    baud: Annotated[int, Field(ge=50, le=10_000_000)]

    @model_validator(mode="after")
    def _has_an_address(self) -> Any:
        if self.device != "none" and not self.port:
            raise ValueError(f'a {self.device} device needs its port, such as "COM3", "/dev/parport0" or "0x0378"')
        return self


class Pump(Port):
    on: Bytes
    off: Bytes
    ml_per_s: Annotated[float, Field(ge=0, le=100)]
    driver: Annotated[Literal["auto", "switch", "new-era"], AnyCase]
    longest_pulse_s: Annotated[float, Field(gt=0, le=10)]
    rest_s: Annotated[float, Field(ge=0.01, le=60)]

    @property
    def is_new_era(self) -> bool:
        if self.driver == "auto":
            return self.device == "serial" and bool(re.fullmatch(rb"\s*\d*\s*RUN\s*", bytes(self.on).upper()))
        return self.driver == "new-era"

    @property
    def largest_ml(self) -> float:
        """The amount that the longest pulse gives."""
        return round(self.longest_pulse_s * self.ml_per_s, 6)

    @model_validator(mode="after")
    def _can_be_turned_off(self) -> Any:
        if self.on == self.off:
            raise ValueError("on and off must differ")
        if self.is_new_era and self.device == "parallel":
            raise ValueError('a New Era pump needs device = "serial"')
        return self


class Codes(Port):
    lsl: Annotated[Literal["off", "local", "network"], AnyCase]


class Photodiode(Section):
    corner: Annotated[Literal["none", "top-left", "top-right", "bottom-left", "bottom-right"], AnyCase]
    size_cm: Annotated[float, Field(gt=0, le=20)]


class Controls(Keys):
    pause: Key
    reward: Key
    recentre: Key
    calibrate: Key
    adjust: Key
    less: Key
    more: Key
    undo_recentre: Key

    @property
    def in_use(self) -> dict[str, str]:
        """Each control's key. Undoing has none if its key has been given to another control."""
        keys = self.model_dump(exclude={"undo_recentre"})
        if self.undo_recentre not in keys.values():
            keys["undo_recentre"] = self.undo_recentre
        return keys

    @property
    def names(self) -> list[str]:
        return list(self.in_use.values())


class RigSettings(Section):
    """The tables of rig.toml, whose comments say what each setting means."""

    screen: Screen
    tracker: Tracker
    pump: Pump
    codes: Codes
    photodiode: Photodiode
    controls: Controls

    @model_validator(mode="after")
    def _a_port_each(self) -> Any:
        are_both_used = "none" not in (self.pump.device, self.codes.device)
        if are_both_used and port_key(self.pump.port) == port_key(self.codes.port):
            raise ValueError("the pump and the codes share a port, so a code could start the pump. Give each its own")
        return self
