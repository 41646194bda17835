"""The account of an animal's rewards: what was commanded, what the pump delivered, and what may have flowed.

A reward is on disk before the pump starts: as `reward_ml` in its attempt's row, or as one of the `EXTRA_REWARDS` in
the actions file. What the pump then did follows as an action. After a kill or a fault that action can be missing, and
the reward is then in no total, but still counts towards the cap.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ruleshift.participants.rows import Row

# These actions all have ml as their value.
EXTRA_REWARDS = ("manual_reward", "calibration_reward")
DELIVERED = "reward_delivered"  # for a correct answer
EXTRA_DELIVERED = "extra_delivered"
WITHHELD = "reward_withheld"  # commanded, and known not to have flowed
EARLIER_TODAY = "reward_earlier_today"  # opens a session, and each resumed part


@dataclass
class Account:
    """Takes a session's rows and actions as they happened, or else all the actions first.

    Version 0.2.0 logged only commands, and no `EARLIER_TODAY`. Rewards from before that action count as delivered.
    """

    commanded_ml: float = 0.0
    delivered_ml: float = 0.0
    withheld_ml: float = 0.0
    delivered_by_attempt: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """For correct answers only."""
    _confirmed_after_attempt: int | None = None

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
        return self.commanded_ml - self.withheld_ml

    def add_row(self, row: Row) -> None:
        ml = float(row.get("reward_ml") or 0)
        if not ml:
            return
        self.commanded_ml += ml
        attempt = int(row["attempt"])
        if self._confirmed_after_attempt is None or attempt <= self._confirmed_after_attempt:
            self._deliver(ml, attempt)

    def add_action(self, row: Row) -> None:
        action = row["action"]
        if action == EARLIER_TODAY and self._confirmed_after_attempt is None:
            self._confirmed_after_attempt = int(row["attempt"])
        elif action in EXTRA_REWARDS:
            self.commanded_ml += _ml(row)
            if self._confirmed_after_attempt is None:
                self.delivered_ml += _ml(row)
        elif action == DELIVERED:
            self._deliver(_ml(row), int(row["attempt"]))
        elif action == EXTRA_DELIVERED:
            self.delivered_ml += _ml(row)
        elif action == WITHHELD:
            self.withheld_ml += _ml(row)

    def _deliver(self, ml: float, attempt: int) -> None:
        self.delivered_ml += ml
        self.delivered_by_attempt[attempt] += ml


def _ml(action: Row) -> float:
    return float(action["value"].replace(",", "."))  # a spreadsheet may have saved the file
