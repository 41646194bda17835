"""Applying a map."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.participants.cells import MISSING, convert, number, refuse, whole
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.files import Table
from ruleshift.participants.importing.maps import Map, plain, read_map
from ruleshift.participants.importing.sources import FILE, read_source, source_files
from ruleshift.participants.joining import join_tables
from ruleshift.participants.reader import Paths, Trials
from ruleshift.participants.sheet import write_table
from ruleshift.participants.table import task_of

MARKERS = {"wcst": "rule", "wpt": "left_sides"}  # a row without this is no trial
ANY = "*"  # under [keep]: any value but none
_SUSPECT = 3
_ORIGIN = ["source_file", "source_row"]


def import_tables(paths: Paths, map: str | PathLike[str], out: str | PathLike[str]) -> Trials:
    """Convert tables, or folders of them, by the `map` file, and write them as the one trial table `out`.

    The result is checked as an analysis would check it. An error names the file and row that it came from.
    """
    mapping, out, trials = read_map(Path(map)), Path(out), Trials()
    if out.exists() and not (out.is_file() and ",".join(_ORIGIN).encode() in out.read_bytes()[:100_000]):
        raise RuleshiftError(f"{out} exists, and no import wrote it. Choose another name.")
    files = [path for path in source_files(paths) if path.resolve() != out.resolve()]
    sheets = {path: _convert(path, mapping, trials.notes) for path in files}
    if not (sheets := {path: cells for path, cells in sheets.items() if len(cells)}):
        raise RuleshiftError(f"No row is a trial. Check {MARKERS[mapping.task]} under [columns], and [keep], in {map}.")
    if task_of(next(iter(sheets.values())).columns, Path(map)) != mapping.task:
        raise RuleshiftError(f"{map}: task is {mapping.task}, but the columns are those of the other task.")
    try:
        setattr(trials, mapping.task, join_tables([Table(p, "", {}, c) for p, c in sheets.items()], mapping.task, []))
    except RuleshiftError as error:
        said = str(error).rpartition(": ")[2]
        used = [
            f"{ours} from {theirs}"
            for ours, theirs in mapping.columns.items()
            if re.search(rf"\b{re.escape(ours)}\b", said)
        ]
        raise RuleshiftError(f"{error} The map takes {', and '.join(used)}." if used else str(error)) from None
    table = pd.concat(cells.assign(source_file=path.name, source_row=cells.index) for path, cells in sheets.items())
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, out)
    return trials


def _convert(path: Path, mapping: Map, notes: list[str]) -> pd.DataFrame:
    theirs = read_source(path, [*mapping.columns.values(), *mapping.keep])
    ours = {name: _translated(theirs[column], mapping.values.get(name, {})) for name, column in mapping.columns.items()}
    cells = pd.DataFrame({"session": theirs[FILE], **mapping.constants, **ours})
    kept = ~cells.get(MARKERS[mapping.task], theirs[FILE]).str.casefold().isin(MISSING - {"none"})
    for column, values in mapping.keep.items():
        cell = theirs[column].map({cell: plain(cell) for cell in theirs[column].unique()})
        kept &= ~cell.isin(MISSING) if ANY in values else cell.isin(values)
    if "trial" in cells:  # a practice loop has no count of the main one's
        kept &= ~cells["trial"].str.casefold().isin(MISSING)
    if others := (~kept & (theirs.iloc[:, :-2] != "").any(axis=1)).sum():
        notes.append(f"{path.name}: {kept.sum()} rows are trials, and {others} are not.")
    cells = cells[kept].assign(file=str(path), row=theirs.index[kept])
    if "order" in cells:
        cells = cells.iloc[convert(cells, "order", number, "a number").argsort(kind="stable")].drop(columns="order")
    if "rt_ms" in cells:
        cells["rt_s"] = (
            convert(
                cells, "rt_ms", _milliseconds, "milliseconds, with no separator of thousands", optional=True
            ).astype(float)
            / 1000
        ).map("{:.6g}".format)
    if mapping.task == "wcst":
        _complete_cards(cells, mapping.dimensions)
    elif "correct" not in cells and {"response", "weather"} <= set(cells):
        response, weather = (cells[name].str.casefold() for name in ("response", "weather"))
        cells["correct"] = ((response == weather) & ~response.isin(MISSING)).astype(int).astype(str)
    _number_trials(cells)
    answers = cells.filter(regex="^(chosen_|response$)").apply(lambda own: ~own.str.casefold().isin(MISSING))
    if (unanswered := (~answers.any(axis=1)).cummin().sum()) >= _SUSPECT:
        notes.append(
            f"{path.name} starts with {unanswered} trials that have no answer. If they are practice, use [keep]."
        )
    return cells.drop(columns=["file", "row", "rt_ms"], errors="ignore").replace({"rt_s": {"nan": ""}})


def _milliseconds(text: str) -> float:
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", text):
        raise ValueError(text)
    return number(text)


def _translated(cells: pd.Series, values: dict[str, str]) -> pd.Series:
    return cells.map({cell: values.get(plain(cell), cell) for cell in cells.unique()}) if values else cells


def _complete_cards(cells: pd.DataFrame, dimensions: list[str]) -> None:
    """Split cells that name whole cards, and work out the chosen features and `correct` where they are not given."""
    for column in [name for name in cells if re.fullmatch(r"card\d+|chosen", name)]:
        names = {cell: [] if cell.casefold() in MISSING else _parts(cell) for cell in cells[column].unique()}
        parts, example = cells[column].map(names), ", ".join(dimensions) or "none are given"
        refuse(
            cells,
            ~parts.map(len).isin([0, len(dimensions)]),
            lambda row, column=column, example=example: (
                f"{column} is {row[column]!r}; expected a part for each of the map's dimensions ({example})."
            ),  # type: ignore[misc]
        )
        for index, dimension in enumerate(dimensions):
            cells[f"{column}_{dimension}"] = [own[index] if own else "" for own in parts]
        del cells[column]
    cards = sum(
        bool(re.fullmatch(rf"card\d+_{re.escape(first)}", name)) for first in _dimensions(cells)[:1] for name in cells
    )
    for dimension in [name for name in _dimensions(cells) if "choice" in cells and f"chosen_{name}" not in cells]:
        choice = convert(cells, "choice", whole(1, cards), f"a card from 1 to {cards}", optional=True)
        layout = cells.reindex(columns=[f"card{card}_{dimension}" for card in range(cards + 1)], fill_value="")
        cells[f"chosen_{dimension}"] = layout.to_numpy()[np.arange(len(cells)), [card or 0 for card in choice]]
    if "correct" not in cells and "rule" in cells:
        chosen = cells.filter(regex="^chosen_").map(plain).to_numpy(object)
        cells["correct"] = (chosen == cells[["rule"]].map(plain).to_numpy(object)).any(axis=1).astype(int).astype(str)


def _parts(cell: str) -> list[str]:
    """'images/red_star_dots.png' has three."""
    return re.findall(r"[^\W_]+", re.sub(r"^.*[/\\]|\.[A-Za-z]{3,4}$", "", cell))


def _dimensions(cells: pd.DataFrame) -> list[str]:
    return [name.removeprefix("card1_") for name in cells if name.startswith("card1_")]


def _number_trials(cells: pd.DataFrame) -> None:
    """Without a column for it, trials are counted in the order of the rows. One that counts from 0 is moved up."""
    runs = [cells[name] for name in ("participant", "session", "task", "phase") if name in cells]
    if "trial" not in cells:
        cells["trial"] = (cells.groupby(runs).cumcount() + 1).astype(str)
    elif len(cells):
        trial = convert(cells, "trial", whole(0, 10**9), "a whole number").astype(int)
        cells["trial"] = (trial + (trial.groupby(runs).transform("min") == 0)).astype(str)
