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
from ruleshift.experiments.wpt.rules import Preset, Schedule, Task


class ScheduleSettings(Section):
    interval_share: Annotated[float, Field(gt=0, lt=1)]
    spread: Annotated[float, Field(ge=0.05, le=100)]


class WptTiming(Timing):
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
    tasks: Annotated[list[Annotated[Task, AnyCase]], Field(min_length=1), AfterValidator(distinct)]
    schedules: Annotated[list[Annotated[Schedule, AnyCase]], Field(min_length=1), AfterValidator(distinct)]
    weather: Annotated[Preset, AnyCase]
    schedule: ScheduleSettings
    timing: WptTiming
    look: WptLook
    keys: WptKeys
    texts: WptTexts
    agents: Agents
