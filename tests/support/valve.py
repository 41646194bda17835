"""The real pump driver on a stand-in window's clock, wired to a valve that notes when it is open."""

from contextlib import closing, suppress
from types import SimpleNamespace

from ruleshift.experiments.devices.pump import PumpDriver


class Valve:
    """Stands in for a `PumpProcess`. Without power it is closed. `pulses` has the times of opening and closing."""

    not_off, may_be_on = None, False

    def __init__(self, monkeypatch, window, settings):
        self.pulses, self.plugged_in = [], True
        self._window, self._settings, self._ms, self._commands = window, settings, 0, []
        clock = SimpleNamespace(perf_counter=lambda: self._ms / 1000)
        for module in ("pump", "dispensers"):
            monkeypatch.setattr(f"ruleshift.experiments.devices.{module}.time", clock)
        monkeypatch.setattr("ruleshift.experiments.devices.dispensers.open_port", lambda *_: _Wire(self))
        self.restart()

    @property
    def flowed_ml(self):
        return sum(end - start for start, end in self.pulses) * self._settings.ml_per_s

    @property
    def error(self):
        return self.latest.get("error")

    def unplug(self):
        self.take()
        self.switch(on=False)
        self.plugged_in = False

    def switch(self, on):
        is_open = bool(self.pulses) and self.pulses[-1][1] is None
        if on and not is_open:
            self.pulses.append([self._ms / 1000, None])
        elif is_open and not on:
            self.pulses[-1][1] = self._ms / 1000

    def give(self, ml):
        self._commands.append(("give", ml))

    def stop(self):
        self._commands.append(("stop",))

    def take(self):
        """The driver catches up with the window, in steps of a millisecond."""
        now_ms = round(1000 * self._window.clock())
        try:
            while self._driver:
                while self._commands:
                    method, *arguments = self._commands.pop(0)
                    getattr(self._driver, method)(*arguments)
                self._driver.poll()
                if self._ms >= now_ms or not (self.pulses and self.pulses[-1][1] is None):
                    break
                self._ms += 1
        except OSError as error:
            with suppress(OSError), closing(self._driver):
                self._driver, self.latest["error"] = None, str(error)
        self._ms = now_ms

    def wait_for(self, kind, limit_s):
        self.take()

    def restart(self):
        self.latest, self._commands, self._driver = {}, [], None
        link = SimpleNamespace(send=lambda kind, content=None: self.latest.update({kind: content}))
        try:
            self._driver = PumpDriver(link, self._settings.model_dump())
            link.send("ready")
        except OSError as error:
            link.send("error", str(error))


class _Wire:
    def __init__(self, valve):
        self._valve = valve

    @property
    def in_waiting(self):
        if not self._valve.plugged_in:
            raise OSError("no such device")
        return 0

    def write(self, data):
        _ = self.in_waiting
        self._valve.switch(on=data == b"\1")

    def close(self):
        pass
