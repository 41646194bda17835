"""What rig.toml may hold. The values that a rig starts from are in protocols/rig.toml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ruleshift.experiments.settings import AnyCase, Key, Keys, Section


def _as_bytes(value: object) -> object:
    return list(value.encode()) if isinstance(value, str) else [value] if isinstance(value, int) else value


Bytes = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(min_length=1), BeforeValidator(_as_bytes)]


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

    @model_validator(mode="after")
    def _can_be_turned_off(self) -> Any:
        if self.on == self.off:
            raise ValueError("on and off must differ")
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


class RigSettings(Section):
    screen: Screen
    tracker: Tracker
    pump: Pump
    codes: Codes
    photodiode: Photodiode
    controls: Controls

    @model_validator(mode="after")
    def _a_port_each(self) -> Any:
        if "none" not in (self.pump.device, self.codes.device) and self.pump.port == self.codes.port:
            raise ValueError("the pump and the codes share a port, so a code could start the pump. Give each its own")
        return self
