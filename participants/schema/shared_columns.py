"""The columns that every task shares: those of the log, of gaze and reward, and of an exported log."""

from collections.abc import Iterable
from functools import cache

from ruleshift.participants.schema.column import Column


def _optional(name: str, meaning: str, allowed: type, unit: str = "") -> Column:
    """A column that analyses read if a table has it."""
    return Column(name, meaning, allowed, unit=unit, required=False)


def _unread(name: str, meaning: str, allowed: type, unit: str = "") -> Column:
    """A column that is only logged or exported."""
    return Column(name, meaning, allowed, unit=unit, required=False, read=False)


_OUTCOME = "How the attempt ended. resumed marks a break in the session."
_RESPONSE_TIME = "From the stimulus to the key press, or to gaze entering the window that it then held."

SPECIES = Column("species", "The species.", ("human", "monkey"), required=False)
TRIAL = Column(
    "trial",
    "Counts main trials from 1. Missing in practice and in aborted attempts.",
    range(10**9 + 1),
    expected="a whole number",
)
CORRECT = Column("correct", "1 for a correct answer; 0 for a wrong one or none.", bool)
RT_S = Column("rt_s", _RESPONSE_TIME, float, unit="s", required=False, expected="a number of seconds")

# A log counts its sessions and blocks. Other tables, and pilots, may give them names, so they are read as labels.
_LOG = (
    Column("participant", "The participant's ID in the study.", str),
    SPECIES,
    _optional("session", "The session's number.", int),
    _optional("phase", "practice or main.", str),
    TRIAL,
    _unread("attempt", "Counts the rows of the session's log from 1.", int),
    _optional("block", "Counts the session's blocks of trials.", int),
    CORRECT,
    _optional("outcome", _OUTCOME, str),
    RT_S,
    _optional("source", "real, pilot or simulated.", str),
    _unread("fixation_onset_s", "The first flip of the fixation.", float, "s"),
    _unread("stimulus_onset_s", "The first flip of the stimulus.", float, "s"),
    _unread("dropped_frames", "Screen refreshes that went by unused.", int),
)
GAZE = (
    _optional("look<n>_s", "Time in the gaze window of option <n>, from the stimulus to the answer.", float, "s"),
    _optional("gaze_lost", "The share of the time from the cross to the answer in which gaze was lost.", float),
    _optional("blinks", "Losses of gaze that were short enough to be blinks.", int),
    _optional("fixation_error_deg", "The distance of gaze from the cross just before the stimulus.", float, "deg"),
    _optional("precision_deg", "The RMS step between samples just before the stimulus.", float, "deg"),
)
_ANSWERING_BY_GAZE = (
    _unread("hold_end_s", "When the hold on the chosen option was complete.", float, "s"),
    _unread("hold_s", "How long gaze had to stay on an option.", float, "s"),
    _unread("window_deg", "The side of each option's gaze window.", float, "deg"),
    _unread("fixation_window_deg", "The side of the cross's gaze window.", float, "deg"),
)
_REWARD = (
    _unread("reward_ml", "The reward that was commanded for this attempt. delivered_ml is what flowed.", float, "mL"),
)
_ADDED_BY_EXPORT = (
    _unread(
        "onset",
        "The stimulus's first flip; for an attempt without one, its start. Missing if it was never shown.",
        float,
        "s",
    ),
    _unread(
        "duration",
        "From there to the end of the attempt, with its interval. Missing where that end was not recorded: where the "
        "program was killed, or for the last attempt of a simulated session or of one that ruleshift 0.2.0 ran.",
        float,
        "s",
    ),
    _unread("trial_type", _OUTCOME, str),
    _unread("response_time", _RESPONSE_TIME, float, "s"),
    _unread("feedback_onset_s", "The first flip of the feedback.", float, "s"),
    _unread(
        "delivered_ml",
        "The reward that the pump confirmed for this attempt. If the program was killed or the pump failed during a "
        "reward, more may have flowed, up to reward_ml. ruleshift 0.2.0 logged only commands, so for its sessions this "
        "repeats reward_ml.",
        float,
        "mL",
    ),
)

SHARED_LOG_COLUMNS = (*_LOG, *GAZE, *_ANSWERING_BY_GAZE, *_REWARD)
"""What the session and its devices write into the log of any task."""
SHARED_COLUMNS = (*SHARED_LOG_COLUMNS, *_ADDED_BY_EXPORT)
"""Those, and what an export adds."""
ADDED_BY_READING = ("group", "agent", "file", "row", "origin", "given_id")
"""Names that reading uses, to say whose each row is and where it came from."""


@cache
def shared_column(name: str) -> Column | None:
    """Look up a column that every task shares.

    Parameters
    ----------
    name : str
        The column's name, such as ``"rt_s"`` or ``"look2_s"``.

    Returns
    -------
    Column or None
        None if the column is a task's or a lab's own.
    """
    return find_column(SHARED_COLUMNS, name)


def find_column(columns: Iterable[Column], name: str) -> Column | None:
    """The first of these columns that has this name, or is a family with such a member."""
    for column in columns:
        found = column.named(name)
        if found is not None:
            return found
    return None
