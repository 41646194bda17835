"""The weather task's typed replies, and the experimenter's scores of them in declarations.csv."""

import csv
import io
import random
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ruleshift.participants.cells import convert, flag, one_of, refuse
from ruleshift.participants.durable import replace_file
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.records import read_record
from ruleshift.participants.sheet import find_header, parse_sheet, read_text

FILE_NAME = "declarations.csv"
_COLUMNS = ("log", "task", "declared")
Scores = dict[tuple[str, str], int]
"""By log and task. A log's name, unlike an ID, is never taken for a number by a spreadsheet."""


class Reply(NamedTuple):
    log: str
    task: str
    text: str


def replies(study: str | PathLike[str], *, scored_too: bool = False) -> list[Reply]:
    """A study's unscored replies, shuffled so that their order tells nothing of who gave them."""
    if not Path(study, "study.toml").is_file():
        raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
    done = {} if scored_too else read_scores(study)
    found = [
        Reply(log.stem, task, text)
        for log in Path(study).glob("data/*/*.csv")
        for task, text in read_record(log).get("declarations", {}).items()
        if (log.stem, task) not in done
    ]
    return random.sample(found, len(found))


def read_scores(study: str | PathLike[str]) -> Scores:
    if not (path := Path(study, FILE_NAME)).exists():
        return {}
    text = read_text(path)
    cells = parse_sheet(text, path, find_header(text, path, _COLUMNS))
    cells = cells.assign(file=path, row=cells.index)[cells["log"].str.strip() != ""]
    tasks, values = (
        one_of(cells, "task", ("simple", "complex")),
        convert(cells, "declared", flag, "0 or 1", optional=True),
    )
    cells = cells.assign(log=cells["log"].str.strip(), task=tasks, declared=values).dropna(subset="declared")
    sessions = {record.stem for record in Path(study).glob("data/*/*.json")}
    refuse(cells, ~cells["log"].isin(sessions), lambda row: f"there is no log {row.log!r}. Correct or delete the row.")
    refuse(
        cells,
        cells.duplicated(["log", "task"]) & ~cells.duplicated(["log", "task", "declared"]),
        lambda row: f"{row.log}, {row.task} has another score above.",
    )
    return {(row.log, row.task): row.declared for row in cells.itertuples()}


def save_scores(study: str | PathLike[str], scores: Mapping[tuple[str, str], int]) -> None:
    """Add scores, 1 for a reply that states the task's rule and 0 for one that does not, or replace them."""
    if wrong := set(scores.values()) - {0, 1}:
        raise RuleshiftError(f"A score is {wrong.pop()!r}; expected 0 or 1.")
    text = io.StringIO()
    rows = sorted((*key, int(value)) for key, value in (read_scores(study) | dict(scores)).items())
    csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *rows])
    replace_file(Path(study, FILE_NAME), text.getvalue().encode())
