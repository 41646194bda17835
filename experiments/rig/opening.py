"""The whole rig, opened and checked in one go, for a session or for `ruleshift check`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.gaze.calibration import targets
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.assembly import assemble
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.rig.equipment import Equipment, open_equipment
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.session import Rig
from ruleshift.experiments.study.folder import Study

NEEDS_LAB = (
    "Sessions need PsychoPy. With Python 3.10 or 3.11 (or 3.12 on Linux and macOS), run in ruleshift's folder: "
    'pip install ".[lab]" --prefer-binary'
)


def need_psychopy() -> None:
    if find_spec("psychopy") is None:
        raise RuleshiftError(NEEDS_LAB)


@contextmanager
def open_rig(
    study: Study, screens: Screens, findings: list[Finding], say: Callable[[str], None]
) -> Iterator[tuple[Rig, Equipment]]:
    """Open the devices and the window, and add what their checks show to `findings`.

    The caller decides whether a session may start. This raises only if there is no screen or no keyboard.
    """
    need_psychopy()  # the devices' libraries come with it
    findings.append(checks.disk(study))
    findings += checks.shadowed_controls(study)
    items = list(screens.items)
    if study.settings.uses_gaze:
        findings.append(checks.gaze_windows(study, screens.places))
        items += targets(study.settings.gaze.calibration_deg)
    with open_equipment(study, findings, say) as equipment:
        try:
            from ruleshift.experiments.rig.psychopy_rig import open_screen
        except Exception as error:  # pyglet connects to the screen on import, and has many ways to fail
            raise RuleshiftError(f"PsychoPy cannot start. Is there a screen with OpenGL? {error}") from error
        with open_screen(study, findings) as (display, geometry, quality):
            misfits = display.prepare(items)
            findings.append(checks.stimuli(misfits))
            quality["problems"] = [finding.message for finding in findings if finding.status != "ok"]
            yield assemble(study, screens, display, geometry, equipment, quality, say), equipment
