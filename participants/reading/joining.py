"""Joining tables of text into one checked trial table, in which each row knows where it came from and whose it is."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.core.wording import listing
from ruleshift.participants.reading.checking import is_ours
from ruleshift.participants.reading.repeats import refuse_repeats
from ruleshift.participants.reading.trial_files import NO_CELLS, Table
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.settings_met import VARIED, varied_settings
from ruleshift.participants.storage.parsing import convert

ADDED = ("group", "agent", "file", "row", "origin", "given_id", VARIED)
"""The columns that reading adds."""


def join_tables(
    tables: list[Table], task: str, notes: list[str], homes: Sequence[Path | None] = (), same_people: bool = False
) -> pd.DataFrame:
    """One checked trial table. It empties `tables`, whose text takes much memory.

    `homes` has each table's study, where it has one. An ID is one person only within a study, unless `same_people`.
    """
    origins = [table._replace(cells=NO_CELLS) for table in tables]
    extra = list(dict.fromkeys(name for table in tables for name in script_columns(table)))
    cells = _join(tables)
    tables.clear()
    cells = main_trials(cells, task, notes)
    if cells.empty:
        return pd.DataFrame()
    cells["given_id"] = cells["participant"]
    _tell_namesakes_apart(cells, origins, homes or [None] * len(origins), same_people, notes)
    return checked(
        cells, task, notes, pd.DataFrame({name: _numbers_or_text(cells[name]) for name in extra}, cells.index)
    )


def script_columns(table: Table) -> list[str]:
    """The columns that a copied script, or someone afterwards, has added to a log."""
    return [name for name in table.cells.columns if table.record and not is_ours(name) and name not in ADDED]


def main_trials(cells: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    """The rows that are trials, each with its `source`. A pilot is not the same participant as a real session."""
    trial = convert(cells, "trial", str, "", optional=True)
    practice = convert(cells, "phase", str, "", optional=True) == "practice"
    breaks = convert(cells, "outcome", str, "", optional=True) == "resumed"
    aborted = trial.isna() & ~practice & ~breaks & (cells["participant"] != "")
    if practice.any() or aborted.any():
        notes.append(
            f"Set aside from the {task.upper()} data: {practice.sum()} practice trials, and "
            f"{aborted.sum()} aborted attempts or other rows without a trial number."
        )
    repeated_header = trial == "trial"
    cells = cells[trial.notna() & ~practice & ~repeated_header].copy()
    source = convert(cells, "source", str, "", optional=True)
    cells["source"] = source.where(source.isin(["pilot", "simulated"]), "real")
    pilot = cells["source"] == "pilot"
    also_real = pilot & cells["participant"].isin(cells.loc[~pilot, "participant"].unique())
    cells.loc[also_real, "participant"] += " (pilot)"
    people = cells["participant"].drop_duplicates()
    if len(alike := people[people.str.isdigit() & people.map(likeness).duplicated(keep=False)]):
        notes.append(f"These IDs differ only in leading zeros, and count as different people: {', '.join(alike)}.")
    return cells


def checked(cells: pd.DataFrame, task: str, notes: list[str], extra: pd.DataFrame) -> pd.DataFrame:
    """The trial table for these main trials, with the `extra` columns as they are."""
    carried = cells.filter(["given_id", VARIED]).join(extra)
    table = SCHEMAS[task].check_cells(cells, carried, notes)
    refuse_repeats(table, task, notes)
    return table.drop(columns="given_id", errors="ignore")


def _numbers_or_text(column: pd.Series) -> pd.Series:
    codes, texts = pd.factorize(column)
    values = [None if text.strip() in ("", "n/a") else text.strip() for text in texts]
    try:
        return pd.Series(np.array([float(text or "nan") for text in values])[codes], column.index)
    except ValueError:
        return pd.Series(np.array(values, dtype=object)[codes], column.index, dtype=object)


def _join(tables: list[Table]) -> pd.DataFrame:
    sheets = [dict(zip(table.cells.columns, table.cells.to_numpy(object).T, strict=True)) for table in tables]
    lengths = [len(table.cells) for table in tables]
    origin = np.repeat(np.arange(len(tables)), lengths)
    cells = pd.DataFrame({"row": np.concatenate([table.cells.index for table in tables]), "origin": origin})
    for name in dict.fromkeys(name for part in sheets for name in part if name not in ("row", "origin")):
        parts = [
            part[name] if name in part else np.full(n, "", object) for part, n in zip(sheets, lengths, strict=True)
        ]
        cells[name] = pd.Categorical.from_codes(*pd.factorize(np.concatenate(parts)))  # each text is kept once
    cells["file"] = pd.Categorical.from_codes(origin, [table.name for table in tables])
    agents = np.array([table.record.get("agent") for table in tables], dtype=object)
    cells["agent"] = pd.Series(agents[origin], dtype=object)
    varied = varied_settings([table.record for table in tables])
    if any(varied):
        texts = pd.Categorical([json.dumps(settings, ensure_ascii=False) for settings in varied])
        saved = cells.get(VARIED)  # in a table that was read before, and written out
        cells[VARIED] = texts.take(origin)
        if saved is not None:
            cells[VARIED] = pd.Categorical(np.where(saved == "", cells[VARIED], saved))
    codes, pairs = pd.MultiIndex.from_arrays([origin, cells["participant"]]).factorize()
    cells["participant"] = np.array([tables[index].identify(cell) for index, cell in pairs], dtype=object)[codes]
    return cells


def _tell_namesakes_apart(
    cells: pd.DataFrame, tables: list[Table], homes: Sequence[Path | None], same_people: bool, notes: list[str]
) -> None:
    """Put the study's name before each ID that is in more than one study. Agents need no note."""
    studies = _study_names(tables, homes)
    codes, pairs = pd.MultiIndex.from_frame(cells[["origin", "participant"]]).factorize()
    found_in = defaultdict[str, set[int]](set)
    for index, name in pairs:
        found_in[name.casefold()].add(index)

    people_in = Counter(index for index, _ in pairs)

    def could_be_several_studies(indices: set[int]) -> bool:
        """Bare tables could, unless they lie in one folder and hold one person each, as files of sessions do."""
        bare = [index for index in indices if not tables[index].record]
        in_one_folder = len({tables[index].path.parent for index in bare}) == 1
        return len(bare) > 1 and not (in_one_folder and all(people_in[index] == 1 for index in bare))

    in_several_studies = {name for name, indices in found_in.items() if len({studies[i] for i in indices}) > 1}
    in_several_tables = {name for name, indices in found_in.items() if could_be_several_studies(indices)}
    names = []
    apart: dict[str, None] = {}
    together: dict[str, None] = {}
    for index, name in pairs:
        is_agent = tables[index].record.get("source") == "simulated"
        if name.casefold() in in_several_studies and not same_people:
            names.append(f"{studies[index]}/{name}" if studies[index] else name)
            if not is_agent:
                apart[name] = None
        else:
            names.append(name)
            if name.casefold() in in_several_studies or name.casefold() in in_several_tables:
                together[name] = None
    cells["participant"] = np.array(names, dtype=object)[codes]
    if same_people and in_several_studies:
        _tell_sessions_apart(cells, studies, in_several_studies)
    if apart:
        notes.append(
            f"These IDs are in more than one study, and count as different people: {listing(list(apart))}. If they "
            "are the same people, add --same-people."
        )
    if together:
        notes.append(f"These IDs are in more than one table, and each counts as one person: {listing(list(together))}.")


