"""The report's part on gaze."""

import pandas as pd

from ruleshift.analysis.gaze import figures
from ruleshift.analysis.gaze.tables import ABORTS, gaze_quality, looking_times
from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.core.wording import count, listing
from ruleshift.participants.reading.reader import Trials

_MUCH_LOST = 0.2  # of a trial
_QUALITY_CAPTION = (
    "Gaze quality, with a point for each session. Fixation error is the distance from the cross just before the "
    "stimulus, and precision the RMS step between samples there."
)
_LOOKING_CAPTION = (
    "Time in each option's gaze window, from the stimulus to the answer, with a point for each participant. Where "
    "answers are by gaze, the chosen option's time includes the hold."
)


def gaze_sections(trials: Trials) -> list[Section]:
    """Make one section if any session has gaze, and otherwise none."""
    quality = gaze_quality(trials)
    if quality.empty:
        return []
    looks = looking_times(trials)
    plates = [Plate("gaze_quality", figures.quality(quality), _QUALITY_CAPTION)]
    if len(looks):
        plates.append(Plate("gaze_looking", figures.looking(looks), _LOOKING_CAPTION))
    section = Section(
        "Gaze",
        findings=[_finding(quality)],
        notes=_notes(quality),
        files={"gaze_quality": quality, "gaze_looking": looks},
        plates=plates,
        tables=[Table("Sessions", quality)],
    )
    return [section]


def _finding(quality: pd.DataFrame) -> str:
    sentences = [f"Gaze was recorded in {count(len(quality), 'session')}."]
    error_deg = quality["validation_error_deg"].mean()
    if pd.notna(error_deg):
        sentences.append(f"The error in validation was {error_deg:.2f}° on average.")
    aborted = count(quality[list(ABORTS)].to_numpy().sum(), "attempt")
    completed = count(quality["trials"].sum(), "trial")
    lost = quality["gaze_lost"].mean()
    sentences.append(f"Gaze was lost for {lost:.1%} of a trial, and {aborted} were aborted beside {completed}.")
    return " ".join(sentences)


def _notes(quality: pd.DataFrame) -> list[str]:
    sessions = quality["participant"] + " session " + quality["session"]
    not_validated = list(sessions[quality["validation_error_deg"].isna()])
    much_lost = list(sessions[quality["gaze_lost"] > _MUCH_LOST])
    notes = []
    if not_validated:
        notes.append(f"No validation of gaze is on record for {listing(not_validated)}.")
    if much_lost:
        notes.append(f"Gaze was lost for over {_MUCH_LOST:.0%} of a trial in {listing(much_lost)}.")
    return notes
