"""The files of one session: the trial log, the events, the actions and the record."""

import csv
import io
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.fluid import Account
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.reading_back import Row, count_trials, read_columns_and_rows, read_rows
from ruleshift.participants.sessions.records import (
    FORMAT,
    Record,
    Source,
    beside,
    encode_record,
    next_log,
    read_record,
    write_record,
)
from ruleshift.participants.sessions.rescue import missing_part
from ruleshift.participants.storage.durable import AppendOnlyFile, Safeguard, UnsavedError, replace_file

EVENT_COLUMNS = ("attempt", "epoch", "onset_s", "dropped_frames")
ACTION_COLUMNS = ("attempt", "action", "time_s", "value")


class SessionLog:
    """Takes the participant's next session number, and writes that session's files.

    `write` returns once the row is on disk. Only a simulated session, which can be repeated, is written in
    one go at the end. No existing file is opened for writing, except to go on with the session `resume`.
    """

    def __init__(
        self,
        study: Path,
        participant: str,
        task: str,
        source: Source,
        columns: Sequence[str],
        details: Record,
        resume: Path | None = None,
    ) -> None:
        self._safeguard: Safeguard | None = None
        self._files: list[AppendOnlyFile] = []
        if resume:
            self.path, self.record = resume, read_record(resume)
            self.session = self.record["session"]
        else:
            self._take_number(study, participant, task, source)
        identity = {"participant": participant, "session": self.session, "source": source}
        self._blank_row = dict.fromkeys(columns) | identity
        if resume:
            self._reopen()
        else:
            self._trials.content += _encode([list(self._blank_row)], ",")
            self.record = {"ruleshift_format": FORMAT, "task": task, **identity, **details, "started": _now()}
        self.record["study"] = str(study.resolve())
        if source != "simulated":
            self.record.setdefault("id", secrets.token_hex(8))
            self._protect(new=not resume)
        if resume:
            news = {"at": _now(), "after": self.record["ended"] or "killed"}
            self.record["resumed"] = [
                *self.record.get("resumed", []),
                news | {key: details.get(key) for key in ("rig", "timing", "versions")},
            ]
            self._note_script(details.get("script"))
            out_of_date = ("finished", "closed", "reward_today_ml", *Account().totals())
            self.record = {key: value for key, value in self.record.items() if key not in out_of_date}
        self.note(ended=None)

    @property
    def rescued(self) -> dict[Path, Path]:
        """Files that could not be completed in the study, and where their whole copies are."""
        return self._safeguard.rescued if self._safeguard else {}

    def so_far(self) -> tuple[list[Row], list[Row], list[Row]]:
        """The rows, the events and the actions."""
        return read_rows(self.path), read_rows(self._events.path), read_rows(self._actions.path)

    def write(self, row: Mapping[str, Any]) -> None:
        cells = self._blank_row | dict(row)
        if len(cells) != len(self._blank_row):
            raise RuleshiftError(f"The log has no column {min(cells.keys() - self._blank_row)!r}.")
        self._append(self._trials, _encode([cells.values()], ","), sync=True)

    def write_events(self, events: Iterable[Iterable[object]]) -> None:
        if self._safeguard:
            self._append(self._events, _encode(events, "\t"))

    def write_action(self, *cells: object, sync: bool = False) -> None:
        if self._safeguard:
            self._append(self._actions, _encode([cells], "\t"), sync)

    def keep(self, path: Path, content: bytes) -> None:
        """Write one more file, as safely as the others."""
        self._save(path, content, lambda: replace_file(path, content), b"")

    def note(self, **facts: object) -> None:
        """Add to the session's record."""
        self.record.update(facts)
        if not (self._safeguard or self.record["ended"]):  # a simulated session is written at its end
            return
        path, content = self.path.with_suffix(".json"), encode_record(self.record)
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

    def _take_number(self, study: Path, participant: str, task: str, source: Source) -> None:
        (study / "data" / participant).mkdir(parents=True, exist_ok=True)
        while True:
            self.session, self.path = next_log(study, participant, task, source)
            try:
                self._trials = self._open(self.path)
                return
            except FileExistsError:  # another run took this number a moment ago
                if next_log(study, participant, task, source)[1] == self.path:
                    raise

    def _reopen(self) -> None:
        if missing := missing_part(self.path, self.record):
            raise RuleshiftError(
                f"{self.path} cannot be resumed yet: {missing}. Make room on the study's disk, and run this or "
                "`ruleshift status` on that computer. If the copy is lost, --close starts a new session."
            )
        columns, rows = read_columns_and_rows(self.path)
        if absent := [name for name in self._blank_row if name not in columns]:
            raise RuleshiftError(
                f"{self.path} cannot be resumed: it has no column {absent[0]}. Another script wrote it, or the column "
                "was deleted. Use that script, or close the session with --close."
            )
        if (count := count_trials(rows)) < self.record.get("trials", 0):
            raise RuleshiftError(
                f"{self.path} cannot be resumed: it has {count} trials, but its session wrote {self.record['trials']}. "
                "Restore it, or close the session with --close."
            )
        if not Account.of(rows, read_rows(actions := beside(self.path, "actions"))).bears_out(self.record):
            raise RuleshiftError(
                f"{self.path} cannot be resumed: it and {actions.name} no longer hold the rewards that its session "
                "counted. Restore them, or close the session with --close."
            )
        self._blank_row |= {name: None for name in columns if name not in self._blank_row}  # someone's own
        for row in rows:
            if likeness(row["participant"]) == likeness(self.record["participant"]):
                row["participant"] = self.record["participant"]
        self._trials = self._open(self.path, _table(list(self._blank_row), rows, ","))

    def _note_script(self, script: Record | None) -> None:
        """A session may be resumed with a script that has been mended since. The record then holds both."""
        scripts = [self.record.get("script"), *self.record.get("later_scripts", ())]
        if script and (scripts[-1] or {}).get("sha256") != script["sha256"]:
            self.record["later_scripts"] = [*scripts[1:], script]

    def _open(self, path: Path, earlier: bytes | None = None) -> AppendOnlyFile:
        self._files.append(AppendOnlyFile(path, earlier))
        return self._files[-1]

    def _protect(self, new: bool) -> None:
        try:
            self._safeguard = Safeguard(self.path, self.record["id"])
            self._trials.sync()
            self._events = self._open_beside("events", EVENT_COLUMNS)
            self._actions = self._open_beside("actions", ACTION_COLUMNS)
            if new:  # the study must have the session's ID, to know a rescue folder by
                write_record(self.path, self.record | {"ended": None})
        except OSError as error:
            for file in self._files:
                file.close()
                if new:
                    file.path.unlink()
            raise RuleshiftError(
                f"The session was not started: cannot write in {self.path.parent} ({error.strerror})."
            ) from error

    def _open_beside(self, kind: Literal["events", "actions"], columns: Sequence[str]) -> AppendOnlyFile:
        path = beside(self.path, kind)
        file = self._open(path, _table(columns, read_rows(path), "\t") if path.exists() else None)
        if not file.content:
            file.content += _encode([columns], "\t")
            file.flush()
        return file

    def _append(self, file: AppendOnlyFile, lines: bytes, sync: bool = False) -> None:
        file.content += lines
        if self._safeguard:
            self._save(file.path, file.content, file.sync if sync else file.flush, lines)

    def _save(self, path: Path, content: bytes | bytearray, write: Callable[[], None], news: bytes) -> None:
        if not self._safeguard:
            write()
            return
        try:
            self._safeguard.save(path, content, write)
        except UnsavedError as error:
            unsaved = f" This is not on disk, so copy it from here:\n{news.decode()}" if news else ""
            raise UnsavedError(f"{error} The session has stopped.{unsaved}") from error


def close_session(log: Path) -> None:
    """Mark an unfinished session as one that will not be resumed. A killed one gets the totals that it lacks."""
    record = read_record(log) | {"closed": True}
    if not record["ended"]:
        rows = read_rows(log)
        record |= {"ended": "killed", "trials": count_trials(rows)}
        account = Account.of(rows, read_rows(beside(log, "actions")))
        if account.commanded_ml or (rows and "reward_ml" in rows[0]):
            record |= account.totals()
    write_record(log, record)


def _table(columns: Sequence[str], rows: list[Row], separator: str) -> bytes:
    return _encode([columns, *([row.get(name) for name in columns] for row in rows)], separator)


def _encode(rows: Iterable[Iterable[object]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
