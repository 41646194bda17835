"""Event codes for a recording system, sent at the first flip of each epoch."""

import socket
import sys
from contextlib import suppress
from typing import Any

import psutil

from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.devices.ports import Port, open_port
from ruleshift.experiments.rig_settings import Codes
from ruleshift.participants.errors import RuleshiftError

CODES = {
    "fixation": 10,
    "stimulus": 20,
    "time_up": 25,
    "answer": 30,
    "correct": 41,
    "incorrect": 42,
    "no_choice": 43,
    "iti": 50,
    "pause": 60,
    "calibration": 70,
    "resumed": 80,
    "other": 90,
}
_LOCAL = "[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n"


class Senders:
    """The port and the LSL outlet that rig.toml asks for."""

    def __init__(self, settings: Codes) -> None:
        self._settings = settings
        self._port: Port | None = None
        self._outlet = None if settings.lsl == "off" else _outlet(settings.lsl == "local")
        self.connect()

    def connect(self) -> None:
        if self._port is None and self._settings.device != "none":
            self._port = open_port(self._settings.device, self._settings.port, self._settings.baud)
            self._port.write(b"\0")

    def send(self, code: int) -> None:
        """0 lowers the lines after a code, and is no marker. A port that fails is dropped, and raises."""
        try:
            if self._port:
                self._port.write(bytes([code]))
        except OSError:
            self.close()
            raise
        finally:
            if self._outlet and code:
                self._outlet.push_sample([code])

    def close(self) -> None:
        if port := self._port:
            self._port = None
            with suppress(OSError):
                port.write(b"\0")
            with suppress(OSError):
                port.close()


class EventCodes(Instrument):
    def __init__(self, display: FrameDisplay, senders: Senders) -> None:
        self._display, self._senders = display, senders
        self._raised = False
        self._fault: str | None = None

    def start(self) -> None:
        self._display.on_flip.insert(0, self._flipped)
        self.journal.log.note(codes=CODES)

    def finish(self) -> None:
        self._display.on_flip.remove(self._flipped)

    def fault(self) -> str | None:
        return self._fault

    def repair(self) -> None:
        """The session goes on without the port, if need be."""
        self._fault = None
        try:
            self._senders.connect()
        except (RuleshiftError, OSError) as error:
            self.journal.act("codes_off", error, f"Going on without event codes: {error}.")

    def _flipped(self, epoch: Epoch | None) -> None:
        if epoch or self._raised:
            self._raised = bool(epoch)
            try:
                self._senders.send(CODES.get(epoch.name, CODES["other"]) if epoch else 0)
            except OSError as error:
                self._fault = f"The port for event codes has failed: {error}."


def _outlet(local: bool) -> Any:
    """liblsl listens on every interface, whatever its settings. Only Linux can tie such a socket to loopback."""
    if local and sys.platform != "linux":
        raise RuleshiftError('only Linux can keep LSL to this computer. Use lsl = "network", behind a firewall')
    try:
        import pylsl

        if local:
            pylsl.set_config_content(_LOCAL + "[log]\nlevel = -2\n")
    except (ImportError, RuntimeError) as error:
        raise RuleshiftError(f"pylsl cannot be loaded ({error})") from error
    info = pylsl.StreamInfo(
        "ruleshift", "Markers", 1, pylsl.IRREGULAR_RATE, "int32", f"ruleshift-{socket.gethostname()}"
    )
    for name, code in CODES.items():
        info.desc().append_child_value(name, str(code))
    before = _sockets() if local else set()
    outlet = pylsl.StreamOutlet(info)
    for descriptor in _sockets() - before if local else ():
        with socket.socket(fileno=socket.dup(descriptor)) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return outlet


def _sockets() -> set[int]:
    return {connection.fd for connection in psutil.Process().net_connections()}
