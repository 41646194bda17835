"""What study.toml may hold. The values themselves are in each task's protocol files."""

from collections.abc import Sequence
from string import Template
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_TRIALS = 100_000
MAX_REWARD_ML = 10


def distinct(values: Sequence[str]) -> Sequence[str]:
    if len(set(values)) < len(values):
        raise ValueError("each may be used once")
    return values


def _free_key(name: str) -> str:
    if name == "escape":
        raise ValueError("escape stops the session, so it cannot be an answer")
    return name


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Seconds = Annotated[float, Field(gt=0, le=600)]
Degrees = Annotated[float, Field(gt=0, le=45)]
Millilitres = Annotated[float, Field(ge=0, le=MAX_REWARD_ML)]
Count = Annotated[int, Field(ge=0, le=MAX_TRIALS)]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Color = Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")]
Key = Annotated[str, Field(min_length=1), AnyCase, AfterValidator(_free_key)]
Words = Annotated[str, Field(max_length=5000)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Keys(Section):
    @property
    def names(self) -> list[str]:
        """In the order of the options on the screen."""
        return list(self.model_dump().values())

    @model_validator(mode="after")
    def _one_answer_a_key(self) -> Any:
        distinct(self.names)
        return self


class Timing(Section):
    fixation_s: Seconds
    decision_s: Seconds
    feedback_s: Seconds


class Look(Section):
    background: Color
    cross_color: Color
    cross_deg: Degrees
    eccentricity_deg: Degrees
    text_color: Color
    text_deg: Annotated[float, Field(gt=0, le=5)]
    font: Words
    language_style: Literal["LTR", "RTL", "Arabic"]


class Texts(Section):
    instructions: list[Words]
    practice: Words
    start: Words
    rest: Words
    end: Words
    correct: Words
    incorrect: Words
    no_choice: Words
    by_keyboard: Words
    by_gaze: Words
    calibration: Words
    resume: Words


class Gaze(Section):
    record: bool
    hold_s: Seconds
    window_deg: Degrees
    fixation_window_deg: Degrees
    acquire_s: Seconds
    blink_s: Annotated[float, Field(ge=0, le=2)]
    pace: Annotated[Literal["automatic", "experimenter"], AnyCase]
    calibration_deg: Annotated[float, Field(ge=2, le=45)]
    max_error_deg: Degrees


class RewardSettings(Section):
    correct_ml: Millilitres
    manual_ml: Millilitres
    calibration_ml: Millilitres
    cap_ml: Annotated[float, Field(ge=0, le=5000)]

    @property
    def in_use(self) -> bool:
        return any([self.correct_ml, self.manual_ml, self.calibration_ml])

    @model_validator(mode="after")
    def _allows_a_trial(self) -> Any:
        if self.cap_ml < self.correct_ml:
            raise ValueError("cap_ml must be at least correct_ml")
        return self


class Settings(Section):
    """What every task has."""

    protocol: str
    species: Annotated[Literal["human", "monkey"], AnyCase]
    response: Annotated[Literal["keyboard", "gaze"], AnyCase]
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    sessions: Annotated[int, Field(ge=0, le=10_000)]
    trials: Trials
    practice_trials: Count
    break_every: Count
    timing: Timing
    look: Look
    keys: Keys
    texts: Texts
    gaze: Gaze
    reward: RewardSettings

    @property
    def uses_gaze(self) -> bool:
        return self.response == "gaze" or self.gaze.record

    def fill_in(self, text: str) -> str:
        how = self.texts.by_gaze if self.response == "gaze" else self.texts.by_keyboard
        values = {"decision_s": f"{self.timing.decision_s:g}", "trials": self.trials, "how_to_answer": how}
        return Template(text).safe_substitute(values)

    def break_before(self, trial: int) -> bool:
        """Whether a break comes before this trial, counted from 1."""
        return self.break_every > 0 and trial > 1 and (trial - 1) % self.break_every == 0
