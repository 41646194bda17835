"""What goes into an archive of either kind: each session's tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.archives.numbers import NUMBER, numbers
from ruleshift.participants.archives.subjects import Subject, further_columns, subjects
from ruleshift.participants.archives.timing import time_attempts, time_epochs
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.reading.checking import LOG_COLUMNS
from ruleshift.participants.reading.reader import read_trials
from ruleshift.participants.reading.trial_files import read_tables
from ruleshift.participants.registry.participants_csv import FREE_TEXT, Registry
from ruleshift.participants.sessions.fluid import Account
from ruleshift.participants.sessions.log import ACTION_COLUMNS, EVENT_COLUMNS
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import Record, beside, is_study
from ruleshift.participants.sessions.rescue import missing_part
from ruleshift.participants.storage.spreadsheets import column_name

# A driver's message can name paths, ports and hosts.
_ACTIONS_WITH_A_MESSAGE = ("codes_off", "tracker_lost", "calibration_failed")
_SHARED = (
    "ruleshift_format",
    "task",
    "participant",
    "session",
    "source",
    "agent",
    "conditions",
    "seed",
    "settings",
    "timing",
    "versions",
    "ended",
    "trials",
    "reward_ml",
    "reward_commanded_ml",
    "reward_at_most_ml",
    "calibrations",
    "rejected_calibrations",
    "gaze_places_deg",
    "recorded_eye",
    "pupil_unit",
)


class SessionData(NamedTuple):
    subject: Subject
    record: Record
    """Without dates, paths and ports."""
    started: str
    clock_zero: str | None
    """The date and time at which the session's clock read 0. Version 0.2.0 did not record it."""
    attempts: pd.DataFrame
    """The log as text, with the times `start_s`, `stop_s` and `feedback_onset_s` as numbers."""
    epochs: pd.DataFrame
    """The events file as text, with `stop_s` as a number. In both tables, a time that is not known is NaN."""
    actions: pd.DataFrame
    gaze: Path | None


