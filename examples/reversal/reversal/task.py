"""Probabilistic reversal learning: one of two shapes wins more often, and the two swap once that has been learned.

ruleshift looks for four names here: SCHEMA, SCRIPT, TASK and ANALYSIS.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from ruleshift.analysis import Measure, TaskAnalysis
from ruleshift.experiments import Task
from ruleshift.experiments.agent import Agent, Range, figures
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.settings import Degrees, Key, Keys, Look, Seconds, Settings, Timing
from ruleshift.participants import Column, Schema
from ruleshift.stimuli.scene import Picture, Scene
from ruleshift.stimuli.shapes import Cue

CUES = {"triangle": Cue(3), "hexagon": Cue(6)}
SHAPES = tuple(CUES)
OTHER = {"triangle": "hexagon", "hexagon": "triangle"}


# The columns of the log, beside those that every task has. `correct` means that the better shape was picked.

SCHEMA = Schema(
    name="reversal",
    title="Reversal learning",
    columns=[
        Column("better_shape", "The shape that wins more often.", SHAPES),
        Column("left_shape", "The shape on the left.", SHAPES),
        Column("choice", "The side that was picked: 1 is left, and 2 is right.", range(1, 3), may_be_empty=True),
        Column("picked_shape", "The shape that was picked.", SHAPES, may_be_empty=True),
        Column("rewarded", "Whether the feedback was a win.", bool),
    ],
    answer="choice",
)


# What study.toml may hold, beside the settings that every task has. The values are in reversal.toml.


class ReversalTiming(Timing):
    iti_s: Seconds


class ReversalLook(Look):
    shape_deg: Degrees


class ReversalKeys(Keys):
    """In the order of the options on the screen."""

    left: Key
    right: Key


class ReversalSettings(Settings):
    reward_probability: Annotated[float, Field(ge=0.5, le=1)]
    reverse_after: Annotated[int, Field(ge=1)]
    timing: ReversalTiming
    look: ReversalLook
    keys: ReversalKeys


# What the participant sees, and the trial loop.


class ReversalScreens(Screens):
    def __init__(self, settings: ReversalSettings) -> None:
        super().__init__(settings)
        size_deg = settings.look.shape_deg
        left = (-settings.look.eccentricity_deg, 0.0)
        right = (settings.look.eccentricity_deg, 0.0)
        self.places = [left, right]
        self.stimulus = {}  # by the shape on the left
        for shape in SHAPES:
            pictures = (Picture(CUES[shape], size_deg, *left), Picture(CUES[OTHER[shape]], size_deg, *right))
            self.stimulus[shape] = Scene("stimulus", pictures)
            self.items += pictures
        self.feedback = {outcome: Scene(outcome, words) for outcome, words in self.verdicts(y_deg=0).items()}
        self.blank = Scene("iti")


def play_trial(
    session: Session, timing: ReversalTiming, screens: ReversalScreens, trial: int, winner: str, **known: Any
) -> bool:
    """Try the trial until it takes place. Return whether the better shape was picked."""
    shapes = (known["left_shape"], OTHER[known["left_shape"]])
    while True:
        with session.attempt(trial, **known):
            # Fixation
            failure = session.responder.fixate(screens.fixation, timing.fixation_s)
            if failure:
                session.abort(failure)
                continue

            # Decision and response
            choice = session.responder.choose(screens.stimulus[shapes[0]], timing.decision_s)
            if isinstance(choice, str):  # the tracker was lost
                session.abort(choice)
                continue
            if choice is None:
                correct = False
                feedback = session.save(None, correct, rewarded=0)
            else:
                picked = shapes[choice.option]
                correct = picked == known["better_shape"]
                rewarded = picked == winner
                session.save(choice, correct, choice=choice.option + 1, picked_shape=picked, rewarded=int(rewarded))
                feedback = "correct" if rewarded else "incorrect"

            # Feedback. The pump, if there is one, starts with the scene named "correct".
            session.display.show(screens.feedback[feedback], timing.feedback_s)
            session.display.show(screens.blank, timing.iti_s)
            return correct


def play(session: Session, settings: ReversalSettings, screens: ReversalScreens) -> None:
    for page in screens.instructions:
        session.display.page(page)
    session.responder.begin("main")

    rng = session.rng("main")  # a session can be resumed if it draws only from its own streams
    better = SHAPES[rng.integers(2)]
    block = 1
    in_a_row = 0
    for trial in range(1, settings.trials + 1):
        if settings.break_before(trial):
            session.display.page(screens.rest)
        winner = better if rng.random() < settings.reward_probability else OTHER[better]
        known = {"block": block, "better_shape": better, "left_shape": SHAPES[rng.integers(2)]}
        correct = play_trial(session, settings.timing, screens, trial, winner, **known)
        in_a_row = in_a_row + 1 if correct else 0
        if in_a_row == settings.reverse_after:
            better = OTHER[better]
            block += 1
            in_a_row = 0


SCRIPT = Script([column.name for column in SCHEMA.columns], ReversalScreens, play)


# A simulated participant, and the task as a whole.


class QLearner(Agent):
    """Moves the picked shape's value towards each outcome at `rate`, and picks by a softmax of `beta` times value."""

    parameters: ClassVar = {"rate": Range(0, 1, usual=(0.2, 0.6)), "beta": Range(0, 50, usual=(3, 9))}

    def __init__(self, rng: np.random.Generator, rate: float, beta: float) -> None:
        super().__init__(rng)
        self.rate = rate
        self.beta = beta
        self.values = dict.fromkeys(CUES.values(), 0.5)

    def decide(self, scene: Scene) -> int:
        left, right = figures(scene, Cue)
        picks_right = self.rng.logistic() < self.beta * (self.values[right] - self.values[left])
        self.picked = right if picks_right else left
        return int(picks_right)

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect"):
            reward = float(scene.name == "correct")
            self.values[self.picked] += self.rate * (reward - self.values[self.picked])


class Reversal(Task):
    name = "reversal"
    settings = ReversalSettings
    protocols = (Path(__file__).with_name("reversal.toml"),)

    def agents(self, settings: ReversalSettings) -> Mapping[str, Any]:
        return {"q-learner": QLearner}

    def describe(self, settings: Mapping[str, Any]) -> str:
        return (
            f"A session had {settings['trials']} trials. The better of two shapes won with probability "
            f"{settings['reward_probability']:g}, and they swapped after {settings['reverse_after']} choices of it in "
            "a row."
        )


TASK = Reversal()


# The numbers about each participant. A measure's function is given all of one participant's trials.


def accuracy(trials: pd.DataFrame) -> float:
    return trials["correct"].mean()


def stays_after(trials: pd.DataFrame, rewarded: int) -> float:
    """The share of answered trials with this feedback after which the same shape was picked again."""
    next_shape = trials.groupby("session")["picked_shape"].shift(-1)
    counted = trials["picked_shape"].notna() & next_shape.notna() & (trials["rewarded"] == rewarded)
    return (next_shape[counted] == trials["picked_shape"][counted]).mean()


class ReversalAnalysis(TaskAnalysis):
    name = "reversal"
    measures = (
        Measure("accuracy", "Choices of the better shape", "share", accuracy),
        Measure("win_stay", "Staying after a win", "share", lambda trials: stays_after(trials, rewarded=1)),
        Measure("lose_shift", "Shifting after a loss", "share", lambda trials: 1 - stays_after(trials, rewarded=0)),
    )


ANALYSIS = ReversalAnalysis()
