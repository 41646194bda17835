"""A device's driver in a process of its own.

A driver that hangs or crashes then cannot take the session with it. And when the session dies, even by a hard
kill, the process sees its pipe close and shuts the device down in good order.
"""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices.printout import Printout

START_LIMIT_S = 60.0
# The terminal's signals do not reach the driver, so whatever ends the session leaves it time to shut its device down.
_APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
Message = tuple[str, Any]


class DeviceProcess:
    """Runs `driver`, given as 'module:Class', with `options`. No method but `wait_for` and `close` ever waits."""

    def __init__(self, driver: str, **options: Any) -> None:
        self._command = [sys.executable, "-m", "ruleshift.experiments.devices.worker", driver, json.dumps(options)]
        self._launch()

    def send(self, method: str, *arguments: object) -> None:
        """Have the driver call one of its methods."""
        self._outbox.put([method, *arguments])

    @property
    def error(self) -> str | None:
        """How the driver has failed, as of the last `take`."""
        return self.latest.get("error")

    def take(self) -> list[Message]:
        """What the driver has sent since the last call."""
        messages = [self._inbox.popleft() for _ in range(len(self._inbox))]
        for kind, content in messages:
            if kind != "error" or not self.error:  # the first error is kept, since it is the cause of any others
                self.latest[kind] = content
        return messages

    def wait_for(self, kind: str, limit_s: float = START_LIMIT_S) -> None:
        deadline = time.monotonic() + limit_s
        while not any(sent_kind == kind for sent_kind, _ in self.take()):
            if self.error:
                raise RuleshiftError(self.error)
            if time.monotonic() > deadline:
                raise RuleshiftError(self._printout.added_to(f"it gave no answer in {limit_s:g} s"))
            time.sleep(0.01)

    def restart(self) -> None:
        self.close(limit_s=0)
        self._launch()

    def close(self, limit_s: float = 5) -> None:
        """Give the driver this long to shut its device down."""
        self._outbox.put(None)
        try:
            self._process.wait(limit_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._reader.join(1)
        self.take()

    def _launch(self) -> None:
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            **_APART,
        )
        self._printout = Printout(self._process.stderr)
        self._inbox: deque[Message] = deque()
        self._outbox: SimpleQueue[list[object] | None] = SimpleQueue()
        self.latest: dict[str, Any] = {}
        """The last message of each kind that has been taken."""
        self._reader = threading.Thread(
            target=_read, args=(self._process.stdout, self._inbox, self._printout), daemon=True
        )
        self._reader.start()
        threading.Thread(target=_write, args=(self._process.stdin, self._outbox), daemon=True).start()


def _read(pipe: Any, inbox: deque[Message], printout: Printout) -> None:
    """Pass on the driver's messages. The last is always an error, since a driver that has ended is of no use."""
    reason = "its driver has stopped"
    with pipe, suppress(ValueError):  # a kill can tear the last line
        for line in pipe:
            kind, content = json.loads(line)
            if kind == "error":
                reason = content
                break
            inbox.append((kind, content))
    printout.wait_for_end()
    inbox.append(("error", printout.added_to(reason)))


def _write(pipe: Any, outbox: "SimpleQueue[list[object] | None]") -> None:
    with suppress(OSError), pipe:
        for command in iter(outbox.get, None):
            print(json.dumps(command), file=pipe, flush=True)