class Contents:
    def __init__(self, study: Path, pilots: bool, free_text: bool, columns: Sequence[str]) -> None:
        if not is_study(study):
            raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
        trials = read_trials(study, pilots=pilots)  # what an analysis would refuse is not archived
        self.name, self.notes, self._free_text = study.resolve().name, trials.notes, free_text
        self._records = {log: record for log, record in trials.records.items() if record}
        self.notes += [
            f"{log.name} has no record, and is left out." for log in trials.records if log not in self._records
        ]
        for log, record in self._records.items():
            if missing := missing_part(log, record):
                raise RuleshiftError(
                    f"{log} is not whole: {missing}. Run `ruleshift status` on that computer, once the study's disk "
                    "has room. If the copy is lost, exclude the session, or delete its .rescued file."
                )
        self._scores, self._registry = read_scores(study), Registry(study)
        self._asked = [column_name(name) for name in columns]
        self._logs_columns: dict[str, bool] = {}
        """Each column of the logs, and whether it is exported."""
        shared = [*self._asked, *(name for name in FREE_TEXT if name != "settings")] if free_text else self._asked
        self._registrys_columns = [name for name in further_columns(self._registry) if name in shared]
        self.subjects = subjects(self._registry, self._records.values(), self._registrys_columns, self.notes)

    def describe_columns(self) -> list[str]:
        """Once the sessions have been written: which of the lab's columns went in, and which did not."""
        if unknown := [name for name in self._asked if name not in (*self._registry.columns, *self._logs_columns)]:
            raise RuleshiftError(f"--column {unknown[0]}: neither the registry nor the logs have such a column.")
        conditions = dict.fromkeys(name for record in self._records.values() for name in record["conditions"])
        about_people = ["participant", "species", "sex", "age", *conditions]
        about_people += [name for name in self._registrys_columns if name not in conditions]
        added = [name for name, exported in self._logs_columns.items() if exported and name not in LOG_COLUMNS]
        notes = [
            f"Exported of each participant: {', '.join(about_people)}.",
            f"Exported of the logs: {', '.join(['the columns that ruleshift writes', *added])}.",
            f"Typed replies are {'exported' if self._free_text else 'not exported'}.",
        ]
        left_out = [name for name in further_columns(self._registry) if name not in about_people]
        left_out += [name for name, exported in self._logs_columns.items() if not exported]
        if left_out:
            notes.append(f"Not exported: {', '.join(left_out)}. --column adds one.")
        return notes

    def sessions(self) -> Iterator[SessionData]:
        for log, record in self._records.items():
            attempts = self._attempts(log, record)
            if record["task"] == "wpt":
                attempts["declared"] = [str(self._scores.get((log.stem, task), "")) for task in attempts["task"]]
            actions = _side_table(beside(log, "actions"), ACTION_COLUMNS)
            epochs = time_epochs(_side_table(beside(log, "events"), EVENT_COLUMNS), actions)
            if "reward_ml" in attempts:
                attempts["delivered_ml"] = _delivered(attempts, actions)
            gaze = beside(log, "gaze")
            yield SessionData(
                subject=self.subjects[record["participant"]],
                record=self._shared_part(record),
                started=record["started"],
                clock_zero=record.get("clock_zero"),
                attempts=time_attempts(attempts, epochs, actions, simulated=record["source"] == "simulated"),
                epochs=epochs,
                actions=_without_messages(actions),
                gaze=gaze if gaze.exists() else None,
            )

    def _shared_part(self, record: Record) -> Record:
        shared = {key: record[key] for key in _SHARED if key in record}
        if self._free_text and "declarations" in record:
            shared["declarations"] = record["declarations"]
        shared |= {key: True for key in ("resumed", "adjusted") if record.get(key)}
        shared["script"] = _without_text(record.get("script", {}))
        shared["later_scripts"] = [_without_text(script) for script in record.get("later_scripts", ())]
        shared["rig"] = {
            "screen": record["rig"]["screen"],
            "photodiode": record["rig"].get("photodiode", {}),
            "tracker": {"model": record["rig"].get("tracker", {}).get("model")},
        }
        shared["timing"] = {key: value for key, value in record["timing"].items() if key != "problems"}
        return shared

    def _attempts(self, log: Path, record: Record) -> pd.DataFrame:
        """The log in its order, even if a spreadsheet has had it, with our columns and those asked for."""
        cells = read_tables(log, record, [])[0].cells
        order = np.argsort(attempt := numbers(cells["attempt"]).to_numpy(), kind="stable")[: np.isfinite(attempt).sum()]
        columns = {}
        for name, column in zip(cells.columns, cells.to_numpy()[order].T, strict=True):
            self._logs_columns[name] = name in LOG_COLUMNS or name in self._asked
            if not self._logs_columns[name]:
                continue
            codes, texts = pd.factorize(column)
            texts = [text.strip() for text in texts]
            if all(NUMBER.fullmatch(text) for text in texts if text):
                texts = [text.replace(",", ".") for text in texts]
            columns[name] = np.array(texts, dtype=object)[codes]
        return pd.DataFrame(columns | {"participant": record["participant"]}, dtype=object)


def _without_text(script: Record) -> Record:
    """A script's name and checksum. Its text may hold paths and people's names."""
    return {key: value for key, value in script.items() if key != "text"}


def _side_table(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(read_rows(path), dtype=object).filter(columns)


def _delivered(attempts: pd.DataFrame, actions: pd.DataFrame) -> list[str]:
    """What the pump delivered for each attempt's answer. It is empty where `reward_ml` is."""
    rows = [
        {"attempt": f"{attempt:.0f}", "reward_ml": "" if np.isnan(ml) else str(ml)}
        for attempt, ml in zip(numbers(attempts["attempt"]), numbers(attempts["reward_ml"]), strict=True)
    ]
    delivered = Account.of(rows, actions.to_dict("records")).delivered_by_attempt
    return [str(round(delivered[int(row["attempt"])], 6)) if row["reward_ml"] else "" for row in rows]


def _without_messages(actions: pd.DataFrame) -> pd.DataFrame:
    """Of a fault's "device: cause" only the device stays. Version 0.2.0 logged a sentence, of which nothing does."""
    if actions.empty:
        return actions
    values = actions["value"].mask(actions["action"].isin(_ACTIONS_WITH_A_MESSAGE), "")
    device = values.str.extract(r"^([a-z][^:]*)(?::|$)", expand=False).fillna("")
    return actions.assign(value=values.mask(actions["action"] == "fault", device))