def _tell_sessions_apart(cells: pd.DataFrame, studies: list[str], people: set[str]) -> None:
    """Every study counts sessions from 1, so those of someone who is in several get their study's name."""
    theirs = cells["participant"].str.casefold().isin(people)
    prefixes = np.array([f"{study}/" if study else "" for study in studies], dtype=object)[cells["origin"]]
    sessions = cells["session"].astype(object)
    cells["session"] = sessions.mask(theirs, prefixes + sessions)


def _study_names(tables: list[Table], homes: Sequence[Path | None]) -> list[str]:
    """A short, distinct name for each table's study; empty for a bare table that has none.

    Logs that were moved out of their study have its seed in common, and are named after their folder.
    """
    keys = [home or table.record.get("seed") for table, home in zip(tables, homes, strict=True)]
    folders: dict[object, Path] = {}
    for key, table, home in zip(keys, tables, homes, strict=True):
        if key is not None:
            folders.setdefault(key, home or table.path.resolve().parent)
    for depth in count(1):
        names = {key: "/".join(folder.parts[-depth:]) for key, folder in folders.items()}
        if len(set(names.values())) == len(set(folders.values())):
            break
    if len(set(folders.values())) < len(folders):
        names = {key: name if isinstance(key, Path) else f"{name} seed {key}" for key, name in names.items()}
    return [names.get(key, "") for key in keys]
