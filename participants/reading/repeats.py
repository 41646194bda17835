"""Finding the same trials twice, under another session, study or ID. They would count twice in every result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.checking import WCST_SESSION, WPT_RUN
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.settings_met import CHECKSUM, VARIED, parse_varied

_CONTENT = {"wcst": "^(rule|chosen_.*)$", "wpt": "^(task|left_sides|right_sides|weather|response)$"}
_FEWEST_ANSWERS = 5  # fewer could be alike by chance
_FEWEST_IN_A_PART = 20  # for a session that is only the start of another, where no times tell
_SAME_TIME_S = 0.001  # a table may have rounded them


def refuse_repeats(table: pd.DataFrame, task: str, notes: list[str]) -> None:
    """Refuse a session that repeats another, or the start of one.

    Two people can give the same answers to a fixed sequence, so under different IDs only equal response times
    show a copy. Equal answers alone get a note.
    """
    alike: dict[str, None] = {}
    for shorter, longer in _with_the_same_answers(table, task):
        if not _can_be_a_copy(shorter, longer):
            continue
        one, other = shorter.iloc[0], longer.iloc[0]
        has_times = (shorter["rt_s"] + longer["rt_s"].to_numpy()[: len(shorter)]).nunique() >= _FEWEST_ANSWERS
        if not (has_times or len(shorter) == len(longer) or len(shorter) >= _FEWEST_IN_A_PART):
            continue
        same_id = len({likeness(row.get("given_id", row["participant"])) for row in (one, other)}) == 1
        if same_id or (has_times and one[["source", "species"]].equals(other[["source", "species"]])):
            raise RuleshiftError(
                f"The same trials are there twice: session {one.session} of {one.participant} in {one.file}, and "
                f"session {other.session} of {other.participant} in {other.file}. Give only one of them."
            )
        alike[f"{one.participant} and {other.participant}"] = None
        if len(alike) == 8:
            break
    if alike:
        notes.append(f"These have the very same trials and answers, so one may be a copy: {'; '.join(alike)}.")


def _with_the_same_answers(table: pd.DataFrame, task: str) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Pairs of sessions, of which the second begins with all the trials and answers of the first."""
    hashes = pd.util.hash_pandas_object(table.filter(regex=_CONTENT[task]), index=False).to_numpy()
    answered = table.filter(regex="^(chosen_|response$)").notna().any(axis=1).to_numpy()
    sessions = table.groupby(WCST_SESSION if task == "wcst" else WPT_RUN, sort=False).indices.values()
    contents = [(hashes[rows].tobytes(), rows) for rows in sessions if answered[rows].sum() >= _FEWEST_ANSWERS]
    contents.sort(key=lambda session: session[0])  # so that those that begin with a session come straight after it
    times = table["rt_s"].to_numpy()
    for index, (content, rows) in enumerate(contents):
        timed = np.isfinite(times[rows]).argmax()
        for other in range(index + 1, len(contents)):
            other_content, other_rows = contents[other]
            if not other_content.startswith(content):
                break
            if not abs(times[rows[timed]] - times[other_rows[timed]]) > _SAME_TIME_S:  # a quick first look
                yield table.iloc[rows], table.iloc[other_rows]


def _can_be_a_copy(shorter: pd.DataFrame, longer: pd.DataFrame) -> bool:
    """Whether nothing else that both sessions have tells them apart."""
    if VARIED in shorter:
        checksums = {parse_varied(part[VARIED].iloc[0]).get(CHECKSUM) for part in (shorter, longer)}
        if len(checksums - {None}) > 1:
            return False
    for column in shorter.filter(["rt_s", "choice", "p_sun"]):
        first, second = (part[column].to_numpy(float, na_value=np.nan)[: len(shorter)] for part in (shorter, longer))
        if (abs(first - second) > _SAME_TIME_S).any():
            return False
    criteria = [part["criterion"].iloc[0] for part in (shorter, longer) if "criterion" in part]
    return len(set(filter(pd.notna, criteria))) < 2
