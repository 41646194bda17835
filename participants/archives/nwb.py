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

from ruleshift.participants.archives.contents import Contents, SessionData
from ruleshift.participants.archives.glossary import TASKS, action_meanings, meaning, pupil_meaning_and_unit, unit
from ruleshift.participants.archives.numbers import numbers
from ruleshift.participants.archives.subjects import MONKEYS, OLDEST
from ruleshift.participants.archives.timing import END
from ruleshift.participants.sessions.gaze import read_gaze
from ruleshift.participants.sessions.records import Record

_MONKEYS_TAXON = "http://purl.obolibrary.org/obo/NCBITaxon_314293"
_OF_THE_FILE = ["participant", "species", "session", "source", "start_s", "stop_s"]
_NO_CLOCK_ZERO = (
    "This session's record does not say when its clock read 0. session_start_time is when its log was opened, to the "
    "second, which is a few seconds later. The times in this file agree with each other, but after a resume they can "
    "be out by a few seconds more against an outside clock."
)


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
        session_start_time=datetime.fromisoformat(session.clock_zero or session.started),
        notes=None if session.clock_zero or record["source"] == "simulated" else _NO_CLOCK_ZERO,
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
    _add_trials(nwb, session.attempts)
    _add_screens(nwb, session.epochs)
    _add_actions(nwb, session.actions)
    if session.gaze:
        pieces = [piece.astype(dict.fromkeys(piece.columns[1:], "f4")) for piece in read_gaze(session.gaze)]
        if pieces:
            _add_gaze(nwb, pd.concat(pieces), record)
    return nwb


def _add_trials(nwb: Any, attempts: pd.DataFrame) -> None:
    shown = attempts[(attempts["outcome"] != "resumed") & attempts["start_s"].notna()]
    if shown.empty:
        return
    about = "Every attempt at a trial, from its cross to the end of its interval, or to where the session was stopped."
    nwb.trials = _intervals("trials", about, shown["start_s"], shown["stop_s"], shown.drop(columns=_OF_THE_FILE))


def _add_screens(nwb: Any, epochs: pd.DataFrame) -> None:
    if epochs.empty:
        return
    shown = epochs[epochs["epoch"] != END]
    table = shown.drop(columns=["onset_s", "stop_s"])
    about = "What the screen showed."
    nwb.add_time_intervals(_intervals("screens", about, numbers(shown["onset_s"]), shown["stop_s"], table))


def _add_actions(nwb: Any, actions: pd.DataFrame) -> None:
    if actions.empty:
        return
    start = numbers(actions["time_s"])
    about = ["What the experimenter and the devices did. Each has one time, so stop_time is NaN."]
    about += [f"{action}: {text}" for action, text in action_meanings(actions["action"]).items()]
    no_end = pd.Series(np.nan, start.index)
    nwb.add_time_intervals(_intervals("actions", "\n".join(about), start, no_end, actions.drop(columns="time_s")))


def _intervals(name: str, about: str, start: pd.Series, stop: pd.Series, table: pd.DataFrame) -> Any:
    about_stop = "Its end, in seconds. NaN where that was not recorded, as when the program was killed."
    columns = [
        core.VectorData(name="start_time", description="Its start, in seconds.", data=start.to_numpy()),
        core.VectorData(name="stop_time", description=about_stop, data=stop.where(stop > start).to_numpy()),
    ]
    for column, cells in table.items():
        texts, values = cells.to_numpy(object), numbers(cells).to_numpy()
        if (given := pd.notna(texts) & (texts != "")).any():
            data = texts.tolist() if np.isnan(values[given]).any() else values
            description = meaning(column) + (f" In {unit(column)}." if unit(column) else "")
            columns.append(core.VectorData(name=column, description=description, data=data))
    return epoch.TimeIntervals(name=name, description=about, columns=columns, id=np.arange(len(table)))


def _add_gaze(nwb: Any, samples: pd.DataFrame, record: Record) -> None:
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
    about_pupil, pupil_unit = pupil_meaning_and_unit(record)
    pupil = pynwb.TimeSeries(
        name="pupil_size",
        description=about_pupil,
        data=_packed(samples["pupil"].to_numpy()),
        unit="a.u." if pupil_unit == "arbitrary" else pupil_unit or "unknown",
        **(clock if regular else {"timestamps": gaze}),
    )
    module = nwb.create_processing_module("behavior", "Calibrated eye tracking.")
    module.add([behavior.EyeTracking(spatial_series=gaze), behavior.PupilTracking(time_series=pupil)])


def _packed(values: Any) -> Any:
    return pynwb.H5DataIO(values, compression="gzip", compression_opts=1, shuffle=True)
