"""What goes into an archive of either kind: the subjects, and each session's tables."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.participants.archives.glossary import is_known
from ruleshift.participants.cells import MISSING, number
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.files import read_cells
from ruleshift.participants.log import parse_rows, read_side_file
from ruleshift.participants.reader import read_trials
from ruleshift.participants.records import Record, beside
from ruleshift.participants.registry import FREE_TEXT, Registry
from ruleshift.participants.sheet import column_name

OLDEST = 89  # years; ages are capped there, as BIDS asks, since older people are easy to identify
MONKEYS = "Simiiformes"  # all that "monkey" tells of the species
_SEXES = {"m": "M", "male": "M", "f": "F", "female": "F", "o": "O", "other": "O", "u": "", "unknown": ""}
_YEARS = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_STANDARD = ("participant", "species", "source", "sex", "age")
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


class Subject(NamedTuple):
    label: str
    """Letters and digits only, as file names need."""
    species: str
    sex: str
    years: float | None
    others: dict[str, str]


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
        shared = self._columns(registry)
        self.subjects = {
            name: _subject(registry, registry.listed_as(name), label, species[name], shared)
            for name, label in _labels(list(species))
        }
        if unnamed := [name for name, subject in self.subjects.items() if subject.species == MONKEYS]:
            self.notes.append(f"For {', '.join(unnamed[:8])}, give the species in the registry, as in Macaca mulatta.")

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
        cells = read_cells(log, record, []).apply(lambda column: column.str.strip())
        cells = cells.loc[numbers(cells["attempt"]).dropna().sort_values(kind="stable").index].reset_index(drop=True)
        for name in cells.columns:
            if numbers(given := cells[name][cells[name] != ""]).notna().all():
                cells[name] = cells[name].str.replace(",", ".")
            elif not (is_known(name) or self._free_text or name in self._asked or given.empty):
                del cells[name]
                note = f"The logs' column {name} has text of the lab's own, and is left out. --column adds it."
                self.notes += [note] * (note not in self.notes)
        return cells.assign(participant=record["participant"])

    def _columns(self, registry: Registry) -> list[str]:
        """The registry's further columns that are shared. One with a value for each person could name them."""
        table = pd.DataFrame(list(registry.entries.values())).replace("", None).dropna(axis=1, how="all")
        own = [name for name in table.columns if name not in (*_STANDARD, "settings")]
        groups = [name for name in own if name not in FREE_TEXT and table[name].value_counts().min() > 1]
        groups = [name for name in groups if table[name].str.len().max() <= 30] + ["schedule", "tasks"]
        shared = [name for name in own if name in (*groups, *self._asked, *FREE_TEXT * self._free_text)]
        if left_out := [name for name in own if name not in shared]:
            self.notes.append(
                f"The registry's {', '.join(left_out)} could be personal, and are left out. --column adds one."
            )
        return shared


def _labels(names: list[str]) -> Iterator[tuple[str, str]]:
    plain = {name: re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", name)) for name in names}
    taken = {name.casefold() for name in names if plain[name] == name}
    for name, label in plain.items():
        if label != name:
            choices = (f"{label}x{number}" if number else label for number in count(0 if label else 1))
            label = next(choice for choice in choices if choice.casefold() not in taken)
            taken.add(label.casefold())
        yield name, label


def _subject(registry: Registry, name: str, label: str, species: str, shared: list[str]) -> Subject:
    entry = {column: cell for column, cell in registry.entries.get(name, {}).items() if cell.casefold() not in MISSING}
    if (sex := _SEXES.get(entry.get("sex", "u"))) is None:
        raise RuleshiftError(f"{registry.where(name, 'sex')} is {entry['sex']!r}; archives take F, M, O or nothing.")
    age, years = entry.get("age", ""), None
    if re.fullmatch(r"p(\d+(\.\d+)?[ymwd])+", age):
        years = sum(float(amount) * _YEARS[unit] for amount, unit in re.findall(r"([\d.]+)(\w)", age))
    elif match := re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?)\s*(?:y|yrs?|years?)?", age):
        years = number(match[1])
    elif age:
        raise RuleshiftError(f"{registry.where(name, 'age')} is {age!r}; expected years, as in 23 or P7Y6M.")
    given = entry.get("species", "")
    latin = re.fullmatch(r"[a-z]+ [a-z]+", given) and not {"monkey", "macaque", "human"} & set(given.split())
    species = given.capitalize() if latin else "Homo sapiens" if species == "human" else MONKEYS
    return Subject(
        label,
        species,
        sex,
        years and min(years, OLDEST),
        {column: registry.entries.get(name, {}).get(column, "") for column in shared},
    )


def _side_table(path: Path) -> pd.DataFrame:
    return pd.DataFrame(parse_rows(read_side_file(path) or b"", "\t"), dtype=object)


def numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce").astype(float)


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
