"""What goes into an archive of any format: the participants, and each session's tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.archives.numbers import NUMBER, holds_text, numbers
from ruleshift.participants.archives.privacy import public_actions, public_record
from ruleshift.participants.archives.subjects import Subject, describe_subjects, further_columns
from ruleshift.participants.archives.timing import time_attempts, time_epochs
from ruleshift.participants.reading.reader import read_trials
from ruleshift.participants.reading.trial_files import read_tables
from ruleshift.participants.registry.participants_csv import FREE_TEXT, Registry
from ruleshift.participants.schema import SCHEMAS, Schema
from ruleshift.participants.sessions.fluid import Account
from ruleshift.participants.sessions.log import ACTION_COLUMNS, EVENT_COLUMNS
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import Record, beside, is_study
from ruleshift.participants.sessions.rescue import missing_part
from ruleshift.participants.storage.spreadsheets import column_name


class SessionData(NamedTuple):
    """One session, ready to be written."""

    schema: Schema
    subject: Subject
    record: Record
    """The record without dates, paths and ports."""
    started: str
    clock_zero: str | None
    """The date and time at which the session's clock read 0. Version 0.2.0 did not record it."""
    attempts: pd.DataFrame
    """The log as text, with the times `START_S`, `STOP_S` and ``feedback_onset_s`` as numbers."""
    epochs: pd.DataFrame
    """The events file as text, with `STOP_S` as a number. In both tables, a time that is not known is NaN."""
    actions: pd.DataFrame
    gaze: Path | None


class Contents:
    """A study, as far as it is exported. The parameters are those of `export`.

    Attributes
    ----------
    name : str
        The name of the study's folder.
    schemas : list of Schema
        The tasks that its sessions ran.
    subjects : dict of str to Subject
        The participants, by their ID.
    notes : list of str
        What was left out, and why.
    """

    def __init__(self, study: Path, pilots: bool, free_text: bool, columns: Sequence[str]) -> None:
        if not is_study(study):
            raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
        trials = read_trials(study, pilots=pilots)  # What an analysis would refuse is not archived.
        self.name = study.resolve().name
        self.notes = trials.notes
        self._records = _logs_with_records(trials.records, self.notes)
        tasks = sorted({record["task"] for record in self._records.values()})
        self.schemas = [SCHEMAS[task] for task in tasks]
        self._scores = {schema.name: schema.read_scores(study, []) for schema in self.schemas}

        self._free_text = free_text
        self._asked_for = [column_name(name) for name in columns]
        self._registry = Registry(study)
        self._registry_columns = [name for name in further_columns(self._registry) if self._is_wanted(name)]
        self.subjects = describe_subjects(self._registry, self._records.values(), self._registry_columns, self.notes)

        # These are filled while the sessions are read.
        self._log_columns: set[str] = set()
        self._added_to_logs: list[str] = []

    def sessions(self) -> Iterator[SessionData]:
        """Read the sessions one at a time, since a study may not fit in memory."""
        for log, record in self._records.items():
            yield self._session(log, record)

    def describe_exported(self) -> list[str]:
        """Say which columns went into the archive. Call it once the sessions have been read."""
        for name in self._asked_for:
            if name not in self._registry.columns and name not in self._log_columns:
                raise RuleshiftError(f"--column {name}: neither the registry nor the logs have such a column.")
        added = [name for name in self._added_to_logs if name in self._asked_for]
        return [
            f"Exported of each participant: {', '.join(self._participant_columns())}.",
            f"Exported of the logs: {', '.join(['the columns that ruleshift writes', *added])}.",
            f"Typed replies are {'exported' if self._free_text else 'not exported'}.",
        ]

    def describe_left_out(self) -> list[str]:
        """Say which of the lab's columns did not go in, if any. Call it once the sessions have been read."""
        exported = self._participant_columns()
        left_out = [name for name in further_columns(self._registry) if name not in exported]
        left_out += [name for name in self._added_to_logs if name not in self._asked_for]
        if not left_out:
            return []
        return [f"Not exported: {', '.join(left_out)}. --column adds one."]

    def _is_wanted(self, registry_column: str) -> bool:
        is_note_or_reason = registry_column in FREE_TEXT and registry_column != "settings"
        return registry_column in self._asked_for or (self._free_text and is_note_or_reason)

    def _participant_columns(self) -> list[str]:
        names = ["participant", "species", "sex", "age"]
        for record in self._records.values():
            names += record["conditions"]
        return list(dict.fromkeys([*names, *self._registry_columns]))

    def _session(self, log: Path, record: Record) -> SessionData:
        schema = SCHEMAS[record["task"]]
        actions = _read_side_table(beside(log, "actions"), ACTION_COLUMNS)
        epochs = time_epochs(_read_side_table(beside(log, "events"), EVENT_COLUMNS), actions)
        attempts = self._read_attempts(log, record, schema)
        attempts = schema.add_scores(attempts, log.stem, self._scores[schema.name])
        if "reward_ml" in attempts:
            attempts["delivered_ml"] = _delivered_ml(attempts, actions)
        gaze = beside(log, "gaze")
        return SessionData(
            schema=schema,
            subject=self.subjects[record["participant"]],
            record=public_record(record, self._free_text),
            started=record["started"],
            clock_zero=record.get("clock_zero"),
            attempts=time_attempts(attempts, epochs, actions, simulated=record["source"] == "simulated"),
            epochs=epochs,
            actions=public_actions(actions),
            gaze=gaze if gaze.exists() else None,
        )

    def _read_attempts(self, log: Path, record: Record, schema: Schema) -> pd.DataFrame:
        """The log as it was written, even if a spreadsheet has had it, with our columns and those asked for."""
        cells = read_tables(log, record, [])[0].cells
        rows = cells.to_numpy()[_order_of_attempts(cells)]
        columns = {}
        for name, column in zip(cells.columns, rows.T, strict=True):
            self._log_columns.add(name)
            is_ours = schema.logs(name)
            if not is_ours and name not in self._added_to_logs:
                self._added_to_logs.append(name)
            if is_ours or name in self._asked_for:
                columns[name] = _as_written(column, holds_text(schema, name))
        return pd.DataFrame(columns | {"participant": record["participant"]}, dtype=object)


