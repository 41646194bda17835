"""A BIDS 1.11 dataset of the type `beh`. Its events files are the logs, so it can be analysed like the study."""

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from ruleshift.participants.archives import glossary
from ruleshift.participants.archives.bids_gaze import write_gaze
from ruleshift.participants.archives.contents import Contents, SessionData
from ruleshift.participants.archives.numbers import numbers
from ruleshift.participants.archives.timing import START_S, STOP_S
from ruleshift.participants.sessions.records import IN_BIDS, Record
from ruleshift.participants.storage.spreadsheets import write_table

Sidecar = dict[str, Any]


def write(contents: Contents, root: Path) -> None:
    """Write the dataset into this folder."""
    for session in contents.sessions():
        _write_session(session, root)
    _write_participants(contents, root)
    description = {
        "Name": contents.name,
        "BIDSVersion": "1.11.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "ruleshift", "Version": metadata.version("ruleshift")}],
    }
    _write_json(description, root / "dataset_description.json")
    _write_readme(contents, root)


def _write_participants(contents: Contents, root: Path) -> None:
    rows = []
    for name, subject in contents.subjects.items():
        rows.append(
            {
                "participant_id": f"sub-{subject.label}",
                "participant": name,
                "species": subject.species.lower(),
                "sex": subject.sex,
                "age": "" if subject.years is None else f"{subject.years:.4g}",
                **subject.others,
            }
        )
    table = pd.DataFrame(rows).replace(r"\s+", " ", regex=True)  # A note may hold tabs and line breaks.
    sidecar = _sidecar(glossary.describe_columns(table.columns, contents.schemas, glossary.PARTICIPANT_COLUMNS))
    _write_tsv(table, sidecar, root / "participants")


def _write_readme(contents: Contents, root: Path) -> None:
    paragraphs = [
        *(glossary.describe_task(schema) for schema in contents.schemas),
        "Each events file has a row for every attempt at a trial. Files marked acq-epochs list every change of the "
        "screen, and those marked acq-actions what the experimenter did. All share one clock with the gaze. "
        "Where gaze has several runs, they are stretches of one session, with a long gap in the samples between them.",
        " ".join(contents.describe_exported()),
        "To analyse this dataset, run: ruleshift analyze . --out results",
    ]
    (root / "README").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def _write_session(session: SessionData, root: Path) -> None:
    subject_label = f"sub-{session.subject.label}"
    session_label = f"ses-{session.record['session']}"
    task_label = "task-" + re.sub("[^0-9A-Za-z]", "", session.schema.name)  # BIDS allows no other characters.
    folder = root / subject_label / session_label / "beh"
    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / f"{subject_label}_{session_label}_{task_label}"
    about_task = {"TaskName": session.schema.name, "TaskDescription": glossary.describe_task(session.schema)}

    _write_events(session, about_task, stem)
    if len(session.epochs):
        _write_epochs(session, about_task, stem)
    if len(session.actions):
        _write_actions(session, about_task, stem)
    if session.gaze:
        for path, sidecar in write_gaze(session.gaze, session.record, stem).items():
            _write_json(sidecar | about_task, path)


def _write_events(session: SessionData, about_task: Sidecar, stem: Path) -> None:
    attempts = session.attempts
    onset_s = numbers(attempts["stimulus_onset_s"]).fillna(attempts[START_S])
    standard_columns = pd.DataFrame(
        {
            "onset": onset_s,
            "duration": (attempts[STOP_S] - onset_s).round(5),
            "trial_type": attempts["outcome"],
            "response_time": numbers(attempts["rt_s"]),
        }
    )
    events = standard_columns.join(attempts.drop(columns=[START_S, STOP_S]))
    about_session = {"StimulusPresentation": _presentation(session.record), IN_BIDS: session.record}
    about_columns = _sidecar(glossary.describe_columns(events.columns, [session.schema]))
    _write_tsv(events, about_task | about_session | about_columns, Path(f"{stem}_events"))


def _write_epochs(session: SessionData, about_task: Sidecar, stem: Path) -> None:
    duration_s = session.epochs[STOP_S] - numbers(session.epochs["onset_s"])
    epochs = session.epochs.drop(columns=STOP_S).assign(duration_s=duration_s.round(5))
    about_columns = _sidecar(glossary.describe_columns(epochs.columns, [session.schema], glossary.EPOCH_COLUMNS))
    _write_tsv(epochs, about_task | about_columns, Path(f"{stem}_acq-epochs_beh"))


def _write_actions(session: SessionData, about_task: Sidecar, stem: Path) -> None:
    actions = session.actions
    about_columns = _sidecar(glossary.describe_columns(actions.columns, [session.schema], glossary.ACTION_COLUMNS))
    about_columns["action"]["Levels"] = glossary.action_meanings(actions["action"])
    _write_tsv(actions, about_task | about_columns, Path(f"{stem}_acq-actions_beh"))


def _presentation(record: Record) -> Sidecar:
    screen = record["rig"]["screen"]
    versions = record["versions"]
    if record["source"] == "simulated":
        return {
            "SoftwareName": "ruleshift, with no screen",
            "SoftwareVersion": versions["ruleshift"],
            "ScreenSize": "n/a",
        }
    return {  # BIDS gives lengths in metres.
        "OperatingSystem": versions["system"],
        "SoftwareName": "PsychoPy",
        "SoftwareVersion": versions.get("psychopy", "n/a"),
        "ScreenDistance": screen["distance_cm"] / 100,
        "ScreenOrigin": ["center", "center"],
        "ScreenRefreshRate": screen["refresh_hz"],
        "ScreenResolution": record["timing"].get("framebuffer_px", "n/a"),
        "ScreenSize": [round(screen[side] / 100, 5) for side in ("width_cm", "height_cm")],
    }


def _sidecar(descriptions: dict[str, glossary.Description]) -> Sidecar:
    sidecar = {}
    for column, description in descriptions.items():
        sidecar[column] = {"Description": description.meaning}
        if description.unit:
            sidecar[column]["Units"] = description.unit
    return sidecar


def _write_tsv(table: pd.DataFrame, sidecar: Sidecar, stem: Path) -> None:
    write_table(table.replace("", None), Path(f"{stem}.tsv"), sep="\t", na_rep="n/a")
    _write_json(sidecar, Path(f"{stem}.json"))


def _write_json(content: Sidecar, path: Path) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
