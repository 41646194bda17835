"""The account of an animal's rewards: what was commanded, what the pump delivered, and what may have flowed.

A reward is on disk before the pump starts: as `reward_ml` in its attempt's row, or as one of the `EXTRA_REWARDS` in
the actions file. What the pump then did follows as an action. After a kill or a fault that action can be missing, and
the reward is then in no total, but still counts towards the cap.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.reading_back import Row, read_rows
from ruleshift.participants.sessions.records import Record, beside, clock_zero, is_log, read_record
from ruleshift.participants.storage.parsing import number

# These actions all have ml as their value.
EXTRA_REWARDS = ("manual_reward", "calibration_reward")
DELIVERED = "reward_delivered"  # for a correct answer
EXTRA_DELIVERED = "extra_delivered"
WITHHELD = "reward_withheld"  # commanded, and known not to have flowed
UNCLOSED = "reward_unclosed"  # what may have flowed on, while a valve could not be closed
STARTED = "reward_started"
EARLIER_TODAY = "reward_earlier_today"  # written at the start of a session, and of each resumed part
_ROUNDING_ML = 0.01  # how far a total may be off after a spreadsheet has rounded its cells
_MARGIN_S = 60  # a reward can flow this long after the time in its row


@dataclass
class Account:
    """The sums of a session's rewards. Add its rows and actions in the order they happened, or all actions first.

    Version 0.2.0 logged only commands, and not what the pump did. Later versions start with the action `EARLIER_TODAY`,
    so a reward that was commanded before that action counts as delivered.
    """

    commanded_ml: float = 0.0
    delivered_ml: float = 0.0
    withheld_ml: float = 0.0
    unclosed_ml: float = 0.0
    delivered_by_attempt: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """For correct answers only."""
    _deliveries_logged_after_attempt: int | None = None

    @classmethod
    def of(cls, rows: Iterable[Row], actions: Iterable[Row]) -> "Account":
        account = cls()
        for action in actions:
            account.add_action(action)
        for row in rows:
            account.add_row(row)
        return account

    @property
    def at_most_ml(self) -> float:
        """What may have flowed."""
        return max(self.commanded_ml - self.withheld_ml, self.delivered_ml) + self.unclosed_ml

    def totals(self) -> dict[str, float]:
        """The sums under the names that they have in the session's record."""
        return {
            "reward_ml": round(self.delivered_ml, 6),
            "reward_commanded_ml": round(self.commanded_ml, 6),
            "reward_at_most_ml": round(self.at_most_ml, 6),
        }

    def bears_out(self, record: Record) -> bool:
        """Whether the files still hold every reward that the session's record had counted when it ended."""
        if "reward_commanded_ml" not in record:  # it is from 0.2.0, or has no totals
            return self.commanded_ml >= record.get("reward_ml", 0) - _ROUNDING_ML
        return all(math.isclose(ml, record[name], abs_tol=_ROUNDING_ML) for name, ml in self.totals().items())

    def add_row(self, row: Row) -> None:
        ml = _commanded_ml(row)
        if not ml:
            return
        self.commanded_ml += ml
        attempt = int(row["attempt"])
        if self._deliveries_logged_after_attempt is None or attempt <= self._deliveries_logged_after_attempt:
            self._deliver(ml, attempt)

    def add_action(self, row: Row) -> None:
        action = row["action"]
        if action == EARLIER_TODAY and self._deliveries_logged_after_attempt is None:
            self._deliveries_logged_after_attempt = int(row["attempt"])
        elif action in EXTRA_REWARDS:
            self.commanded_ml += _ml(row)
            if self._deliveries_logged_after_attempt is None:
                self.delivered_ml += _ml(row)
        elif action == DELIVERED:
            self._deliver(_ml(row), int(row["attempt"]))
        elif action == EXTRA_DELIVERED:
            self.delivered_ml += _ml(row)
        elif action == WITHHELD:
            self.withheld_ml += _ml(row)
        elif action == UNCLOSED:
            self.unclosed_ml += _ml(row)

    def _deliver(self, ml: float, attempt: int) -> None:
        self.delivered_ml += ml
        self.delivered_by_attempt[attempt] += ml


def fits(today: Account, ml: float, cap_ml: float) -> bool:
    """Whether one more reward of `ml` stays within the day's cap."""
    return round(today.at_most_ml + ml, 6) <= cap_ml


def account_of_today(folder: Path) -> Account:
    """The rewards since local midnight in a participant's folder: in sessions and pilots, excluded or not."""
    midnight = datetime.combine(date.today(), time()).timestamp()
    today = Account()
    for log in folder.glob("*.csv"):
        # The file of actions shows a log too, where its record is damaged and its task is no longer installed.
        if not (is_log(log) or beside(log, "actions").exists()):
            continue
        try:
            session = _account_since(log, midnight)
        except (ValueError, KeyError) as error:
            raise RuleshiftError(f"Today's reward cannot be counted in {log} or its actions: {error}") from error
        today.commanded_ml += session.commanded_ml
        today.delivered_ml += session.delivered_ml
        today.withheld_ml += session.withheld_ml
        today.unclosed_ml += session.unclosed_ml
    return today


def _account_since(log: Path, timestamp: float) -> Account:
    """A session's rewards since a moment. One that may have flowed either before or after it counts."""
    record = read_record(log)
    if "finished" in record and datetime.fromisoformat(record["finished"]).timestamp() < timestamp:
        return Account()
    rows = read_rows(log)
    actions = read_rows(beside(log, "actions"))
    if not Account.of(rows, actions).bears_out(record):  # then only the record's totals are left, without times
        at_most_ml = record.get("reward_at_most_ml") or record["reward_ml"]
        return Account(commanded_ml=at_most_ml, delivered_ml=record["reward_ml"])

    start_s = _on_the_session_clock(timestamp, log, record)
    rows_since = [row for row in rows if _is_rewarded_since(row, start_s)]
    actions_since = [action for action in actions if _counts_since(action, start_s)]
    return Account.of(rows_since, actions_since)


def _on_the_session_clock(timestamp: float, log: Path, record: Record) -> float:
    if record:
        return timestamp - clock_zero(record).timestamp()
    # Without a record the log's times cannot be dated. All of them count if the log was written since, and else none.
    return -math.inf if log.stat().st_mtime >= timestamp else math.inf


def _is_rewarded_since(row: Row, start_s: float) -> bool:
    if not _commanded_ml(row):
        return False
    return float(row["stimulus_onset_s"] or math.inf) >= start_s - _MARGIN_S


def _counts_since(action: Row, start_s: float) -> bool:
    if action["action"] == EARLIER_TODAY:  # it adds nothing, but tells that deliveries were logged
        return True
    margin_s = _MARGIN_S if action["action"] in EXTRA_REWARDS else 0
    return float(action["time_s"]) >= start_s - margin_s


def _commanded_ml(row: Row) -> float:
    return float(row.get("reward_ml") or 0)


def _ml(action: Row) -> float:
    return number(action["value"])  # a spreadsheet may have given it a decimal comma
