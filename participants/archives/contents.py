"""What goes into an archive of either kind: each session's tables."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.participants.archives.subjects import Subject, further_columns, subjects
from ruleshift.participants.cells import number
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.files import read_tables
from ruleshift.participants.log import ACTION_COLUMNS, EVENT_COLUMNS
from ruleshift.participants.reader import read_trials
from ruleshift.participants.records import Record, beside, is_study
from ruleshift.participants.registry import FREE_TEXT, Registry
from ruleshift.participants.rescue import missing_part
from ruleshift.participants.rows import read_rows
from ruleshift.participants.sheet import column_name
from ruleshift.participants.table import LOG_COLUMNS

_NUMBER = re.compile(r"\s*-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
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
    "calibrations",
    "gaze_places_deg",
    "recorded_eye",
)


class SessionData(NamedTuple):
    subject: Subject
    record: Record
    """Without dates, paths and ports."""
    started: str
    attempts: pd.DataFrame
    """The log as text, with the times `start_s`, `stop_s` and `feedback_onset_s` as numbers."""
    epochs: pd.DataFrame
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
            epochs = _side_table(beside(log, "events"), EVENT_COLUMNS)
            actions = _side_table(beside(log, "actions"), ACTION_COLUMNS)
            kept = {key: record[key] for key in (*_SHARED, *["declarations"] * self._free_text) if key in record}
            kept |= {key: True for key in ("resumed", "adjusted") if record.get(key)}
            kept["script"] = _without_text(record.get("script", {}))
            kept["later_scripts"] = list(map(_without_text, record.get("later_scripts", ())))
            kept["rig"] = {
                "screen": record["rig"]["screen"],
                "photodiode": record["rig"].get("photodiode", {}),
                "tracker": {"model": record["rig"].get("tracker", {}).get("model")},
            }
            kept["timing"] = {key: value for key, value in record["timing"].items() if key != "problems"}
            if len(actions):  # a driver's message can name paths and hosts
                actions.loc[
                    actions["action"].isin(["fault", "codes_off", "tracker_lost", "calibration_failed"]), "value"
                ] = ""
            gaze = path if (path := beside(log, "gaze")).exists() else None
            subject = self.subjects[record["participant"]]
            yield SessionData(
                subject, kept, record["started"], _timed(attempts, epochs, actions), epochs, actions, gaze
            )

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
            if all(_NUMBER.fullmatch(text) for text in texts if text):
                texts = [text.replace(",", ".") for text in texts]
            columns[name] = np.array(texts, dtype=object)[codes]
        return pd.DataFrame(columns | {"participant": record["participant"]}, dtype=object)


def _without_text(script: Record) -> Record:
    """A script's name and checksum. Its text may hold paths and people's names."""
    return {key: value for key, value in script.items() if key != "text"}


def _side_table(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(read_rows(path), dtype=object).filter(columns)


def numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is not one."""
    if cells.dtype == float:
        return cells
    codes, texts = pd.factorize(cells.to_numpy(object), use_na_sentinel=False)
    values = np.array([number(text) if _NUMBER.fullmatch(str(text)) else np.nan for text in texts], dtype=float)
    return pd.Series(values[codes], cells.index)


def _timed(attempts: pd.DataFrame, epochs: pd.DataFrame, actions: pd.DataFrame) -> pd.DataFrame:
    """An attempt runs from its cross until the next epoch that is not its own, or else until its answer."""
    attempt, start, feedback = numbers(attempts["attempt"]), numbers(attempts["fixation_onset_s"]), np.nan
    if len(actions):
        breaks = actions[actions["action"] == "resumed"]
        start = start.fillna(attempt.map(dict(zip(numbers(breaks["attempt"]), numbers(breaks["time_s"]), strict=True))))
    start = start.ffill().fillna(0)
    stop = (numbers(attempts["stimulus_onset_s"]) + numbers(attempts["rt_s"]).fillna(0)).fillna(start)
    if len(epochs):
        times = pd.DataFrame({"attempt": numbers(epochs["attempt"]), "onset": numbers(epochs["onset_s"])})
        shown = times[epochs["epoch"].isin(["correct", "incorrect", "no_choice"])]
        feedback = attempt.map(shown.groupby("attempt")["onset"].first())
        ends = times.assign(end=times["onset"].shift(-1).fillna(times["onset"])).groupby("attempt")["end"].last()
        before_break = attempts["outcome"].shift(-1) == "resumed"
        stop = attempt.map(ends).mask(before_break, attempt.map(times.groupby("attempt")["onset"].last())).fillna(stop)
    else:
        stop = start.shift(-1).fillna(stop)
    return attempts.assign(feedback_onset_s=feedback, start_s=start, stop_s=stop)
