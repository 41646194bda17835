"""How to start the driver for each tracker model that rig.toml can name."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import RigSettings
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.gaze.trackers.plugins import read_choice

_DRIVERS = "ruleshift.experiments.gaze.trackers"


class TrackerModel(NamedTuple):
    start: Callable[[RigSettings, Path], DeviceProcess]
    """Starts the driver, given the rig's settings and the study's folder."""
    advice: str
    """What the experimenter should check if the tracker does not work."""


def _start_mouse(rig: RigSettings, study: Path) -> DeviceProcess:
    return DeviceProcess(f"{_DRIVERS}.iohub:IohubDriver", screen=rig.screen.number, file=None)


def _start_eyelink(rig: RigSettings, study: Path) -> DeviceProcess:
    return DeviceProcess(f"{_DRIVERS}.eyelink:EyeLinkDriver", address=rig.tracker.address)


def _start_iohub(rig: RigSettings, study: Path) -> DeviceProcess:
    if not rig.tracker.iohub_file:
        raise RuleshiftError("iohub_file in rig.toml is empty")
    file = study / rig.tracker.iohub_file
    read_choice(file)  # this refuses a tracker that would give wrong data
    return DeviceProcess(f"{_DRIVERS}.iohub:IohubDriver", screen=rig.screen.number, file=str(file))


MODELS = {
    "mouse": TrackerModel(_start_mouse, "It needs PsychoPy and a screen."),
    "eyelink": TrackerModel(
        _start_eyelink, "Check that its host is on and connected, and the address under [tracker] in rig.toml."
    ),
    "iohub": TrackerModel(
        _start_iohub, "Check that its own software runs, that its PsychoPy plugin is installed, and its iohub_file."
    ),
}
