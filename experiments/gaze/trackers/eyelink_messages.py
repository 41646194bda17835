"""Messages for an EyeLink's data file, sent a few at a time, since the host can miss some of a long burst."""

import time
from collections import deque
from collections.abc import Callable

# SR Research's own PsychoPy plugin, psychopy-eyelink, pauses for 1 ms after every 5 trial variables.
BURST = 5
PAUSE_S = 0.001


class MessageQueue:
    """Keeps the messages in their order. Only `send_all` waits, so that samples can be read between the bursts."""

    def __init__(self, send: Callable[[str], object]) -> None:
        self._send = send
        self._waiting: deque[tuple[str, float | None]] = deque()
        self._next_burst_s = 0.0

    def add(self, text: str, happened_s: float | None = None) -> None:
        """Queue a message. If it marks an event, `happened_s` is that event's `time.perf_counter()`."""
        self._waiting.append((text, happened_s))

    def send_some(self) -> None:
        """Send the next burst, if the pause after the last one is over."""
        if not self._waiting or time.perf_counter() < self._next_burst_s:
            return
        for _ in range(min(BURST, len(self._waiting))):
            text, happened_s = self._waiting.popleft()
            if happened_s is not None:
                # Data Viewer subtracts a leading number of milliseconds from the time at which the message arrived.
                delay_ms = max(0, round(1000 * (time.perf_counter() - happened_s)))
                text = f"{delay_ms} {text}"
            self._send(text)
        self._next_burst_s = time.perf_counter() + PAUSE_S

    def send_all(self) -> None:
        while self._waiting:
            time.sleep(PAUSE_S)
            self.send_some()
