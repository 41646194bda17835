"""Refusing an exclusion that matches no data, where it may have been meant for someone who would then be read."""

import re
from collections.abc import Collection, Mapping

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.records import participant_folders, session_labels


def match_study(registry: Registry) -> list[str]:
    """Compare a study's registry with its folders, where every session that it lists must be. Returns notes."""
    names = [tidy_id(folder.name) for folder in participant_folders(registry.folder)]
    without_row = [name for name in names if registry.listed_as(name) not in registry.entries]
    unlisted = [name for name in without_row if any(map(str.isdigit, session_labels(registry.folder, name)))]
    strays = registry.exclusions_of_no_one(names)
    if strays and unlisted:
        raise spoilt_id(registry, strays[0], unlisted[0])
    _refuse_similar_ids(registry, names)
    for name in names:
        excluded = {} if registry.why_left_out(name) else registry.excluded_sessions(name)
        for session in excluded:
            if session not in session_labels(registry.folder, name):
                raise RuleshiftError(f"{_no_session(registry, name, session)}.")
    notes = []
    if unlisted:
        notes.append(f"{registry.path.name} has no row for {listing(unlisted)}.")
    if strays:
        notes.append(f"{registry.path.name} leaves out {listing(strays)}, who had no session here.")
    return notes


def match_tables(registry: Registry, sessions: Mapping[str, Collection[str]], met: Collection[str]) -> list[str]:
    """Compare a registry with each participant's `sessions` in some tables, which may be only part of the data.

    `met` has the IDs that have been seen elsewhere.
    """
    _refuse_similar_ids(registry, sessions, [*met, *(folder.name for folder in participant_folders(registry.folder))])
    notes = []
    for name, labels in sessions.items():
        excluded = {} if registry.why_left_out(name) else registry.excluded_sessions(name, labels)
        for session in excluded:
            if session in labels or session in session_labels(registry.folder, name):
                continue
            if session.isdigit() and not any(map(str.isdigit, labels)):  # it may mean 'day2' by 2
                raise RuleshiftError(f"{_no_session(registry, name, session)}, only {', '.join(sorted(labels))}.")
            notes.append(f"{_no_session(registry, name, session)} among these data.")
    return notes


def spoilt_id(registry: Registry, row: str, participant: str) -> RuleshiftError:
    return RuleshiftError(
        f"{registry.where(row, 'participant')}: {row!r} is left out but has no sessions, and {participant!r} has "
        "sessions but no row. If a spreadsheet changed the ID, change it back; otherwise add a row."
    )


def _refuse_similar_ids(registry: Registry, present: Collection[str], elsewhere: Collection[str] = ()) -> None:
    by_outline = {part: name for name in present if name not in registry.entries for part in _parts(name)}
    by_outline |= {_outline(name): name for name in present}
    for row in registry.exclusions_of_no_one([*present, *map(tidy_id, elsewhere)]):
        similar = by_outline.get(_outline(row))
        if similar and not registry.why_left_out(similar):
            raise RuleshiftError(
                f"{registry.where(row, 'participant')}: {row!r} is left out, but the data have only {similar!r}. "
                "If they are one person, write the ID as the data do, in one row."
            )


def _no_session(registry: Registry, participant: str, session: str) -> str:
    return f"{registry.where(participant, 'excluded_sessions')}: {participant} has no session {session}"


def _parts(name: str) -> list[str]:
    """What a registry may have for a longer ID: 'p2' for 'p02_wcst_2026', and '2' for 'p02'."""
    words = [word for word in re.split(r"[/_ ]", name) if not word.isdigit()]
    numbers = re.findall(r"\d+", name)
    return [*map(_outline, words), *map(_outline, numbers if len(numbers) == 1 else [])]


def _outline(name: str) -> str:
    """What 'P-02', 'p2' and 'sub-p02' have in common."""
    return re.sub(r"^sub-|(?<!\d)0+(?=\d)|\.0$|[\W_]", "", name.casefold())
