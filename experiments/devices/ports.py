"""Serial and parallel ports, as something that takes bytes."""

import sys
from typing import Any, Protocol

from ruleshift.core.errors import RuleshiftError

_WRITE_LIMIT_S = 0.05


class Port(Protocol):
    def write(self, data: bytes, /) -> object: ...
    def close(self) -> None: ...


def open_port(device: str, port: str, baud: int) -> Port:
    try:
        if device == "parallel":
            return _Parallel(port)
        import serial

        return serial.Serial(port, baud, write_timeout=_WRITE_LIMIT_S, exclusive=True)
    except Exception as error:  # each system's driver fails in its own way
        raise RuleshiftError(f"cannot open the {device} port {port} ({error})") from error


class _Parallel:
    """Each byte sets the eight data lines."""

    _port: Any

    def __init__(self, address: str) -> None:
        if sys.platform == "darwin":  # PsychoPy would give a dummy, which fails at the first byte
            raise OSError('macOS has no parallel ports; use a USB serial device, with device = "serial"')
        from psychopy import parallel

        if parallel.ParallelPort is None:
            raise OSError("install the inpoutx64 driver")
        self._port = parallel.ParallelPort(address)

    def write(self, data: bytes) -> None:
        for byte in data:
            self._port.setData(byte)

    def close(self) -> None:
        self._port = None  # PsychoPy releases the port with the object
