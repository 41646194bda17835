"""Reward: what is given when, and the session's account of it in ml."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ruleshift.experiments.devices import Epoch, Stopped
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.settings import RewardSettings
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.rows import total_reward


class Reward(Instrument):
    """Rewards a correct answer at the first flip of its feedback.

    Every reward is on disk before the pump starts, so the total is never too low, whenever the session dies.
    """

    columns = ("reward_ml",)

    def __init__(
        self, display: FrameDisplay, amounts: RewardSettings, dials: Mapping[str, float], pump: PumpProcess | None
    ) -> None:
        self._display, self._amounts, self._dials, self._pump = display, amounts, dials, pump
        self.total_ml = self._promised_ml = self._due_ml = 0.0

    def start(self) -> None:
        self.total_ml = total_reward(self.journal.earlier_rows, self.journal.earlier_actions)
        self._display.on_flip.append(self._flipped)

    def before_attempt(self) -> None:
        """A trial that could not be rewarded is not begun."""
        if not self._fits(self._dials["correct_ml"]):
            raise Stopped("reward_cap")
        self._promised_ml = self._dials["correct_ml"]

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        self._due_ml, self._promised_ml = self._promised_ml * (row["outcome"] == "correct" and not self.fault()), 0
        self.total_ml += self._due_ml
        return {"reward_ml": self._due_ml}

    def give(self, action: str) -> None:
        """One of the `EXTRA_REWARDS`."""
        if not (ml := getattr(self._amounts, action.replace("reward", "ml"))):
            return
        if (fault := self.fault()) or not self._fits(ml):
            reason = fault or f"It would pass the cap of {self._amounts.cap_ml:g} ml."
            self.journal.act("reward_refused", ml, f"No reward. {reason}")
            return
        self.total_ml += ml
        self.journal.act(action, ml, f"Reward: {ml:g} ml, and {self.total_ml:.2f} ml in all.", sync=True)
        self._run(ml)

    def fault(self) -> str | None:
        if self._pump:
            self._pump.take()
            if self._pump.error:
                return f"The pump has failed: {self._pump.error}. Check that it is off."
        return None

    def repair(self) -> None:
        if self._pump and self._pump.error:
            self._pump.restart()
            with suppress(RuleshiftError):  # `fault` will say so
                self._pump.wait_for("ready", 10)

    def finish(self) -> None:
        if self._pump:
            self._pump.send("stop")
        self.journal.log.record["reward_ml"] = round(self.total_ml, 6)

    def _fits(self, ml: float) -> bool:
        return round(self.total_ml + self._promised_ml + ml, 6) <= self._amounts.cap_ml

    def _flipped(self, epoch: Epoch | None) -> None:
        if self._pump:
            self._pump.take()
        if epoch and epoch.name == "correct" and self._due_ml:
            self._run(self._due_ml)
            self._due_ml = 0

    def _run(self, ml: float) -> None:
        if self._pump:
            self._pump.give(ml)
