"""The report's part on gaze."""

from ruleshift.analysis.gaze import figures
from ruleshift.analysis.gaze.tables import ABORTS, gaze_quality, looking_times
from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.core.wording import count, listing
from ruleshift.participants.reading.reader import Trials

_MUCH_LOST = 0.2


def gaze_sections(trials: Trials) -> list[Section]:
    """One, if any session has gaze."""
    if (quality := gaze_quality(trials)).empty:
        return []
    looks, errors = looking_times(trials), quality["validation_error_deg"].dropna()
    section = Section(
        "Gaze", files={"gaze_quality": quality, "gaze_looking": looks}, tables=[Table("Sessions", quality)]
    )
    validated = f"The error in validation was {errors.mean():.2f}° on average. " if len(errors) else ""
    section.findings = [
        f"Gaze was recorded in {count(len(quality), 'session')}. {validated}Gaze was lost for "
        f"{quality['gaze_lost'].mean():.1%} of a trial, and {count(quality[list(ABORTS)].sum().sum(), 'attempt')} "
        f"were aborted beside {count(quality['trials'].sum(), 'trial')}."
    ]
    names = quality["participant"] + " session " + quality["session"]
    for chosen, remark in (
        (quality["validation_error_deg"].isna(), "No validation of gaze is on record for"),
        (quality["gaze_lost"] > _MUCH_LOST, f"Gaze was lost for over {_MUCH_LOST:.0%} of a trial in"),
    ):
        section.notes += [f"{remark} {listing(list(names[chosen]))}."] * int(chosen.any())
    section.plates = [
        Plate(
            "gaze_quality",
            figures.quality(quality),
            "Gaze quality, with a point for each session. Fixation error is the distance from the cross just before "
            "the stimulus, and precision the RMS step between samples there.",
        ),
        Plate(
            "gaze_looking",
            figures.looking(looks),
            "Time in each option's gaze window, from the stimulus to the answer, with a point for each participant. "
            "Where answers are by gaze, the chosen option's time includes the hold.",
        ),
    ]
    return [section]
