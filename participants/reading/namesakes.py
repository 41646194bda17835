"""Deciding whether an ID that is in several studies or tables is one person."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.core.wording import listing
from ruleshift.participants.reading.trial_files import Table


def tell_namesakes_apart(
    cells: pd.DataFrame, tables: list[Table], homes: Sequence[Path | None], same_people: bool, notes: list[str]
) -> None:
    """Put the study's name before each ID that is in several studies, or with `same_people` before its sessions.

    `cells` is changed in place. Its column `origin` has the position of each row's table in `tables` and `homes`.
    """
    studies = _study_names(tables, homes)
    # An appearance is a table's position together with one of the IDs in that table.
    appearance_of_row, appearances = pd.MultiIndex.from_frame(cells[["origin", "participant"]]).factorize()
    n_people = Counter(origin for origin, _ in appearances)
    origins_of = defaultdict[str, set[int]](set)
    for origin, name in appearances:
        origins_of[name.casefold()].add(origin)

    in_several_studies = set()
    in_several_tables = set()
    for name, origins in origins_of.items():
        if len({studies[origin] for origin in origins}) > 1:
            in_several_studies.add(name)
        elif _could_be_several_studies(origins, tables, n_people):
            in_several_tables.add(name)

    names = []
    kept_apart = []
    taken_as_one = []
    for origin, name in appearances:
        if name.casefold() in in_several_studies and not same_people:
            names.append(_prefix(studies[origin]) + name)
            if tables[origin].record.get("source") != "simulated":  # No one would take two agents for one.
                kept_apart.append(name)
        else:
            names.append(name)
            if name.casefold() in in_several_studies or name.casefold() in in_several_tables:
                taken_as_one.append(name)
    cells["participant"] = np.array(names, dtype=object)[appearance_of_row]
    if same_people and in_several_studies:
        _tell_sessions_apart(cells, studies, in_several_studies)
    _note_decisions(kept_apart, taken_as_one, notes)


def _could_be_several_studies(origins: set[int], tables: list[Table], n_people: Mapping[int, int]) -> bool:
    """Bare tables could, unless they lie in one folder and hold one person each, as files of sessions do."""
    bare = [origin for origin in origins if not tables[origin].record]
    are_in_one_folder = len({tables[origin].path.parent for origin in bare}) == 1
    hold_one_person_each = all(n_people[origin] == 1 for origin in bare)
    return len(bare) > 1 and not (are_in_one_folder and hold_one_person_each)


def _tell_sessions_apart(cells: pd.DataFrame, studies: list[str], people: set[str]) -> None:
    """Every study counts sessions from 1, so those of someone who is in several get their study's name."""
    is_theirs = cells["participant"].str.casefold().isin(people)
    prefixes = np.array([_prefix(study) for study in studies], dtype=object)[cells["origin"]]
    sessions = cells["session"].astype(object)
    cells["session"] = sessions.mask(is_theirs, prefixes + sessions)


def _prefix(study: str) -> str:
    return f"{study}/" if study else ""


def _note_decisions(kept_apart: list[str], taken_as_one: list[str], notes: list[str]) -> None:
    if kept_apart:
        names = listing(list(dict.fromkeys(kept_apart)))
        notes.append(
            f"These IDs are in more than one study, and count as different people: {names}. If they are the same "
            "people, add --same-people."
        )
    if taken_as_one:
        names = listing(list(dict.fromkeys(taken_as_one)))
        notes.append(f"These IDs are in more than one table, and each counts as one person: {names}.")


def _study_names(tables: list[Table], homes: Sequence[Path | None]) -> list[str]:
    """A short, distinct name for each table's study; empty for a bare table that has none.

    A study is known by its home. Logs that were moved out of theirs are known by the seed that they have in common,
    and are named after their folder.
    """
    studies = [home or table.record.get("seed") for table, home in zip(tables, homes, strict=True)]
    folders: dict[Hashable, Path] = {}
    for study, table, home in zip(studies, tables, homes, strict=True):
        if study is not None and study not in folders:
            folders[study] = home or table.path.resolve().parent
    names = _shortest_names(folders)
    some_share_a_folder = len(set(folders.values())) < len(folders)
    if some_share_a_folder:
        for study in names:
            if not isinstance(study, Path):
                names[study] += f" seed {study}"
    return [names.get(study, "") for study in studies]


def _shortest_names(folders: Mapping[Hashable, Path]) -> dict[Hashable, str]:
    """The last parts of each path, as few as tell the different folders apart."""
    depth = 1
    while True:
        names = {study: "/".join(folder.parts[-depth:]) for study, folder in folders.items()}
        if len(set(names.values())) == len(set(folders.values())):
            return names
        depth += 1
