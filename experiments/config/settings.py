"""What study.toml may hold. The values themselves are in defaults.toml, and in each task's protocol files."""

from collections.abc import Sequence
from string import Template
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_TRIALS = 100_000
MAX_REWARD_ML = 10


def distinct(values: Sequence[str]) -> Sequence[str]:
    """Refuse a list in which something stands twice."""
    if len(set(values)) < len(values):
        raise ValueError("each may be used once")
    return values


def _free_key(name: str) -> str:
    if name == "escape":
        raise ValueError("escape stops the session, so it cannot be an answer")
    return name


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower_case)
Seconds = Annotated[float, Field(gt=0, le=600)]
"""A duration above 0, and of at most 600 s."""
Degrees = Annotated[float, Field(gt=0, le=45)]
"""A size or a distance above 0, and of at most 45 degrees of visual angle."""
Millilitres = Annotated[float, Field(ge=0, le=MAX_REWARD_ML)]
Count = Annotated[int, Field(ge=0, le=MAX_TRIALS)]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Color = Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")]
Key = Annotated[str, Field(min_length=1), AnyCase, AfterValidator(_free_key)]
"""PsychoPy's name of any key but Escape."""
Words = Annotated[str, Field(max_length=5000)]


class Section(BaseModel):
    """A table of settings. It cannot be changed, and it refuses unknown keys and values of another type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Keys(Section):
    """The table ``[keys]``. A task derives from it, with a field of the type `Key` for each option, in their order.

    Attributes
    ----------
    names : list of str
        The key of each option.
    """

    @property
    def names(self) -> list[str]:
        """The key of each option, in the order of the options on the screen."""
        return list(self.model_dump().values())

    @model_validator(mode="after")
    def _one_answer_a_key(self) -> Any:
        distinct(self.names)
        return self


class Timing(Section):
    """The table ``[timing]``. A task derives from it to add intervals of its own.

    If it has a blank between trials, it should call that ``iti_s``. The rig's check then knows that a reward may flow
    during it.

    Parameters
    ----------
    fixation_s : float
        How long the cross is shown, or gaze must stay on it, in seconds.
    decision_s : float
        The longest wait for an answer, in seconds.
    feedback_s : float
        How long the feedback is shown, in seconds.
    """

    fixation_s: Seconds
    decision_s: Seconds
    feedback_s: Seconds


class Look(Section):
    """The table ``[look]``. A task derives from it to add the sizes of its own stimuli.

    Parameters
    ----------
    background, cross_color : str
        Colours, written like "#808080".
    cross_deg : float
        The size of the fixation cross, in degrees of visual angle.
    eccentricity_deg : float
        From the screen's centre to a stimulus's, in degrees.
    text_color : str
        The colour of letters.
    text_deg : float
        The height of letters, in degrees.
    font : str
        The name of an installed font.
    language_style : {"LTR", "RTL", "Arabic"}
        The direction and joining of letters.
    """

    background: Color
    cross_color: Color
    cross_deg: Degrees
    eccentricity_deg: Degrees
    text_color: Color
    text_deg: Annotated[float, Field(gt=0, le=5)]
    font: Words
    language_style: Literal["LTR", "RTL", "Arabic"]


class Texts(Section):
    """The table ``[texts]``. An empty text skips its screen.

    Parameters
    ----------
    instructions : list of str
        One page each.
    practice, start, rest, end : str
        The pages before practice, before the trials, in a break, and after the last trial.
    correct, incorrect, no_choice : str
        The feedback for each outcome.
    by_keyboard, by_gaze : str
        What ``$how_to_answer`` stands for in the other texts.
    calibration, resume : str
        The pages before a calibration, and before a resumed session goes on.
    """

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
    """The table ``[gaze]``. defaults.toml says what each setting means."""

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
    """The table ``[reward]``. defaults.toml says what each setting means."""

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
    """What study.toml holds for every task.

    A task derives from it. It adds fields of its own, and names its own classes for the tables that it extends.

    Parameters
    ----------
    protocol : str
        The protocol from which the study was made.
    species : {"human", "monkey"}
        Who takes part.
    response : {"keyboard", "gaze"}
        How answers are given.
    seed : int
        With the participant and the session, it fixes every random draw.
    sessions : int
        How many each participant has. 0 sets no limit.
    trials, practice_trials : int
        How many a session has.
    break_every : int
        The number of trials between breaks. 0 gives no breaks.
    timing : Timing
        The intervals of a trial.
    look : Look
        Colours and sizes.
    keys : Keys
        The key of each option.
    texts : Texts
        Everything that the participant reads.
    gaze : Gaze
        The gaze windows, holds and calibration.
    reward : RewardSettings
        The amounts of fluid, and their daily cap.

    Attributes
    ----------
    uses_gaze : bool
        Whether gaze answers, or is recorded.
    """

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
        """Whether gaze answers, or is recorded."""
        return self.response == "gaze" or self.gaze.record

    def fill_in(self, text: str) -> str:
        """Replace ``$decision_s``, ``$trials`` and ``$how_to_answer`` in a text.

        Parameters
        ----------
        text : str
            One of the study's texts.

        Returns
        -------
        str
            The text as the participant reads it.
        """
        how = self.texts.by_gaze if self.response == "gaze" else self.texts.by_keyboard
        values = {"decision_s": f"{self.timing.decision_s:g}", "trials": self.trials, "how_to_answer": how}
        return Template(text).safe_substitute(values)

    def break_before(self, trial: int) -> bool:
        """Tell whether a break comes before a trial.

        Parameters
        ----------
        trial : int
            The trial's number, from 1.

        Returns
        -------
        bool
            True after every `break_every` trials.
        """
        return self.break_every > 0 and trial > 1 and (trial - 1) % self.break_every == 0
