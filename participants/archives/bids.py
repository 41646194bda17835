"""A BIDS 1.11 dataset of the type `beh`. Its events files are the logs, so it can be analysed like the study."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from ruleshift.participants.archives.bids_gaze import write_gaze
from ruleshift.participants.archives.contents import Contents, SessionData
from ruleshift.participants.archives.glossary import TASKS, action_meanings, meaning, unit
from ruleshift.participants.archives.numbers import numbers
from ruleshift.participants.sessions.records import IN_BIDS
from ruleshift.participants.storage.spreadsheets import write_table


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
        "screen, and those marked acq-actions what the experimenter did. All share one clock with the gaze. "
        "Where gaze has several runs, they are stretches of one session, with a long gap in the samples between them.",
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
    if len(session.epochs):
        duration_s = (session.epochs["stop_s"] - numbers(session.epochs["onset_s"])).round(5)
        epochs = session.epochs.drop(columns="stop_s").assign(duration_s=duration_s)
        _write_tsv(epochs, Path(f"{stem}_acq-epochs_beh"), **about)
    if len(session.actions):
        _write_tsv(session.actions, Path(f"{stem}_acq-actions_beh"), **about)
    if session.gaze:
        for path, sidecar in write_gaze(session.gaze, record, stem).items():
            _write_json(sidecar | about, path)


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


def _write_tsv(table: pd.DataFrame, stem: Path, **facts: object) -> None:
    cells = table.replace(r"\s+", " ", regex=True) if stem.name == "participants" else table
    write_table(cells.replace("", None), stem.with_name(f"{stem.name}.tsv"), sep="\t", na_rep="n/a")
    columns: dict[str, dict[str, Any]] = {}
    for name in table:
        columns[name] = {"Description": meaning(name)}
        if unit(name):
            columns[name]["Units"] = unit(name)
    if stem.name.endswith("_acq-actions_beh"):
        columns["action"]["Levels"] = action_meanings(table["action"])
    _write_json(facts | columns, stem.with_name(f"{stem.name}.json"))


def _write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
