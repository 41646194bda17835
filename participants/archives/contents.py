"""What goes into an archive of either kind: each session's tables."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.participants.archives.glossary import is_known
from ruleshift.participants.archives.subjects import Subject, subjects
from ruleshift.participants.cells import number
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.files import read_cells
from ruleshift.participants.reader import read_trials
from ruleshift.participants.records import Record, beside
from ruleshift.participants.registry import FREE_TEXT, Registry
from ruleshift.participants.rows import parse_rows, read_side_file
from ruleshift.participants.sheet import column_name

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
        if not (study / "study.toml").is_file():
            raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
        trials = read_trials(study, pilots=pilots)  # what an analysis would refuse is not archived
        self.name, self.notes, self._free_text = study.resolve().name, trials.notes, free_text
        self._records = {
            log: record for log, record in trials.records.items() if record and str(log) in trials.outcomes
        }
        self.notes += [f"{log.name} has no record, and is left out." for log, own in trials.records.items() if not own]
        self._scores, registry = read_scores(study), Registry(study)
        species = {record["participant"]: record["settings"]["species"] for record in self._records.values()}
        self._asked = [column_name(name) for name in columns]
        self.subjects = subjects(registry, species, [*self._asked, *FREE_TEXT * free_text], self.notes)

    def sessions(self) -> Iterator[SessionData]:
        for log, record in self._records.items():
            attempts = self._attempts(log, record)
            if record["task"] == "wpt":
                attempts["declared"] = [str(self._scores.get((log.stem, task), "")) for task in attempts["task"]]
            epochs, actions = (_side_table(beside(log, kind)) for kind in ("events", "actions"))
            kept = {key: record[key] for key in (*_SHARED, *["declarations"] * self._free_text) if key in record}
            kept |= {key: True for key in ("resumed", "adjusted") if record.get(key)}
            kept["rig"] = {
                "screen": record["rig"]["screen"],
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
        """The log in its order, even if a spreadsheet has had it, and without any column that someone typed into."""
        cells = read_cells(log, record, [])
        order = np.argsort(attempt := numbers(cells["attempt"]).to_numpy(), kind="stable")[: np.isfinite(attempt).sum()]
        columns = {}
        for name, column in zip(cells.columns, cells.to_numpy()[order].T, strict=True):
            codes, texts = pd.factorize(column)
            texts = [text.strip() for text in texts]
            if all(_NUMBER.fullmatch(text) for text in texts if text):
                texts = [text.replace(",", ".") for text in texts]
            elif not (is_known(name) or self._free_text or name in self._asked):
                note = f"The logs' column {name} has text of the lab's own, and is left out. --column adds it."
                self.notes += [note] * (note not in self.notes)
                continue
            columns[name] = np.array(texts, dtype=object)[codes]
        return pd.DataFrame(columns | {"participant": record["participant"]}, dtype=object)


def _side_table(path: Path) -> pd.DataFrame:
    return pd.DataFrame(parse_rows(read_side_file(path) or b"", "\t"), dtype=object)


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
