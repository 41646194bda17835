"""What a weather study.toml may hold."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from ruleshift.experiments.config.settings import (
    AnyCase,
    Degrees,
    Key,
    Keys,
    Look,
    Seconds,
    Section,
    Settings,
    Texts,
    Timing,
    Words,
    distinct,
)
from ruleshift.experiments.wpt.rules import Complexity, Preset, Schedule


class ScheduleSettings(Section):
    interval_share: Annotated[float, Field(gt=0, lt=1)]
    spread: Annotated[float, Field(ge=0.05, le=100)]


class WptTiming(Timing):
    """The weather task's table ``[timing]``.

    Parameters
    ----------
    fixation_s, decision_s, feedback_s : float
        As in `Timing`.
    answer_s : float
        How long the participant's answer is shown before the weather, in seconds.
    """

    answer_s: Seconds


class WptLook(Look):
    shape_deg: Degrees

    @model_validator(mode="after")
    def _shapes_are_apart(self) -> Any:
        if self.shape_deg > 2 * self.eccentricity_deg:
            raise ValueError(f"the shapes overlap: shape_deg may be at most {2 * self.eccentricity_deg}")
        return self


class WptKeys(Keys):
    sun: Key
    rain: Key


class WptTexts(Texts):
    next_task: Words
    question: Words


class Agents(Section):
    rate: Annotated[float, Field(ge=0, le=100)]


class WptSettings(Settings):
    """What a weather study.toml holds, beside the `Settings` of every task.

    Parameters
    ----------
    protocol, species, response, seed, sessions, trials, practice_trials, break_every : str or int
        As in `Settings`. ``trials`` counts those of each run.
    timing : WptTiming
        The intervals of a trial.
    look, keys, texts, gaze, reward : Section
        As in `Settings`, with ``shape_deg``, the keys ``sun`` and ``rain``, and the texts ``next_task`` and
        ``question``.
    tasks : list of {"simple", "complex"}
        The runs of a session. Their order is counterbalanced.
    schedules : list of {"uniform", "interval", "mixed"}
        The orders of patterns, which vary between participants.
    weather : {"strict", "banded", "banded-noisy"}
        The map from patterns to the probability of Sun.
    schedule : ScheduleSettings
        The ``interval_share`` of a mixed schedule's trials, and the ``spread`` of a pattern's interval.
    agents : Agents
        The ``rate`` at which simulated learners learn.
    """

    tasks: Annotated[list[Annotated[Complexity, AnyCase]], Field(min_length=1), AfterValidator(distinct)]
    schedules: Annotated[list[Annotated[Schedule, AnyCase]], Field(min_length=1), AfterValidator(distinct)]
    weather: Annotated[Preset, AnyCase]
    schedule: ScheduleSettings
    timing: WptTiming
    look: WptLook
    keys: WptKeys
    texts: WptTexts
    agents: Agents
