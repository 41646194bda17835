"""A BIDS 1.11 dataset of the type `beh`. Its events files are the logs, so it can be analysed like the study."""

import gzip
import json
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.participants.archives.contents import Contents, SessionData, numbers
from ruleshift.participants.archives.glossary import TASKS, meaning, unit
from ruleshift.participants.gaze import gaze_lines, read_gaze
from ruleshift.participants.records import IN_BIDS
from ruleshift.participants.sheet import write_table


def write(contents: Contents, root: Path) -> None:
    tasks = set()
    for session in contents.sessions():
        tasks.add(session.record["task"])
        subject, label = f"sub-{session.subject.label}", f"ses-{session.record['session']}"
        (folder := root / subject / label / "beh").mkdir(parents=True, exist_ok=True)
        _write_session(session, folder / f"{subject}_{label}_task-{session.record['task']}")
    people = [
        {"participant_id": f"sub-{own.label}", "participant": name, "species": own.species.lower(), "sex": own.sex}
        | {"age": "" if own.years is None else f"{own.years:.4g}", **own.others}
        for name, own in contents.subjects.items()
    ]
    _write_tsv(pd.DataFrame(people), root / "participants")
    made_by = [{"Name": "ruleshift", "Version": metadata.version("ruleshift")}]
    description = {"Name": contents.name, "BIDSVersion": "1.11.0", "DatasetType": "raw", "GeneratedBy": made_by}
    _write_json(description, root / "dataset_description.json")
    readme = [
        *(TASKS[task] for task in sorted(tasks)),
        "Each events file has a row for every attempt at a trial. Files marked acq-epochs list every change of the "
        "screen, and those marked acq-actions what the experimenter did. All share one clock with the gaze.",
        " ".join(contents.describe_columns()[:3]),
        "To analyse this dataset, run: ruleshift analyze . --out results",
    ]
    (root / "README").write_text("\n\n".join(readme) + "\n", encoding="utf-8")


def _write_session(session: SessionData, stem: Path) -> None:
    record, attempts = session.record, session.attempts
    onset = numbers(attempts["stimulus_onset_s"]).fillna(attempts["start_s"])
    first = {"onset": onset, "duration": (attempts["stop_s"] - onset).round(5), "trial_type": attempts["outcome"]}
    events = pd.DataFrame(first | {"response_time": numbers(attempts["rt_s"])}).join(
        attempts.drop(columns=["start_s", "stop_s"])
    )
    about = {"TaskName": record["task"], "TaskDescription": TASKS[record["task"]]}
    _write_tsv(events, Path(f"{stem}_events"), **about, StimulusPresentation=_presentation(record), **{IN_BIDS: record})
    for name, table in (("epochs", session.epochs), ("actions", session.actions)):
        if len(table):
            _write_tsv(table, Path(f"{stem}_acq-{name}_beh"), **about)
    if session.gaze and len(start := next(read_gaze(session.gaze), pd.DataFrame())) > 1:
        packed = Path(f"{stem}_recording-eye1_physio.tsv.gz")
        with packed.open("wb") as raw, gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file:
            for lines in gaze_lines(session.gaze):
                file.write(lines.replace(b"\t\t\t", b"\tn/a\tn/a\t").replace(b"\t\n", b"\tn/a\n"))
        _write_json(_eye_tracking(record, start["time_s"]) | about, Path(f"{stem}_recording-eye1_physio.json"))


def _presentation(record: dict[str, Any]) -> dict[str, Any]:
    screen, versions = record["rig"]["screen"], record["versions"]
    if record["source"] == "simulated":
        return {
            "SoftwareName": "ruleshift, with no screen",
            "SoftwareVersion": versions["ruleshift"],
            "ScreenSize": "n/a",
        }
    return {
        "OperatingSystem": versions["system"],
        "SoftwareName": "PsychoPy",
        "SoftwareVersion": versions.get("psychopy", "n/a"),
        "ScreenDistance": screen["distance_cm"] / 100,
        "ScreenOrigin": ["center", "center"],
        "ScreenRefreshRate": screen["refresh_hz"],
        "ScreenResolution": record["timing"].get("framebuffer_px", "n/a"),
        "ScreenSize": [round(screen[side] / 100, 5) for side in ("width_cm", "height_cm")],
    }


def _eye_tracking(record: dict[str, Any], times: pd.Series) -> dict[str, Any]:
    sidecar = {
        "PhysioType": "eyetrack",
        "SamplingFrequency": round(float(1 / np.median(np.diff(times))), 1),
        "StartTime": times[0],
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "RecordedEye": record.get("recorded_eye", "cyclopean"),
        "SampleCoordinateSystem": "gaze-on-screen",
        "ManufacturersModelName": record["rig"]["tracker"]["model"],
        "timestamp": {"Description": "On the clock of the events. Samples pause during breaks.", "Units": "s"},
        "x_coordinate": {"Description": "Right of the screen's centre.", "Units": "deg"},
        "y_coordinate": {"Description": "Above the screen's centre.", "Units": "deg"},
        "pupil_size": {"Description": "Its area or diameter, as the tracker was set.", "Units": "arbitrary"},
    }
    for last in record.get("calibrations", [])[-1:]:
        sidecar |= {"CalibrationCount": len(record["calibrations"]), "CalibrationType": "HV9"}
        sidecar |= {
            "AverageCalibrationError": last["mean_error_deg"],
            "MaximalCalibrationError": max(last["errors_deg"]),
        }
    return sidecar


def _write_tsv(table: pd.DataFrame, stem: Path, **facts: object) -> None:
    cells = table.replace(r"\s+", " ", regex=True) if stem.name == "participants" else table
    write_table(cells.replace("", None), stem.with_name(f"{stem.name}.tsv"), sep="\t", na_rep="n/a")
    columns = {name: {"Description": meaning(name), **({"Units": unit(name)} if unit(name) else {})} for name in table}
    _write_json(facts | columns, stem.with_name(f"{stem.name}.json"))


def _write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
