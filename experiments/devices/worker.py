"""The program that a `DeviceProcess` starts. It makes the driver, polls it, and passes on the session's commands."""

import io
import json
import os
import pkgutil
import signal
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from typing import Any, TextIO

from ruleshift.core.operating_system import take_standard_input, use_fine_timer, use_real_pixels


class Link:
    """A driver's connection to the session.

    A driver is made with its link and its options. It has `poll`, `close`, and the methods that it is sent.
    """

    def __init__(self) -> None:
        self.open = True
        self._commands: deque[list[Any]] = deque()
        self._told: dict[str, object] = {}
        self._out = _take_standard_output()
        source = os.fdopen(take_standard_input())
        threading.Thread(target=self._listen, args=(source,), daemon=True).start()

    def send(self, kind: str, content: object = None) -> None:
        with suppress(OSError):  # the session is gone
            print(json.dumps([kind, content]), file=self._out, flush=True)

    def tell(self, kind: str, fact: object) -> None:
        """Send a fact, but only if it has changed."""
        if self._told.get(kind) != fact:
            self._told[kind] = fact
            self.send(kind, fact)

    def obey(self, driver: object) -> None:
        """Call the methods of the driver that the session has asked for."""
        while self._commands:
            method, *arguments = self._commands.popleft()
            getattr(driver, method)(*arguments)

    def _listen(self, source: TextIO) -> None:
        with suppress(ValueError, OSError):
            for line in source:
                self._commands.append(json.loads(line))
        self.open = False


class _Printout(io.FileIO):
    """What a driver prints goes to the session. If that has died, a print must not keep the driver from closing."""

    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def _take_standard_output() -> TextIO:
    """Keep the pipe of standard output for messages, and send all that a driver prints to standard error."""
    messages = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    printout = _Printout(2, "w", closefd=False)
    sys.stdout = sys.stderr = io.TextIOWrapper(printout, "utf-8", "backslashreplace", write_through=True)
    return messages


def serve(name: str, options: str) -> None:
    use_fine_timer()  # the loop below times rewards
    use_real_pixels()  # the mouse tracker must measure the screen as the window does
    link = Link()
    signal.signal(signal.SIGTERM, lambda *_: setattr(link, "open", False))
    try:
        with closing(pkgutil.resolve_name(name)(link, **json.loads(options))) as driver:
            link.send("ready")
            while link.open:
                link.obey(driver)
                driver.poll()
                time.sleep(0.001)
            link.obey(driver)
    except Exception as error:  # drivers raise all kinds
        link.send("error", str(error).rstrip(".") or type(error).__name__)


if __name__ == "__main__":
    serve(*sys.argv[1:])
    os._exit(0)  # some drivers leave threads running
