"""Which of PsychoPy's tracker plugins give true gaze here, and why the others are refused.

docs/trackers.md says how each was tested.
"""

from pathlib import Path
from typing import Any, NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import read_text


class Plugin(NamedTuple):
    tracker: str
    package: str
    modules: tuple[str, ...]
    """What may stand between 'eyetracker.' or 'eyetracker.hw.' and '.EyeTracker' in its ioHub name."""
    refusal: str = ""
    """Why it cannot be used, and what to do."""


MOUSE = Plugin("the mouse", "psychopy", ("mouse",))
PUPIL_CORE = Plugin("Pupil Labs Core", "psychopy-eyetracker-pupil-labs", ("pupil_labs.pupil_core", "pupil_core"))
PLUGINS = (
    Plugin("Tobii", "psychopy-eyetracker-tobii", ("tobii",)),
    Plugin("Gazepoint", "psychopy-eyetracker-gazepoint", ("gazepoint.gp3", "gazepoint")),
    Plugin("EyeLogic", "psychopy-eyetracker-eyelogic", ("eyelogic.psychopy", "eyelogic.psychopy.eyetracker")),
    PUPIL_CORE,
    MOUSE,
    Plugin(
        "Pupil Labs Neon",
        "psychopy-eyetracker-pupil-labs",
        ("pupil_labs.neon", "neon"),
        "Its plugin finds gaze on the screen only from markers that ruleshift does not draw, and otherwise gives the "
        "direction of the eyeball. Use another tracker, or answer by keyboard and record with Neon's own app",
    ),
    Plugin(
        "EyeLink through ioHub",
        "psychopy-eyetracker-sr-research",
        ("sr_research.eyelink", "eyelink"),
        "Its plugin gives every session's EDF file the same name, so each would overwrite the last, and none would "
        'have trials. Set model = "eyelink" under [tracker] in rig.toml, which drives the same tracker directly',
    ),
)


class Choice(NamedTuple):
    """The one entry of an `iohub_file`."""

    plugin: Plugin
    iohub_name: str
    settings: dict[str, Any]


def read_choice(path: Path) -> Choice:
    """The tracker that an `iohub_file` names. Raises if it is one that we cannot drive correctly, or do not know."""
    import yaml

    try:
        found = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise RuleshiftError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(found, dict) or len(found) != 1:
        raise RuleshiftError(f"{path} should have one entry, such as eyetracker.hw.tobii.EyeTracker, with its settings")
    ((iohub_name, settings),) = found.items()
    settings = settings or {}
    if not isinstance(settings, dict):
        raise RuleshiftError(f"in {path}, {iohub_name} should be followed by its settings, each as name: value")
    plugin = _plugin_named(str(iohub_name))
    if plugin.refusal:
        raise RuleshiftError(f"{plugin.tracker} is refused. {plugin.refusal}")
    if plugin is PUPIL_CORE and (settings.get("runtime_settings") or {}).get("pupillometry_only"):
        raise RuleshiftError(f"{plugin.tracker} gives no gaze with pupillometry_only. Set it to false in {path}")
    return Choice(plugin, iohub_name, settings)


def _plugin_named(iohub_name: str) -> Plugin:
    module = iohub_name.removesuffix(".EyeTracker").lower().removeprefix("eyetracker.").removeprefix("hw.")
    for plugin in PLUGINS:
        if module in plugin.modules:
            return plugin
    usable = ", ".join(plugin.tracker for plugin in PLUGINS if not plugin.refusal)
    raise RuleshiftError(
        f"{iohub_name} is refused. ruleshift does not know that tracker, so it cannot tell whether its gaze and times "
        f"would be true. It knows {usable}. docs/trackers.md gives their ioHub names, and says how to add another"
    )
