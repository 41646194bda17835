"""An NWB file for each session."""

import json
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pynwb
from pynwb import behavior, core, epoch, file

from ruleshift.participants.archives.contents import Contents, SessionData, numbers
from ruleshift.participants.archives.glossary import TASKS, meaning, unit
from ruleshift.participants.archives.subjects import MONKEYS, OLDEST
from ruleshift.participants.gaze import read_gaze

_MONKEYS_TAXON = "http://purl.obolibrary.org/obo/NCBITaxon_314293"
_OF_THE_FILE = ["participant", "species", "session", "source", "start_s", "stop_s"]
_FRAME_S = 0.001  # NWB needs an interval to end after it starts


def write(contents: Contents, root: Path) -> None:
    for session in contents.sessions():
        (folder := root / f"sub-{session.subject.label}").mkdir(exist_ok=True)
        with pynwb.NWBHDF5IO(folder / f"{folder.name}_ses-{session.record['session']}_behavior.nwb", "w") as io:
            io.write(_file(session, contents.name))


def _file(session: SessionData, study: str) -> Any:
    record, subject = session.record, session.subject
    facts = [f"ID {record['participant']}", *(f"{name}: {value}" for name, value in subject.others.items() if value)]
    nwb = pynwb.NWBFile(
        session_description=f"A {record['source']} session of {record['settings']['protocol']}, in {study}.",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.fromisoformat(session.started),
        session_id=record["session"],
        experiment_description=TASKS[record["task"]],
        keywords=["rule learning", record["task"]],
        data_collection=json.dumps(record, ensure_ascii=False),
        subject=file.Subject(
            subject_id=subject.label,
            species=_MONKEYS_TAXON if subject.species == MONKEYS else subject.species,
            sex=subject.sex or "U",
            age="P0D/"
            if subject.years is None
            else f"P{subject.years:.4g}Y" + "/" * (subject.years == OLDEST),  # "/" is "or older"
            description="; ".join(facts),
        ),
    )
    attempts = session.attempts[session.attempts["outcome"] != "resumed"]
    about = "Every attempt at a trial, from its cross to the end of its interval."
    nwb.trials = _intervals(
        "trials", about, attempts["start_s"], attempts["stop_s"], attempts.drop(columns=_OF_THE_FILE)
    )
    if len(epochs := session.epochs):
        start = numbers(epochs["onset_s"])
        about = "What the screen showed. An epoch ends with the next; the last one's end is not known."
        nwb.add_time_intervals(_intervals("screens", about, start, start.shift(-1), epochs.drop(columns="onset_s")))
    if len(actions := session.actions):
        start, about = (
            numbers(actions["time_s"]),
            "What the experimenter and the devices did. Only the start is measured.",
        )
        nwb.add_time_intervals(_intervals("actions", about, start, start, actions.drop(columns="time_s")))
    if session.gaze and (
        pieces := [piece.astype(dict.fromkeys(piece.columns[1:], "f4")) for piece in read_gaze(session.gaze)]
    ):
        _add_gaze(nwb, pd.concat(pieces))
    return nwb


def _intervals(name: str, about: str, start: pd.Series, stop: pd.Series, table: pd.DataFrame) -> Any:
    columns = [
        core.VectorData(name="start_time", description="Its start, in seconds.", data=start.to_numpy()),
        core.VectorData(name="stop_time", description="Its end.", data=np.fmax(stop, start + _FRAME_S).to_numpy()),
    ]
    for column, cells in table.items():
        texts, values = cells.to_numpy(object), numbers(cells).to_numpy()
        if (given := pd.notna(texts) & (texts != "")).any():
            data = texts.tolist() if np.isnan(values[given]).any() else values
            description = meaning(column) + (f" In {unit(column)}." if unit(column) else "")
            columns.append(core.VectorData(name=column, description=description, data=data))
    return epoch.TimeIntervals(name=name, description=about, columns=columns, id=np.arange(len(table)))


def _add_gaze(nwb: Any, samples: pd.DataFrame) -> None:
    times = samples["time_s"].to_numpy()
    steps = np.diff(times).round(6)
    regular = len(steps) and np.ptp(steps) == 0
    clock = {"starting_time": times[0], "rate": 1 / steps[0]} if regular else {"timestamps": _packed(times)}
    gaze = behavior.SpatialSeries(
        name="gaze",
        description="Where the eye looked. NaN where it was lost.",
        data=_packed(samples[["x_deg", "y_deg"]].to_numpy()),
        reference_frame="The screen's centre, with x to the right and y up.",
        unit="degrees",
        **clock,
    )
    pupil = pynwb.TimeSeries(
        name="pupil_size",
        description="Its area or diameter, as the tracker was set.",
        data=_packed(samples["pupil"].to_numpy()),
        unit="a.u.",
        **(clock if regular else {"timestamps": gaze}),
    )
    module = nwb.create_processing_module("behavior", "Calibrated eye tracking.")
    module.add([behavior.EyeTracking(spatial_series=gaze), behavior.PupilTracking(time_series=pupil)])


def _packed(values: Any) -> Any:
    return pynwb.H5DataIO(values, compression="gzip", compression_opts=1, shuffle=True)
