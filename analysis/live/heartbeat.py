"""Following the state that a running session publishes, and noticing when it stops."""

import time
from pathlib import Path

from ruleshift.participants.sessions.live_state import BEAT_S, LiveState, read_state

SILENT_S = 5 * BEAT_S  # a state that is unchanged for this long belongs to a session that hangs or was killed


class Heartbeat:
    """Silence is timed on this computer's clock, since the rig's clock and a network drive's can differ from it."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self.state: LiveState | None = None
        """The latest that could be read."""
        self._heard_s = time.monotonic()
        self.has_changed = False
        """Whether the session was ever seen to run. A killed one leaves its last state behind."""

    def listen(self) -> None:
        state = read_state(self._log)
        if state is None or state == self.state:
            return
        self.has_changed = self.state is not None
        self.state = state
        self._heard_s = time.monotonic()

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_s

    @property
    def is_beating(self) -> bool:
        return self.has_changed and self.silent_s < SILENT_S
