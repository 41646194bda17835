"""What a card-sorting study.toml may hold."""

from typing import Annotated, Any

from pydantic import model_validator

from ruleshift.experiments.config.settings import (
    AnyCase,
    Degrees,
    Key,
    Keys,
    Look,
    Seconds,
    Section,
    Settings,
    Timing,
    Trials,
)
from ruleshift.experiments.wcst.rules import Criterion, NextRule


class CriterionSettings(Section):
    in_a_row: Trials
    correct: Trials
    of_last: Trials

    @property
    def rule(self) -> Criterion:
        return Criterion(self.in_a_row, self.correct, self.of_last)

    @model_validator(mode="after")
    def _can_be_met(self) -> Any:
        Criterion(self.in_a_row, self.correct, self.of_last)  # this raises if it is impossible
        return self


class WcstTiming(Timing):
    """The card-sorting task's table ``[timing]``.

    Parameters
    ----------
    fixation_s, decision_s, feedback_s : float
        As in `Timing`.
    timeout_s : float or None
        If it is set, how long the feedback lasts after an error or no choice, in seconds.
    iti_s : float
        The blank between trials, in seconds.

    Attributes
    ----------
    error_s : float
        `timeout_s` if it is set, and otherwise ``feedback_s``.
    """

    timeout_s: Seconds | None = None
    iti_s: Seconds

    @property
    def error_s(self) -> float:
        """The feedback after an error or no choice: the timeout, where there is one."""
        return self.timeout_s or self.feedback_s


class WcstLook(Look):
    card_deg: Degrees

    @model_validator(mode="after")
    def _cards_are_apart(self) -> Any:
        if self.card_deg > self.eccentricity_deg:
            raise ValueError(f"the cards overlap: card_deg may be at most eccentricity_deg, {self.eccentricity_deg}")
        return self


class WcstKeys(Keys):
    up: Key
    down: Key
    left: Key
    right: Key


class WcstSettings(Settings):
    """What a card-sorting study.toml holds, beside the `Settings` of every task.

    Parameters
    ----------
    protocol, species, response, seed, sessions, trials, practice_trials, break_every : str or int
        As in `Settings`.
    timing : WcstTiming
        The intervals of a trial.
    look, keys, texts, gaze, reward : Section
        As in `Settings`, with ``card_deg`` and the keys ``up``, ``down``, ``left`` and ``right``.
    next_rule : {"other", "any", "balanced"}
        From which features a new rule is drawn.
    criterion : CriterionSettings
        ``in_a_row``, ``correct`` and ``of_last``. Its ``rule`` is the `Criterion` that they make.
    """

    next_rule: Annotated[NextRule, AnyCase]
    criterion: CriterionSettings
    timing: WcstTiming
    look: WcstLook
    keys: WcstKeys
