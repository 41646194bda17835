"""Writing the files of one session: the trial log, the events, the actions and the record."""

import csv
import io
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.fluid import Account
from ruleshift.participants.sessions.reading_back import Row, count_trials, read_rows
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
from ruleshift.participants.sessions.resuming import read_for_resuming, resumed_record
from ruleshift.participants.storage.durable import AppendOnlyFile, Safeguard, UnsavedError, replace_file

EVENT_COLUMNS = ("attempt", "epoch", "onset_s", "dropped_frames")
ACTION_COLUMNS = ("attempt", "action", "time_s", "value")


class SessionLog:
    """The files of one session. `run` returns this once the session has ended.

    A new log takes the participant's next session number. No existing file is opened for writing, except to resume
    its session. A simulated session, which can be repeated, is written in one go at its end, and has no events or
    actions.

    Parameters
    ----------
    study : pathlib.Path
        The study's folder.
    participant : str
        The participant's ID.
    task : str
        The task's name, which becomes a part of the files' names.
    source : {"real", "pilot", "simulated"}
        What kind of session this is.
    columns : sequence of str
        The log's columns, in order. Any of ``participant``, ``session`` and ``source`` that it lacks are added.
    details : dict
        What the record is to say about the session's setup, such as its ``settings``, ``rig`` and ``script``.
    resume : pathlib.Path, optional
        The log of an unfinished session, to go on with.

    Attributes
    ----------
    path : pathlib.Path
        The trial log, a CSV file with a row for each attempt. `read_trials` reads it.
    session : str
        The session's label, such as ``"2"`` or ``"pilot1"``.
    record : dict
        The content of the JSON file beside the log. Once the session has ended, ``record["ended"]`` says how, and
        ``record["trials"]`` is the number of trials that were saved.
    """

    path: Path
    session: str
    record: Record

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
        self._is_simulated = source == "simulated"
        self._safeguard: Safeguard | None = None
        self._files: list[AppendOnlyFile] = []
        if resume:
            self._reopen(resume, participant, source, columns)
        else:
            self._create(study, participant, task, source, columns, details)
        self.record["study"] = str(study.resolve())
        if not self._is_simulated:
            self.record.setdefault("id", secrets.token_hex(8))
            self._prepare_safe_writing(is_new=not resume)
        if resume:
            self.record = resumed_record(self.record, details, _now())
        self.note(ended=None)

    def __repr__(self) -> str:
        ended = self.record["ended"]
        state = f"ended: {ended}" if ended else "running"
        if ended and "trials" in self.record:
            state += f", trials: {self.record['trials']}"
        return f"<SessionLog {self.path.name}, {state}>"

    @property
    def rescued(self) -> dict[Path, Path]:
        """The path of a whole copy of each file that could not be completed in the study. Normally there is none."""
        return self._safeguard.rescued if self._safeguard else {}

    def so_far(self) -> tuple[list[Row], list[Row], list[Row]]:
        """Read back what a real or pilot session has written.

        Returns
        -------
        rows : list of dict
            Each attempt's cells as text, by column.
        events : list of dict
            Each epoch's ``attempt``, ``epoch``, ``onset_s`` and ``dropped_frames``, as text.
        actions : list of dict
            Each action's ``attempt``, ``action``, ``time_s`` and ``value``, as text.
        """
        return read_rows(self.path), read_rows(self._events.path), read_rows(self._actions.path)

    def write(self, row: Mapping[str, Any]) -> None:
        """Add a row to the trial log, and return once it is on disk.

        Parameters
        ----------
        row : mapping
            Values by column. The participant, session and source are filled in, and other columns stay empty.
        """
        cells = self._blank_row | dict(row)
        if len(cells) != len(self._blank_row):
            raise RuleshiftError(f"The log has no column {min(cells.keys() - self._blank_row)!r}.")
        self._append(self._trials, _encode([cells.values()], ","), sync=True)

    def write_events(self, events: Iterable[Iterable[object]]) -> None:
        """Add rows to the events file.

        Parameters
        ----------
        events : iterable of tuple
            Each epoch's attempt, its name, its onset in seconds, and its number of dropped frames.
        """
        if not self._is_simulated:
            self._append(self._events, _encode(events, "\t"))

    def write_action(self, *cells: object, sync: bool = False) -> None:
        """Add a row to the actions file.

        Parameters
        ----------
        *cells : object
            The attempt, the action's name, its time in seconds, and its value.
        sync : bool
            Whether to wait until the row would outlive a power cut. It outlives a crash of the program either way.
        """
        if not self._is_simulated:
            self._append(self._actions, _encode([cells], "\t"), sync)

    def keep(self, path: Path, content: bytes) -> None:
        """Write one more file, as safely as the others.

        Parameters
        ----------
        path : pathlib.Path
            A path beside the log, whose name starts like the log's.
        content : bytes
            The whole file.
        """
        self._save(path, content, lambda: replace_file(path, content))

    def note(self, **facts: object) -> None:
        """Add to the session's record, and save it.

        Parameters
        ----------
        **facts : object
            Values that JSON can hold. Each replaces any earlier value of the same name.
        """
        self.record.update(facts)
        if self._is_simulated and not self.record["ended"]:
            return
        path = self.path.with_suffix(".json")
        content = encode_record(self.record)
        sync = not self._is_simulated
        self._save(path, content, lambda: replace_file(path, content, sync=sync), newest=repr(facts).encode())

    def close(self, ended: str, **facts: object) -> None:
        """Check that the files read back as they were written, finish the record, and close them all.

        Parameters
        ----------
        ended : str
            How the session ended, such as ``"completed"`` or ``"escape"``.
        **facts : object
            More values for the record.
        """
        if self._safeguard:
            self._safeguard.release()
        try:
            for file in self._files:
                self._save(file.path, file.content, file.verify)
            rescued_log = str(self.rescued[self.path]) if self.path in self.rescued else None
            self.note(ended=ended, finished=_now(), rescued_log=rescued_log, **facts)
        finally:
            for file in self._files:
                file.close()

    def _create(
        self, study: Path, participant: str, task: str, source: Source, columns: Sequence[str], details: Record
    ) -> None:
        self._take_next_number(study, participant, task, source)
        identity = {"participant": participant, "session": self.session, "source": source}
        self._blank_row: dict[str, Any] = dict.fromkeys(columns) | identity
        self._trials.content += _encode([list(self._blank_row)], ",")
        self.record = {"ruleshift_format": FORMAT, "task": task, **identity, **details, "started": _now()}

    def _take_next_number(self, study: Path, participant: str, task: str, source: Source) -> None:
        """Creating the log is what claims the number, so two runs can never get the same one."""
        (study / "data" / participant).mkdir(parents=True, exist_ok=True)
        while True:
            self.session, self.path = next_log(study, participant, task, source)
            try:
                self._trials = self._open(self.path)
                return
            except FileExistsError:  # another run took this number a moment ago
                _, next_path = next_log(study, participant, task, source)
                if next_path == self.path:  # something else is in the way, and trying again would never end
                    raise

    def _reopen(self, log: Path, participant: str, source: Source, columns: Sequence[str]) -> None:
        self.path = log
        self.record = read_record(log)
        self.session = self.record["session"]
        identity = {"participant": participant, "session": self.session, "source": source}
        self._blank_row = dict.fromkeys(columns) | identity
        saved_columns, rows = read_for_resuming(log, self.record, self._blank_row)
        for name in saved_columns:  # a column that someone has added is kept
            self._blank_row.setdefault(name, None)
        self._trials = self._open(log, _encode_table(list(self._blank_row), rows, ","))

    def _prepare_safe_writing(self, is_new: bool) -> None:
        """Reserve disk space and write every file once, so that a full disk shows before the first trial."""
        try:
            self._safeguard = Safeguard(self.path, self.record["id"])
            self._trials.sync()
            self._events = self._open_beside("events", EVENT_COLUMNS)
            self._actions = self._open_beside("actions", ACTION_COLUMNS)
            if is_new:  # a rescue folder is matched to its session by the ID in the study's own record
                write_record(self.path, self.record | {"ended": None})
        except OSError as error:
            for file in self._files:
                file.close()
                if is_new:
                    file.path.unlink()
            raise RuleshiftError(
                f"The session was not started: cannot write in {self.path.parent} ({error.strerror})."
            ) from error

    def _open(self, path: Path, earlier: bytes | None = None) -> AppendOnlyFile:
        file = AppendOnlyFile(path, earlier)
        self._files.append(file)
        return file

    def _open_beside(self, kind: Literal["events", "actions"], columns: Sequence[str]) -> AppendOnlyFile:
        path = beside(self.path, kind)
        if path.exists():
            return self._open(path, _encode_table(columns, read_rows(path), "\t"))
        file = self._open(path)
        file.content += _encode([columns], "\t")
        file.flush()
        return file

    def _append(self, file: AppendOnlyFile, lines: bytes, sync: bool = False) -> None:
        file.content += lines
        if not self._is_simulated:
            self._save(file.path, file.content, file.sync if sync else file.flush, newest=lines)

    def _save(self, path: Path, content: bytes | bytearray, write: Callable[[], None], newest: bytes = b"") -> None:
        """Call `write` under the safeguard. If no disk takes the content, the error shows its `newest` part."""
        if self._safeguard is None:
            write()
            return
        try:
            self._safeguard.save(path, content, write)
        except UnsavedError as error:
            unsaved = f" This is not on disk, so copy it from here:\n{newest.decode()}" if newest else ""
            raise UnsavedError(f"{error} The session has stopped.{unsaved}") from error


def close_session(log: Path) -> None:
    """Mark an unfinished session as one that will not be resumed. A killed one gets the totals that it lacks."""
    record = read_record(log) | {"closed": True}
    if not record["ended"]:
        rows = read_rows(log)
        record |= {"ended": "killed", "trials": count_trials(rows)}
        account = Account.of(rows, read_rows(beside(log, "actions")))
        has_reward_column = bool(rows) and "reward_ml" in rows[0]
        if account.commanded_ml or has_reward_column:
            record |= account.totals()
    write_record(log, record)


def _encode_table(columns: Sequence[str], rows: list[Row], separator: str) -> bytes:
    lines: list[Iterable[object]] = [columns]
    for row in rows:
        lines.append([row.get(name) for name in columns])
    return _encode(lines, separator)


def _encode(rows: Iterable[Iterable[object]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
