"""Telling USB serial adapters apart. Two that are unplugged together can come back under each other's names."""

from contextlib import suppress

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Port, port_key


class Adapter:
    """The device that a port's name meant when it was first seen."""

    def __init__(self, settings: Port) -> None:
        self._settings = settings
        self._identity = self._identify()

    def check(self) -> None:
        """Raises unless the name still means that device."""
        identity = self._identify()
        self._identity = self._identity or identity
        if self._identity and not identity:
            raise RuleshiftError(f"{self._settings.port} is not plugged in")
        if identity != self._identity:
            raise RuleshiftError(
                f"{self._settings.port} is now another device. Unplug the adapters, and plug them into their former "
                "sockets in their former order"
            )

    def _identify(self) -> tuple[object, ...] | None:
        if self._settings.device != "serial":
            return None
        from serial.tools.list_ports import comports

        with suppress(Exception):  # pyserial fails in many ways on a device that is just coming or going
            for found in comports():
                if port_key(found.device) == port_key(self._settings.port):
                    return found.vid, found.pid, found.serial_number or found.location
        return None
