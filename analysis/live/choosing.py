"""Which of a study's sessions the page shows."""

import math
import time
from contextlib import suppress
from pathlib import Path

from natsort import natsorted

from ruleshift.analysis.live.heartbeat import Heartbeat
from ruleshift.analysis.live.status import Status
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.sessions.live_state import state_file
from ruleshift.participants.sessions.records import read_record

LINGER_S = 20.0  # a session's end stays on the page this long, while another session runs


class Chooser:
    """Stays with a session while it runs.

    Once that has stopped, the page goes to any session that begins or resumes. It goes to one that was running
    already only if the shown one ended without an alert, so that no alert is taken away unread.
    """

    def __init__(self, folder: Path, participant: str | None, since: float) -> None:
        self._folder = folder
        self._participant = participant
        self._since = since
        self._heartbeats: dict[Path, Heartbeat] = {}
        self._began_s: dict[Path, float] = {}
        """When each log was first seen, or last seen to start running."""
        self._shown: Path | None = None
        self._shown_alive_s = -math.inf

    def choose(self, status: Status | None) -> Path | None:
        """The log to show. `status` is that of the session on the page, if it can be followed."""
        now_s = time.monotonic()
        logs = self._look(now_s)
        running = [log for log in logs if self._heartbeats[log].is_beating]
        if self._shown is None or self._shown not in logs:
            candidates = running + logs
        elif status and status.kind in ("running", "waiting"):
            heartbeat = self._heartbeats[self._shown]
            silent_s = heartbeat.silent_s if heartbeat.state else 0
            self._shown_alive_s = now_s - silent_s
            return self._shown
        else:
            candidates = [log for log in running + logs if self._began_s[log] > self._shown_alive_s]
            if status and not status.alerts and now_s > self._shown_alive_s + LINGER_S:
                candidates += running

        gate = Gate([])
        for log in candidates:
            # A session that `run` has just started was admitted there, and no slip in the registry may hide it.
            if self._since or log == self._shown or not left_out(log, gate):
                self._shown = log
                self._shown_alive_s = now_s
                break
        return self._shown

    def _look(self, now_s: float) -> list[Path]:
        """Listen to each session, and return the logs to choose from, newest first."""
        found = _newest_logs(self._folder, self._participant)
        with_a_state = _names_with_a_state(found[0][0]) if found else set()
        logs = []
        for log, modified in found:
            if log not in self._heartbeats:
                self._heartbeats[log] = Heartbeat(log)
                self._began_s[log] = now_s
            heartbeat = self._heartbeats[log]
            if log.stem in with_a_state:
                was_beating = heartbeat.is_beating
                heartbeat.listen()
                if heartbeat.is_beating and not was_beating:
                    self._began_s[log] = now_s
            if modified >= self._since or heartbeat.has_changed:  # a network drive's clock can be behind
                logs.append(log)
        return logs


def left_out(log: Path, gate: Gate) -> str:
    """Why a registry leaves this session out; empty if none does."""
    return gate.turns_away(log) or gate.turns_away(log, read_record(log))


def _names_with_a_state(any_log: Path) -> set[str]:
    """One listing is quicker than a look for each of a study's sessions."""
    try:
        return {file.stem for file in state_file(any_log).parent.glob("*.json")}
    except (OSError, IndexError):  # the log may lie in no study
        return set()


def _newest_logs(folder: Path, participant: str | None) -> list[tuple[Path, float]]:
    """Each log and the Unix time of its record, from the session that began, was resumed or ended last."""
    modified = {}
    for record in natsorted([*folder.glob("data/*/[!.]*.json"), *folder.glob("[!.]*.json")], reverse=True):
        log = record.with_suffix(".csv")
        with suppress(OSError):
            if participant in (None, record.parent.name) and log.exists():
                modified[log] = record.stat().st_mtime
    return sorted(modified.items(), key=lambda pair: pair[1], reverse=True)
