"""Reward: what is given when, within the limits that keep an animal safe."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Pump
from ruleshift.experiments.config.settings import RewardSettings
from ruleshift.experiments.devices import TRIAL_OUTCOMES, Epoch, Stopped
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Fault, Instrument
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.participants.sessions import fluid
from ruleshift.participants.sessions.epochs import END_EPOCH

_LAST_ANSWER_S = 2.0


class _Drop(NamedTuple):
    """A reward that is on disk as commanded."""

    ml: float
    logged_as: str
    """The action that will say how much of it was delivered."""


class Reward(Instrument):
    """Gives the reward that a trial has earned, at the first flip of the scene named "correct".

    The pump gives one reward at a time, and rests after each. A reward that the animal has earned waits for the
    pump, and one by hand is refused, so none pile up. Each is on disk before the pump starts, so the cap holds
    whenever the session dies. `participants.sessions.fluid` describes the account.
    """

    columns = ("reward_ml",)

    def __init__(
        self,
        display: FrameDisplay,
        amounts: RewardSettings,
        dials: Mapping[str, float],
        pump: PumpProcess | None,
        pump_settings: Pump,
        earns_reward: Callable[[Mapping[str, Any]], bool],
    ) -> None:
        self._earns_reward = earns_reward
        self._display = display
        self._amounts = amounts
        self._dials = dials
        self._pump = pump
        self._pump_settings = pump_settings
        self._promised_ml = 0.0  # for the present attempt, if it earns a reward
        self._earned: _Drop | None = None  # waits for its feedback
        self._next: _Drop | None = None  # waits for the pump
        self._flowing: _Drop | None = None
        self._rest_until_s = 0.0
        self._failure = ""
        self._due_to_close_s: float | None = None  # when a valve that is open, or may be, should close
        self.session = fluid.Account()
        self.today = fluid.Account()

    def start(self) -> None:
        self.session = fluid.Account.of(self.journal.earlier_rows, self.journal.earlier_actions)
        self.today = fluid.account_of_today(self.journal.log.path.parent)
        earlier_ml = round(self.today.at_most_ml, 6)
        say = f"{earlier_ml:.2f} ml of today's cap, {self._amounts.cap_ml:g} ml, are used." if earlier_ml else ""
        self._log(fluid.EARLIER_TODAY, earlier_ml, say, sync=True)
        self._display.on_flip.append(self._flipped)

    @property
    def is_busy(self) -> bool:
        """Whether a reward flows, or is about to."""
        return bool(self._flowing or self._next)

    @property
    def is_backed_up(self) -> bool:
        """Whether a reward waits for the pump."""
        return bool(self._next)

    @property
    def figures(self) -> dict[str, float]:
        """The totals for the live page."""
        delivered_ml = round(self.session.delivered_ml, 6)
        today_ml = round(self.today.at_most_ml, 6)
        return {"delivered_ml": delivered_ml, "today_ml": today_ml, "cap_ml": self._amounts.cap_ml}

    def before_attempt(self) -> None:
        """A trial that could not be rewarded is not begun."""
        if self._earned:
            self._withhold(self._earned, "No reward: the script showed no scene named 'correct'.")
            self._earned = None
        if not self._fits(self._dials["correct_ml"]):
            raise Stopped("reward_cap")
        self._promised_ml = self._dials["correct_ml"]

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        is_earned = row["outcome"] in TRIAL_OUTCOMES and self._earns_reward(row)
        ml = self._promised_ml if is_earned else 0.0
        self._promised_ml = 0.0
        if ml:
            self._earned = _Drop(ml, fluid.DELIVERED)
            for account in (self.session, self.today):
                account.add_row({"attempt": str(self.journal.attempts), "reward_ml": str(ml)})
        return {"reward_ml": ml}

    def give_by_hand(self) -> None:
        is_resting = self.is_busy or bool(self._earned) or self._display.now_s < self._rest_until_s
        self._give_extra("manual_reward", self._amounts.manual_ml, can_take_it=not is_resting)

    def give_for_target(self) -> None:
        self._give_extra("calibration_reward", self._amounts.calibration_ml, can_take_it=not self._next)

    def interrupt(self) -> None:
        """Close the valve now, and drop a reward that waits for the pump."""
        if self._pump and self._flowing:
            self._pump.stop()
        drop = self._next
        if drop:
            self._next = None
            self._withhold(drop)

    def fault(self) -> Fault | None:
        if not self._pump:
            if self._pump_settings.device == "none":
                return None
            return Fault("pump", "it could not be started", "No reward is given.")  # only a pilot gets this far
        if not self._failure:
            return None
        if not self._pump.error:
            advice = "It is being started again."
        elif self._pump.not_off:
            advice = "It may still be running: turn it off by hand. Then {pause} tries it again."
        else:
            advice = "Check its cable and power, and {pause} tries it again."
        return Fault("pump", self._failure, advice, pauses=True, holds=True)

    def repair(self) -> None:
        if self._pump and self._pump.error:
            self._pump.restart()

    def finish(self) -> None:
        self._display.on_flip.remove(self._flipped)
        try:
            self.interrupt()
            if self._earned:
                self._withhold(self._earned)
            if self._pump and self._flowing:
                with suppress(RuleshiftError):  # then it stays unconfirmed
                    self._pump.wait_for("flowed", _LAST_ANSWER_S)
                self._hear_the_pump()
            self._count_open_valve()
        finally:
            self.journal.log.record |= self.session.totals() | {"reward_today_ml": round(self.today.delivered_ml, 6)}

    def _give_extra(self, action: str, ml: float, can_take_it: bool) -> None:
        if not ml:
            return
        if self._failure:
            self._log("reward_refused", ml, "No reward: the pump has failed.")
        elif not can_take_it:
            self._log("reward_refused", ml, "No reward: the pump is giving one, or resting after it.")
        elif not self._fits(ml):
            self._log("reward_refused", ml, f"No reward: it would pass today's cap of {self._amounts.cap_ml:g} ml.")
        else:
            self._log(action, ml, sync=True)
            self._next = _Drop(ml, fluid.EXTRA_DELIVERED)
            self._start_next()

    def _fits(self, ml: float) -> bool:
        return not self._pump or fluid.fits(self.today, self._promised_ml + ml, self._amounts.cap_ml)

    def _flipped(self, epoch: Epoch | None) -> None:
        self._hear_the_pump()
        if epoch and epoch.name == "correct" and self._earned:
            self._next = self._earned
            self._earned = None
        elif epoch and epoch.name == END_EPOCH:
            self.interrupt()
        self._start_next()

    def _start_next(self) -> None:
        drop = self._next
        if not drop:
            return
        if not self._pump or self._failure:
            self._next = None
            self._withhold(drop)
        elif not self._flowing and self._display.now_s >= self._rest_until_s:
            self._flowing = drop
            self._next = None
            self._pump.give(drop.ml)
            self._log(fluid.STARTED, drop.ml)
            if self._pump_settings.ml_per_s and not self._pump_settings.is_new_era:  # which stops by itself
                self._due_to_close_s = self._display.time_s() + drop.ml / self._pump_settings.ml_per_s

    def _hear_the_pump(self) -> None:
        if not self._pump:
            return
        self._pump.take()
        flowed_ml = self._pump.latest.pop("flowed", None)
        if flowed_ml is not None or self._failure:  # a failed valve may be open until it is restarted
            self._rest_until_s = self._display.time_s() + self._pump_settings.rest_s
        if self._pump.error or "ready" in self._pump.latest:  # otherwise it is being started again
            self._failure = self._pump.error or ""
        drop = self._flowing
        if drop and (flowed_ml is not None or self._failure):
            self._flowing = None
            if flowed_ml is not None:
                self._due_to_close_s = None
                self._settle(drop, flowed_ml)
        if not (self._flowing or self._pump.may_be_on):
            self._count_open_valve()

    def _count_open_valve(self) -> None:
        """After a failure during a reward: the valve may have been open until now."""
        if self._due_to_close_s is None:
            return
        open_s = self._display.time_s() - self._due_to_close_s
        self._due_to_close_s = None
        if open_s > 0:
            ml = round(open_s * self._pump_settings.ml_per_s, 3)
            self._log(fluid.UNCLOSED, ml, f"The valve may have stayed open. Up to {ml:g} ml more count for the cap.")

    def _settle(self, drop: _Drop, flowed_ml: float) -> None:
        """Log how much of a reward has flowed, and the rest as withheld."""
        say = ""
        if drop.logged_as == fluid.EXTRA_DELIVERED:
            say = f"Reward: {flowed_ml:.3g} ml, and {self.session.delivered_ml + flowed_ml:.2f} ml in this session."
        self._log(drop.logged_as, flowed_ml, say)
        rest_ml = round(drop.ml - flowed_ml, 6)
        if rest_ml > 0:
            self._log(fluid.WITHHELD, rest_ml)

    def _withhold(self, drop: _Drop, say: str = "") -> None:
        self._log(fluid.WITHHELD, drop.ml, say)

    def _log(self, action: str, ml: float, say: str = "", *, sync: bool = False) -> None:
        for account in (self.session, self.today):
            account.add_action({"attempt": str(self.journal.attempts), "action": action, "value": str(ml)})
        self.journal.act(action, ml, say, sync=sync)
