"""Refusing an exclusion that matches no data, where it may have been meant for someone who would then be read."""

import re
from collections.abc import Collection, Mapping

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.records import participant_folders, session_labels

_VARIES_IN_AN_ID = re.compile(
    r"""
      ^sub-             # the prefix of BIDS
    | (?<!\d)0+(?=\d)   # leading zeros
    | \.0$              # what a whole number gains in a column of decimals
    | [\W_]             # punctuation and spaces
    """,
    re.VERBOSE,
)


def match_study(registry: Registry) -> list[str]:
    """Compare a study's registry with its folders, where every session that it lists must be. Returns notes."""
    study = registry.folder
    names = [tidy_id(folder.name) for folder in participant_folders(study)]
    without_row = [name for name in names if registry.listed_as(name) not in registry.entries]
    unlisted = [name for name in without_row if _any_is_a_number(session_labels(study, name))]  # not only pilots
    unmatched_rows = registry.exclusions_of_no_one(names)
    if unmatched_rows and unlisted:
        raise spoilt_id(registry, unmatched_rows[0], unlisted[0])
    _refuse_similar_ids(registry, names)
    for name in names:
        if registry.why_left_out(name):
            continue
        for session in registry.excluded_sessions(name):
            if session not in session_labels(study, name):
                raise RuleshiftError(f"{_no_such_session(registry, name, session)}.")

    notes = []
    if unlisted:
        notes.append(f"{registry.path.name} has no row for {listing(unlisted)}.")
    if unmatched_rows:
        notes.append(f"{registry.path.name} leaves out {listing(unmatched_rows)}, who had no session here.")
    return notes


def match_tables(registry: Registry, sessions: Mapping[str, Collection[str]], met: Collection[str]) -> list[str]:
    """Compare a registry with each participant's `sessions` in some tables, which may be only part of the data.

    `met` has the IDs that have been seen in other tables. Returns notes.
    """
    ids_with_folder = [folder.name for folder in participant_folders(registry.folder)]
    _refuse_similar_ids(registry, sessions, elsewhere=[*met, *ids_with_folder])
    notes = []
    for name, labels in sessions.items():
        if registry.why_left_out(name):
            continue
        for session in registry.excluded_sessions(name, labels):
            if session in labels or session in session_labels(registry.folder, name):
                continue
            problem = _no_such_session(registry, name, session)
            if session.isdigit() and not _any_is_a_number(labels):  # the registry may mean 'day2' by 2
                raise RuleshiftError(f"{problem}, only {', '.join(sorted(labels))}.")
            notes.append(f"{problem} among these data.")
    return notes


def spoilt_id(registry: Registry, row: str, participant: str) -> RuleshiftError:
    """The error for an exclusion under the ID `row`, which may once have been that of `participant`."""
    return RuleshiftError(
        f"{registry.where(row, 'participant')}: {row!r} is left out but has no sessions, and {participant!r} has "
        "sessions but no row. If a spreadsheet changed the ID, change it back; otherwise add a row."
    )


def _refuse_similar_ids(registry: Registry, present: Collection[str], elsewhere: Collection[str] = ()) -> None:
    """Refuse an exclusion that matches no ID, but nearly matches one that is `present` and would be read."""
    by_rough_form = {}
    for name in present:
        if name not in registry.entries:
            for part in _parts(name):
                by_rough_form[_rough_form(part)] = name
    for name in present:  # a whole ID takes precedence over a part of another
        by_rough_form[_rough_form(name)] = name

    for row in registry.exclusions_of_no_one([*present, *map(tidy_id, elsewhere)]):
        similar = by_rough_form.get(_rough_form(row))
        if similar and not registry.why_left_out(similar):
            raise RuleshiftError(
                f"{registry.where(row, 'participant')}: {row!r} is left out, but the data have only {similar!r}. "
                "If they are one person, write the ID as the data do, in one row."
            )


def _no_such_session(registry: Registry, participant: str, session: str) -> str:
    return f"{registry.where(participant, 'excluded_sessions')}: {participant} has no session {session}"


def _any_is_a_number(labels: Collection[str]) -> bool:
    return any(label.isdigit() for label in labels)


def _parts(name: str) -> list[str]:
    """What a registry may have in place of a longer ID: 'p02' for 'p02_march_2026', and '02' for 'p02'."""
    parts = [word for word in re.split(r"[/_ ]", name) if not word.isdigit()]
    numbers = re.findall(r"\d+", name)
    if len(numbers) == 1:
        parts.append(numbers[0])
    return parts


def _rough_form(name: str) -> str:
    """What 'P-02', 'p2' and 'sub-p02' have in common."""
    return _VARIES_IN_AN_ID.sub("", name.casefold())
