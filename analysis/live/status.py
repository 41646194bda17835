"""What the page tells the experimenter: the phase, what to do next, the alerts and the keys."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ruleshift.analysis.live.answers import in_words
from ruleshift.analysis.live.feeds import Feed
from ruleshift.participants.sessions.live_state import LiveState, phase_of
from ruleshift.participants.sessions.records import Record, is_finished

IGNORED_IN_A_ROW = 3  # attempts in which the participant did not try
UNANSWERED_IN_A_ROW = 10  # attempts without an answer, for whatever reason
_ENDINGS = {
    "completed": "Completed",
    "reward_cap": "Ended at the reward cap",
    "escape": "Ended with Escape",
    "interrupted": "Ended with Ctrl-C",
    "unattended": "Ended, left unattended",
    "failed": "Ended by an error",
    "killed": "Ended abruptly",
}
_KEY_USES = {
    "pause": "pause or go on",
    "reward": "give a reward",
    "recentre": "recentre gaze",
    "undo_recentre": "undo recentring",
    "calibrate": "calibrate",
    "adjust": "pick a setting",
    "less": "lower it",
    "more": "raise it",
}
_RESUME = "To go on with it, repeat its command with --resume."


class Status(NamedTuple):
    kind: Literal["running", "waiting", "silent", "ended"]
    phase: str
    prompt: str = ""
    alerts: Sequence[str] = ()
    keys: Sequence[tuple[str, str]] = ()
    """Each key that works, and what it does."""


def status_of(feed: Feed, state: LiveState, unanswered: Counter[str]) -> Status:
    if feed.record["ended"]:
        return _ended(feed.record)
    overdue_s = feed.overdue_s(paused=state.phase == phase_of("pause", practice=False))
    if overdue_s is not None:
        return Status("silent", "Not responding", alerts=[_silence_alert(feed, overdue_s), *state.alerts])
    alerts = list(state.alerts)
    ignored = unanswered["no_choice"] + unanswered["no_fixation"]
    if ignored >= IGNORED_IN_A_ROW or unanswered.total() >= UNANSWERED_IN_A_ROW:
        alerts.append(_unanswered_alert(unanswered, state))
    keys = [(key, _KEY_USES.get(name, name.replace("_", " "))) for name, key in state.keys.items()]
    if feed.published:
        keys.append(("Escape", "end the session"))
    in_trials = state.phase in (phase_of("stimulus", practice=True), phase_of("stimulus", practice=False))
    return Status("running" if in_trials else "waiting", state.phase, state.prompt, alerts, keys)


def _ended(record: Record) -> Status:
    ended = record["ended"]
    can_go_on = not (is_finished(record) or record.get("closed"))
    alerts = []
    if ended == "failed":
        # The later lines of an error can hold what was not saved, and so a typed reply.
        cause = str(record.get("error")).partition("\n")[0]
        alerts.append(f"The session failed: {cause}")
    return Status("ended", _ENDINGS.get(ended, f"Ended: {ended}"), _RESUME if can_go_on else "", alerts)


def _silence_alert(feed: Feed, seconds: float) -> str:
    duration = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
    if not feed.published:
        return f"The log has been quiet for {duration}. This session does not report its state, so check the rig."
    check = "Check that the pump is off." if feed.published.reward else "Check the rig."
    return f"The session has been silent for {duration}: it hangs, or was killed. {check} {_RESUME}"


def _unanswered_alert(unanswered: Counter[str], state: LiveState) -> str:
    keys = state.keys
    kinds = ", ".join(f"{count} × {in_words(outcome)}" for outcome, count in unanswered.most_common())
    sentences = [f"No answer in the last {unanswered.total()} attempts: {kinds}."]
    gaze_may_be_off = set(unanswered) != {"no_choice"}
    if gaze_may_be_off and "calibrate" in keys:
        sentences.append(f"{keys['calibrate']} calibrates.")
    if "pause" in keys and state.phase != phase_of("pause", practice=False):
        sentences.append(f"{keys['pause']} pauses.")
    return " ".join(sentences)
