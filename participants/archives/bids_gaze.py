"""Gaze as BIDS physio files.

A reader may take row i to be at StartTime + i / SamplingFrequency, and never look at the time stamps. So rows of n/a
stand in for samples that never came, and after a long gap a new file begins, with a StartTime of its own.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from isal.igzip import GzipFile  # several times as fast as the standard library's

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.archives.glossary import pupil_meaning_and_unit
from ruleshift.participants.archives.sampling import Stretch, Times, stretches
from ruleshift.participants.sessions.gaze import gaze_lines
from ruleshift.participants.sessions.records import Record


def write_gaze(gaze: Path, record: Record, stem: Path) -> dict[Path, dict[str, Any]]:
    """Write a session's physio files. Returns the path and content of each one's sidecar."""
    times_s = _read_times(gaze)
    if len(times_s) < 2:
        return {}
    runs = stretches(times_s)
    lines = _LineReader(gaze)
    sidecars = {}
    for run, stretch in enumerate(runs, start=1):
        name = f"{stem}_run-{run}" if len(runs) > 1 else str(stem)
        path = Path(f"{name}_recording-eye1_physio.tsv.gz")
        # The header of a gzip file would otherwise hold a file name and a date.
        with path.open("wb") as file, GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed:
            for text in _rows(stretch, lines):
                packed.write(text)
        sidecars[Path(f"{name}_recording-eye1_physio.json")] = _sidecar(record, stretch)
    return sidecars


def _read_times(gaze: Path) -> Times:
    pieces = [np.empty(0)]
    for text in gaze_lines(gaze):
        try:
            table = pd.read_csv(
                io.BytesIO(text),
                sep="\t",
                header=None,
                usecols=[0],
                dtype=float,
                na_filter=False,
                skip_blank_lines=False,
            )
        except ValueError as error:
            raise RuleshiftError(f"{gaze} is damaged: {error}. Mend it, or move it out of the study.") from error
        pieces.append(table[0].to_numpy())
    return np.concatenate(pieces)


class _LineReader:
    """Hands out a gaze file's samples as text, with n/a for what is missing, without making millions of strings."""

    def __init__(self, gaze: Path) -> None:
        self._pieces = gaze_lines(gaze)
        self._text = b""
        # Where each line that is still to be handed out starts in the text, followed by where the text ends.
        self._line_starts = np.zeros(1, dtype=int)

    def take(self, count: int) -> Iterator[bytes]:
        """The next `count` lines, in a few large pieces."""
        while count:
            if len(self._line_starts) == 1:
                self._read_next_piece()
            taken = min(count, len(self._line_starts) - 1)
            yield self._text[self._line_starts[0] : self._line_starts[taken]]
            self._line_starts = self._line_starts[taken:]
            count -= taken

    def _read_next_piece(self) -> None:
        text = next(self._pieces)
        text = text.replace(b"\t\t\t", b"\tn/a\tn/a\t")  # x and y are missing
        self._text = text.replace(b"\t\n", b"\tn/a\n")  # the pupil is missing
        line_ends = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._line_starts = np.concatenate([[0], line_ends + 1])


def _rows(stretch: Stretch, lines: _LineReader) -> Iterator[bytes]:
    """The stretch's samples, and empty ones spread evenly over each gap."""
    done = 0
    for index, count in stretch.missing.items():
        yield from lines.take(index - done)
        done = index
        before_s, after_s = stretch.times_s[index - 1 : index + 1].tolist()
        step_s = (after_s - before_s) / (count + 1)
        yield "".join(f"{before_s + row * step_s:.4f}\tn/a\tn/a\tn/a\n" for row in range(1, count + 1)).encode()
    yield from lines.take(len(stretch.times_s) - done)


def _sidecar(record: Record, stretch: Stretch) -> dict[str, Any]:
    about_times = (
        "When the sample was measured, on the clock of the events. Its row's time by StartTime and SamplingFrequency "
        f"is within {1000 * stretch.largest_error_s:.1f} ms of that. To keep it so, {sum(stretch.missing.values())} "
        "rows of n/a were put in where no sample came."
    )
    about_pupil, pupil_unit = pupil_meaning_and_unit(record)
    sidecar = {
        "PhysioType": "eyetrack",
        "SamplingFrequency": stretch.rate_hz,
        "StartTime": round(stretch.start_s, 5),
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "RecordedEye": record.get("recorded_eye", "cyclopean"),
        "SampleCoordinateSystem": "gaze-on-screen",
        "ManufacturersModelName": record["rig"]["tracker"]["model"],
        "timestamp": {"Description": about_times, "Units": "s"},
        "x_coordinate": {"Description": "Right of the screen's centre.", "Units": "deg"},
        "y_coordinate": {"Description": "Above the screen's centre.", "Units": "deg"},
        "pupil_size": {"Description": about_pupil, "Units": pupil_unit or "n/a"},
    }
    calibrations = record.get("calibrations")
    if calibrations:
        sidecar |= {
            "CalibrationCount": len(calibrations),
            "CalibrationType": "HV9",
            "AverageCalibrationError": calibrations[-1]["mean_error_deg"],
            "MaximalCalibrationError": max(calibrations[-1]["errors_deg"]),
        }
    return sidecar
