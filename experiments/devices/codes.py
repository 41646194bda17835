"""Event codes for a recording system, sent at the first flip of each epoch."""

import socket
import sys
import threading
from contextlib import suppress
from typing import Any

import psutil

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Codes
from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.adapters import Adapter
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Fault, Instrument
from ruleshift.experiments.devices.ports import Port, open_port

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
_RETRY_S = 0.5
_LOCAL = "[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n"


class Senders:
    """The port and the LSL outlet that rig.toml asks for. A port that is lost is tried again until it is back."""

    def __init__(self, settings: Codes) -> None:
        self._settings = settings
        self._adapter = Adapter(settings)
        self._outlet = None if settings.lsl == "off" else _outlet(settings.lsl == "local")
        self._port: Port | None = None
        self.error: str | None = None
        """Why the port takes no codes now."""
        self._closing = threading.Event()
        self._reconnecting = threading.Thread(target=self._reconnect, daemon=True)
        if settings.device != "none":
            self._connect()
        self._reconnecting.start()

    def send(self, code: int) -> None:
        """Send a code. 0 only lowers the port's lines after a code, and gives no LSL marker."""
        port = self._port  # read once, since the thread that reconnects can change it
        if port:
            try:
                port.write(bytes([code]))
            except OSError as error:
                self._drop_port()
                self.error = str(error)
        if self._outlet and code:
            self._outlet.push_sample([code])

    def close(self) -> None:
        self._closing.set()
        self._reconnecting.join()
        self._drop_port()

    def _reconnect(self) -> None:
        while not self._closing.wait(_RETRY_S):
            if self.error:
                self._connect()

    def _connect(self) -> None:
        try:
            self._adapter.check()
            port = open_port(self._settings.device, self._settings.port, self._settings.baud)
            port.write(b"\0")
        except (RuleshiftError, OSError) as error:
            self.error = str(error)
        else:
            self._port = port
            self.error = None

    def _drop_port(self) -> None:
        port = self._port
        if port:
            self._port = None
            with suppress(OSError):
                port.write(b"\0")
            with suppress(OSError):
                port.close()


class EventCodes(Instrument):
    """Sends an epoch's code at its first flip, before any other instrument hears of that flip."""

    def __init__(self, display: FrameDisplay, senders: Senders) -> None:
        self._display = display
        self._senders = senders
        self._frames_left = 0  # of the present code
        self._has_worked = not senders.error  # a pilot can start without the port

    def start(self) -> None:
        self._display.on_flip.insert(0, self._flipped)
        self.journal.log.note(codes=CODES)

    def finish(self) -> None:
        self._display.on_flip.remove(self._flipped)

    def fault(self) -> Fault | None:
        error = self._senders.error
        if not error:
            self._has_worked = True
            return None
        advice = "The recording gets no codes until its cable is back in. The session can go on without them."
        return Fault("port for event codes", error, advice, pauses=self._has_worked)

    def repair(self) -> None:
        self.journal.act("codes_off", self._senders.error, "Going on without event codes, until the port is back.")

    def _flipped(self, epoch: Epoch | None) -> None:
        if epoch:
            self._senders.send(CODES.get(epoch.name, CODES["other"]))
            self._frames_left = self._display.fewest_frames
        elif self._frames_left:
            self._frames_left -= 1
            if not self._frames_left:
                self._senders.send(0)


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
    if not local:
        return pylsl.StreamOutlet(info)
    before = _sockets()
    outlet = pylsl.StreamOutlet(info)
    for descriptor in _sockets() - before:
        with socket.socket(fileno=socket.dup(descriptor)) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return outlet


def _sockets() -> set[int]:
    return {connection.fd for connection in psutil.Process().net_connections()}
