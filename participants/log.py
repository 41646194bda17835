"""The files of one session: the trial log, the events and the record."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ruleshift.participants.durable import AppendOnlyFile, Safeguard, UnsavedError, replace_file
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.records import FORMAT, Record, Source, next_log

EVENT_COLUMNS = ("attempt", "epoch", "onset_s", "dropped_frames")


class SessionLog:
    """Takes the participant's next session number, and writes that session's files.

    `write` returns once the row is on disk. Only a simulated session, which can be repeated, is written in
    one go at the end. No existing file is ever opened for writing.
    """

    def __init__(
        self, study: Path, participant: str, task: str, source: Source, columns: Sequence[str], details: Record
    ) -> None:
        (study / "data" / participant).mkdir(parents=True, exist_ok=True)
        while True:
            self.session, self.path = next_log(study, participant, task, source)
            try:
                self._trials = AppendOnlyFile(self.path)
                break
            except FileExistsError:  # another run took this number a moment ago
                if next_log(study, participant, task, source)[1] == self.path:
                    raise
        self._identity = {"participant": participant, "session": self.session, "source": source}
        self._blank_row = dict.fromkeys(columns) | self._identity
        self._files = [self._trials]
        self._safeguard: Safeguard | None = None
        self.record: Record = {"ruleshift_format": FORMAT, "task": task, **self._identity, **details}
        self._trials.content += _encode([list(self._blank_row)], ",")
        if source != "simulated":
            self._protect()
        self.note(started=_now(), ended=None)

    @property
    def rescued(self) -> dict[Path, Path]:
        """Files that could not be completed in the study, and where their whole copies are."""
        return self._safeguard.rescued if self._safeguard else {}

    def write(self, row: Mapping[str, Any]) -> None:
        cells = self._blank_row | dict(row)
        if len(cells) != len(self._blank_row):
            raise RuleshiftError(f"The log has no column {min(cells.keys() - self._blank_row)!r}.")
        line = _encode([cells.values()], ",")
        self._trials.content += line
        if self._safeguard:
            self._save(self.path, self._trials.content, self._trials.sync, line)

    def write_events(self, events: Iterable[Iterable[object]]) -> None:
        if self._safeguard:
            lines = _encode(events, "\t")
            self._events.content += lines
            self._save(self._events.path, self._events.content, self._events.flush, lines)

    def note(self, **facts: object) -> None:
        """Add to the session's record."""
        self.record.update(facts)
        path = self.path.with_suffix(".json")
        content = json.dumps(self.record, indent=1, ensure_ascii=False).encode(errors="backslashreplace")
        news = repr(facts).encode()
        self._save(path, content, lambda: replace_file(path, content, sync=bool(self._safeguard)), news)

    def close(self, ended: str, **facts: object) -> None:
        if self._safeguard:
            self._safeguard.release()
        try:
            for file in self._files:
                self._save(file.path, file.content, file.verify, b"")
            rescued = self.rescued.get(self.path)
            self.note(ended=ended, finished=_now(), rescued_log=rescued and str(rescued), **facts)
        finally:
            for file in self._files:
                file.close()

    def _protect(self) -> None:
        try:
            self._safeguard = Safeguard(self.path.with_name(f".{self.path.stem}.reserve"))
            self._trials.sync()
            self._events = AppendOnlyFile(self.path.with_name(f"{self.path.stem}_events.tsv"))
        except OSError as error:
            self._trials.close()
            self.path.unlink()
            raise RuleshiftError(
                f"The session was not started: cannot write in {self.path.parent} ({error.strerror})."
            ) from error
        self._files.append(self._events)
        self.write_events([EVENT_COLUMNS])

    def _save(self, path: Path, content: bytes | bytearray, write: Callable[[], None], news: bytes) -> None:
        if not self._safeguard:
            write()
            return
        try:
            self._safeguard.save(path, content, write)
        except UnsavedError as error:
            unsaved = f" This is not on disk, so copy it from here:\n{news.decode()}" if news else ""
            raise UnsavedError(f"{error} The session has stopped.{unsaved}") from error


def _encode(rows: Iterable[Iterable[object]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
