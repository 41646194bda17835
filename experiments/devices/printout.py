"""What a driver prints. On Windows its process has no terminal, so the session shows it."""

import sys
import threading
from collections import deque
from contextlib import suppress
from typing import Any

_LINES_KEPT = 6
_LINE_LENGTH = 200
_END_LIMIT_S = 0.2
# Of a traceback, only the lines that name an exception tell a user anything.
_TRACEBACK_STARTS = ("  ", "Traceback (most", "During handling of", "The above exception")


class Printout:
    """Copies the lines of `pipe` to the terminal, and keeps the last few for an error message."""

    def __init__(self, pipe: Any) -> None:
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._thread = threading.Thread(target=self._copy, args=(pipe,), daemon=True)
        self._thread.start()

    def wait_for_end(self) -> None:
        """Give the last lines of a driver that is ending a moment to arrive."""
        self._thread.join(_END_LIMIT_S)

    def added_to(self, reason: str) -> str:
        """`reason`, and on the same line what the driver printed last, if anything."""
        lines = self._last_lines.copy()
        if not lines:
            return reason
        return f"{reason}; the driver printed: {' | '.join(lines)}"

    def _copy(self, pipe: Any) -> None:
        with pipe:
            for line in pipe:
                text = " ".join(line.split()).rstrip(". ")[:_LINE_LENGTH]
                if text and not line.startswith(_TRACEBACK_STARTS) and text not in self._last_lines:
                    self._last_lines.append(text)
                with suppress(OSError, ValueError):  # the terminal has closed
                    print(line, end="", file=sys.stderr, flush=True)
