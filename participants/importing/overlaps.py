"""Tables that would be counted twice, or merged without anyone having asked for it."""

import math

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing.maps import FILE, FOLDER, PATH, PLACE_COLUMNS, SHEET, Map
from ruleshift.participants.importing.selection import Selection
from ruleshift.participants.importing.sources import Source
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.storage.parsing import number, plain

_FIRST_TRIALS = 10  # Only tables that agree in these are compared in full.


def refuse_copies(selections: list[Selection], mapping: Map) -> None:
    """Refuse the same table under two names, which would pass for two sessions or two people."""
    # Response times are left aside, since a spreadsheet may have rounded those of the copy.
    compared = [ours for ours, theirs in mapping.columns.items() if theirs not in PLACE_COLUMNS and ours != "rt_s"]
    by_first_trials: dict[tuple[str, ...], list[Source]] = {}
    for source, trials in selections:
        first_cells = trials.filter(items=compared).head(_FIRST_TRIALS).to_numpy(object).ravel()
        alike = by_first_trials.setdefault(tuple(plain(cell) for cell in first_cells), [])
        for earlier in alike:
            if _is_copy(earlier, source):
                raise RuleshiftError(
                    f"{earlier.where} and {source.where} hold the same trials, which would count twice. Remove one."
                )
        alike.append(source)


def _is_copy(first: Source, second: Source) -> bool:
    """Whether they agree in every column that both have. One may have been copied before the other was finished."""
    for name in first.cells.columns.intersection(second.cells.columns):
        first_cells = (cell for cell in first.column(name) if cell)
        second_cells = (cell for cell in second.column(name) if cell)
        pairs = zip(first_cells, second_cells, strict=False)
        if not all(_are_equal(one, other) for one, other in pairs):
            return False
    return True


def _are_equal(first: str, second: str) -> bool:
    """A spreadsheet that saved the copy may have rounded its numbers."""
    if plain(first) == plain(second):
        return True
    try:
        return math.isclose(number(first), number(second), rel_tol=1e-7)
    except ValueError:
        return False


def refuse_shared_sessions(selections: list[Selection], mapping: Map) -> None:
    """Refuse two tables whose names make them the same session of the same participant."""
    if mapping.columns.get("session", FILE) not in PLACE_COLUMNS or "session" in mapping.constants:
        return
    seen: dict[tuple[str, ...], Source] = {}
    for source, trials in selections:
        runs = trials.filter(items=SCHEMAS[mapping.task].run_keys).drop_duplicates()
        for run in runs.itertuples(index=False):
            earlier = seen.setdefault(tuple(cell.casefold() for cell in run), source)
            if earlier is not source:
                raise RuleshiftError(
                    f"{earlier.where} and {source.where} would both be session {run.session} of participant "
                    f'{run.participant}. If they are two sessions, set session to "{PATH}", "{FOLDER}" or "{SHEET}" '
                    f"under [columns]. If they are two people, set participant to one of these."
                )


def note_merged_participants(selections: list[Selection], mapping: Map, notes: list[str]) -> None:
    """Say where tables that may well be different people are read as one."""
    participant = mapping.columns.get("participant")
    session = mapping.columns.get("session")
    folders: dict[str, set[str]] = {}
    for source, trials in selections:
        for name in trials["participant"].unique():
            folders.setdefault(name, set()).add(str(source.path.resolve().parent))
    merged = [name for name in folders if len(folders[name]) > 1]
    if merged and session not in (FOLDER, PATH):
        notes.append(
            f"These IDs occur in more than one folder, and each is read as one participant: {', '.join(merged)}. "
            f'If they are different people, set participant = "{PATH}", or import each folder by itself.'
        )
    workbooks = sorted({source.path.name for source, _ in selections if source.has_siblings})
    if workbooks and participant in (FILE, FOLDER, PATH, None) and session != SHEET:
        notes.append(
            f"All sheets of {', '.join(workbooks)} are read as one participant's. "
            f'If each sheet is a person, set participant = "{SHEET}".'
        )