def _logs_with_records(records: dict[Path, Record], notes: list[str]) -> dict[Path, Record]:
    """A log without a record is left out, and one that a full disk has cut short is refused."""
    found = {}
    for log, record in records.items():
        if not record:
            notes.append(f"{log.name} has no record, and is left out.")
            continue
        missing = missing_part(log, record)
        if missing:
            raise RuleshiftError(
                f"{log} is not whole: {missing}. Run `ruleshift status` on that computer, once the study's disk "
                "has room. If the copy is lost, exclude the session, or delete its .rescued file."
            )
        found[log] = record
    return found


def _order_of_attempts(cells: pd.DataFrame) -> np.ndarray:
    """The positions of the rows that are attempts, in their order. A spreadsheet may have added empty rows."""
    attempt = numbers(cells["attempt"]).to_numpy()
    order = np.argsort(attempt, kind="stable")
    return order[np.isfinite(attempt[order])]


def _as_written(column: np.ndarray, is_text: bool) -> np.ndarray:
    """A column without the spaces and the decimal commas that a spreadsheet may have given it."""
    codes, distinct = pd.factorize(column)
    texts = [text.strip() for text in distinct]
    if not is_text and all(NUMBER.fullmatch(text) for text in texts if text):
        texts = [text.replace(",", ".") for text in texts]
    return np.array(texts, dtype=object)[codes]


def _read_side_table(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(read_rows(path), dtype=object).filter(columns)


def _delivered_ml(attempts: pd.DataFrame, actions: pd.DataFrame) -> list[str]:
    """What the pump delivered for each attempt's answer. It is empty where `reward_ml` is."""
    rows = []
    for attempt, commanded_ml in zip(numbers(attempts["attempt"]), numbers(attempts["reward_ml"]), strict=True):
        rows.append({"attempt": f"{attempt:.0f}", "reward_ml": "" if np.isnan(commanded_ml) else str(commanded_ml)})
    by_attempt = Account.of(rows, actions.to_dict("records")).delivered_by_attempt
    return [str(round(by_attempt[int(row["attempt"])], 6)) if row["reward_ml"] else "" for row in rows]
