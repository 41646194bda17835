"""The state of a session that publishes none, worked out from its rows, events and actions.

That is a replay, a session that has ended, a simulated one, or one that version 0.2.0 runs.
"""

from ruleshift.analysis.live.feeds import News
from ruleshift.participants.sessions.fluid import EARLIER_TODAY, Account
from ruleshift.participants.sessions.live_state import LiveState, loss_alert, phase_of
from ruleshift.participants.sessions.reading_back import Row
from ruleshift.participants.sessions.records import Record

_UNNAMED = "unnamed"  # version 0.2.0 logs a fault as a sentence, without its device
_CODES = "port for event codes"


class RecordedState:
    def __init__(self, record: Record) -> None:
        self._cap_ml = record.get("settings", {}).get("reward", {}).get("cap_ml", 0)
        self._pause_key = record.get("rig", {}).get("controls", {}).get("pause", "the pause key").upper()
        self._attempt: Row = {}
        self._epoch = ""
        self._paused = False
        self._calibration_stage = ""
        self._faults: dict[str, str] = {}
        """What is wrong, by device."""
        self._account = Account()
        self._opening: Row | None = None
        """The action with the day's total so far, which opens a session and each resumed part."""
        self._since_opening = Account()

    def add(self, news: News) -> None:
        if news.begun:
            self._attempt = news.begun
        if news.events:
            self._epoch = news.events[-1]["epoch"]
        for action in news.actions:
            self._follow_phase(action["action"])
            self._follow_faults(action["action"], action["value"])
        self._count_rewards(news)

    @property
    def state(self) -> LiveState:
        if self._calibration_stage:
            phase = self._calibration_stage
        elif self._paused:
            phase = phase_of("pause", practice=False)
        elif self._epoch or self._attempt:
            phase = phase_of(self._epoch, practice=self._attempt.get("phase") == "practice")
        else:
            phase = "Starting"
        waits = self._paused and not self._calibration_stage
        return LiveState(
            time_s=0.0,
            phase=phase,
            prompt=f"{self._pause_key} goes on." if waits else "",
            alerts=list(self._faults.values()),
            attempt=self._attempt,
            reward=self._reward(),
            keys={},
        )

    def _count_rewards(self, news: News) -> None:
        for action in news.actions:
            if action["action"] == EARLIER_TODAY:
                self._opening = action
                self._since_opening = Account()
            self._account.add_action(action)
            self._since_opening.add_action(action)
        for row in news.rows:
            self._account.add_row(row)
            if self._opening and int(row["attempt"]) > int(self._opening["attempt"]):
                self._since_opening.add_row(row)

    def _reward(self) -> dict[str, float]:
        if not (self._account.commanded_ml or self._opening):
            return {}
        reward = {"delivered_ml": self._account.delivered_ml, "cap_ml": self._cap_ml}
        if self._opening:
            reward["today_ml"] = float(self._opening["value"]) + self._since_opening.at_most_ml
        return reward

    def _follow_phase(self, action: str) -> None:
        if action in ("pause", "continue", "resumed"):
            self._paused = action == "pause"
        if action in ("calibration", "validation"):
            self._calibration_stage = action.capitalize()
        elif action in ("validation_error_deg", "calibration_failed", "resumed"):
            self._calibration_stage = ""

    def _follow_faults(self, action: str, value: str) -> None:
        if action == "tracker_lost":
            self._faults["tracker"] = loss_alert("tracker", value)
        elif action == "tracker_back":
            self._faults.pop("tracker", None)
        elif action == "fault":
            device, colon, cause = value.partition(": ")
            if colon and device[:1].islower():
                self._faults[device] = loss_alert(device, cause)
            else:
                self._faults[_UNNAMED] = value
        elif action == "fault_over":
            self._faults.pop(value, None)
        elif action == "codes_off":
            self._faults.setdefault(_CODES, loss_alert(_CODES, value))
        elif action == "calibration_failed":
            self._faults["calibration"] = value
        elif action == "calibration":
            self._faults.pop("calibration", None)
        elif action == "continue":
            self._faults.pop("calibration", None)
            self._faults.pop(_UNNAMED, None)  # if it lasts, it is logged again at once
        elif action == "resumed":
            self._faults.clear()
