"""Joining the opened equipment to a display, as the instruments of one session."""

from collections.abc import Callable, Sequence
from typing import Any

from ruleshift.experiments.config.settings import MAX_REWARD_ML
from ruleshift.experiments.devices import Responder
from ruleshift.experiments.devices.codes import EventCodes
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.devices.keyboard import KeyboardResponder
from ruleshift.experiments.devices.reward import Reward
from ruleshift.experiments.gaze.calibration import Calibration
from ruleshift.experiments.gaze.data_viewer import DataViewer
from ruleshift.experiments.gaze.eye import Eye
from ruleshift.experiments.gaze.holds import Place
from ruleshift.experiments.gaze.responder import GazeResponder
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.announcer import Announcer
from ruleshift.experiments.rig.controls import Operator
from ruleshift.experiments.rig.dials import Dial, Dials
from ruleshift.experiments.rig.equipment import Equipment
from ruleshift.experiments.rig.faults import Disk, FaultWatch, Focus
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.session import Rig
from ruleshift.experiments.study.folder import Study
from ruleshift.stimuli.geometry import Geometry


def assemble(
    study: Study,
    screens: Screens,
    display: FrameDisplay,
    geometry: Geometry,
    equipment: Equipment,
    quality: dict[str, Any],
    say: Callable[[str], None],
) -> Rig:
    """Make the instruments that this study needs, in the order in which the session calls them."""
    settings = study.settings
    places = screens.places
    by_gaze = settings.response == "gaze"
    # The instruments read the adjustable settings from this one dictionary, in which the dials change them.
    values = settings.gaze.model_dump() | settings.reward.model_dump()
    responder: Responder = KeyboardResponder(display, settings.keys.names)
    inputs: list[Instrument] = [Focus(display), Disk()]
    outputs: list[Instrument] = []

    reward = None
    if settings.reward.in_use and (study.rig.pump.device != "none" or equipment.pump or by_gaze):
        reward = Reward(display, settings.reward, values, equipment.pump, study.rig.pump, study.task.earns_reward)
        outputs.append(reward)
    if equipment.senders:
        outputs.append(EventCodes(display, equipment.senders))

    calibration = None
    if equipment.tracker:
        eye = Eye(display, equipment.tracker, geometry, places, values, settings.gaze.blink_s, is_needed=by_gaze)
        calibration = Calibration(display, eye, settings.gaze, study.rig.tracker, screens.calibration, reward)
        inputs.append(eye)
        if by_gaze:
            responder = GazeResponder(display, eye, places, settings.gaze, values)
            inputs.append(responder)
        if study.rig.tracker.model == "eyelink":
            outputs.append(DataViewer(display, eye, places, values))

    adjustable = _dials(study, places, has_reward=bool(reward))
    keys = _controls(study, has_reward=bool(reward), has_tracker=bool(calibration), has_dials=bool(adjustable))
    key_names = _KeyNames({control: key.capitalize() for control, key in keys.items()})
    dials = Dials(adjustable, values)
    watch = FaultWatch(display, [*inputs, *outputs], key_names)
    operator = Operator(display, keys, watch, dials, reward, calibration)
    announcer = Announcer(display, key_names, operator, watch, reward, calibration)
    return Rig(display, responder, quality, [*inputs, dials, operator, *outputs, watch, announcer], say)


def _dials(study: Study, places: Sequence[Place], has_reward: bool) -> list[Dial]:
    settings = study.settings
    dials = []
    if settings.response == "gaze":
        for_options_deg, for_cross_deg = checks.widest_windows_deg(places, settings.gaze.fixation_window_deg)
        dials.append(Dial("hold_s", step=0.05, most=10))
        dials.append(Dial("window_deg", step=0.5, most=for_options_deg))
        dials.append(Dial("fixation_window_deg", step=0.5, most=for_cross_deg))
    if has_reward:
        step_ml = round(settings.reward.correct_ml / 10, 3) or 0.01
        most_ml = min(study.rig.pump.largest_ml or MAX_REWARD_ML, MAX_REWARD_ML)
        dials.append(Dial("correct_ml", step=step_ml, most=most_ml))
    return dials


def _controls(study: Study, has_reward: bool, has_tracker: bool, has_dials: bool) -> dict[str, str]:
    """The key of each control that does something in this session. A key that answers is no control."""
    controls = ["pause"]
    if has_reward:
        controls += ["reward"]
    if has_tracker:
        controls += ["calibrate", "recentre", "undo_recentre"]
    if has_dials:
        controls += ["adjust", "less", "more"]
    answers = study.settings.keys.names if study.settings.response == "keyboard" else []
    return {
        control: key for control, key in study.rig.controls.in_use.items() if control in controls and key not in answers
    }


class _KeyNames(dict[str, str]):
    """Each control's key, for the messages. It has words even for a control that has lost its key to an answer."""

    def __missing__(self, control: str) -> str:
        return f"The {control} key, which is an answer here,"
