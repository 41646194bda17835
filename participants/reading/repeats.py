"""Finding the same trials twice, under another session, study or ID. They would count twice in every result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.schema import Schema
from ruleshift.participants.schema.shared_checks import ROUNDING, values_differ
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.settings_met import CHECKSUM, VARIED, parse_varied

GIVEN_ID = "given_id"
"""A column with each ID as its file had it, before a study's name was put in front."""
_FEWEST_ANSWERS = 5  # Fewer could be alike by chance.
_FEWEST_IN_A_PART = 20  # A run without times must be this long to count as a copy of another's start.
_MOST_PAIRS_NAMED = 8


def refuse_repeats(table: pd.DataFrame, schema: Schema, notes: list[str]) -> None:
    """Refuse a run that repeats another, or the start of one.

    Two people can give the same answers to a fixed sequence, so under different IDs only equal response times
    show a copy. Equal answers alone get a note.
    """
    alike: list[str] = []
    for shorter, longer in _runs_with_the_same_answers(table, schema):
        start = longer.head(len(shorter))
        if _are_told_apart(shorter, start, schema):
            continue
        has_times = _both_have_times(shorter, start)
        is_long_enough = len(shorter) == len(longer) or len(shorter) >= _FEWEST_IN_A_PART
        if not (has_times or is_long_enough):
            continue
        one = shorter.iloc[0]
        other = longer.iloc[0]
        are_of_one_kind = one.source == other.source and one.species == other.species
        if _given_id(one) == _given_id(other) or (has_times and are_of_one_kind):
            raise RuleshiftError(
                f"The same trials are there twice: session {one.session} of {one.participant} in {one.file}, and "
                f"session {other.session} of {other.participant} in {other.file}. Give only one of them."
            )
        pair = f"{one.participant} and {other.participant}"
        if pair not in alike:
            alike.append(pair)
        if len(alike) == _MOST_PAIRS_NAMED:
            break
    if alike:
        notes.append(f"These have the very same trials and answers, so one may be a copy: {'; '.join(alike)}.")


def _runs_with_the_same_answers(table: pd.DataFrame, schema: Schema) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Pairs of runs, of which the second begins with all the trials and answers of the first."""
    runs = _sorted_runs(table, schema)
    times = table["rt_s"].to_numpy()
    for position, (content, rows) in enumerate(runs):
        first_timed = np.isfinite(times[rows]).argmax()
        for later in range(position + 1, len(runs)):
            later_content, later_rows = runs[later]
            if not later_content.startswith(content):
                break
            # One time tells most runs apart, and is far quicker to compare than their tables.
            if abs(times[rows[first_timed]] - times[later_rows[first_timed]]) > ROUNDING:
                continue
            yield table.iloc[rows], table.iloc[later_rows]


def _sorted_runs(table: pd.DataFrame, schema: Schema) -> list[tuple[bytes, np.ndarray]]:
    """Each run's content, as a hash for each trial, and its rows. Runs that begin with a run come straight after it."""
    content = table[schema.content_columns(table.columns)]
    hashes = pd.util.hash_pandas_object(content, index=False).to_numpy()
    answered = schema.answered(table).to_numpy()
    runs = []
    for rows in table.groupby(schema.run_keys, sort=False).indices.values():
        if answered[rows].sum() >= _FEWEST_ANSWERS:
            runs.append((hashes[rows].tobytes(), rows))
    return sorted(runs, key=lambda run: run[0])


def _are_told_apart(first: pd.DataFrame, second: pd.DataFrame, schema: Schema) -> bool:
    """Whether the settings, the times or anything else that both runs have differs."""
    if VARIED in first:
        checksums = {parse_varied(run[VARIED].iloc[0]).get(CHECKSUM) for run in (first, second)}
        if len(checksums - {None}) > 1:
            return True
    return values_differ(first["rt_s"], second["rt_s"]) or schema.tells_apart(first, second)


def _both_have_times(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether enough trials are timed in both runs. A constant in place of the times does not count."""
    sums = first["rt_s"] + second["rt_s"].to_numpy()  # A sum is missing if either time is.
    return sums.nunique() >= _FEWEST_ANSWERS


def _given_id(trial: pd.Series) -> str:
    return likeness(trial.get(GIVEN_ID, trial["participant"]))
