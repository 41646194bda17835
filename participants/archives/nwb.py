"""An NWB file for each session."""

import json
import uuid
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pynwb
from pynwb import behavior, core, epoch, file

from ruleshift.participants.archives import glossary
from ruleshift.participants.archives.contents import Contents, SessionData
from ruleshift.participants.archives.numbers import holds_text, numbers
from ruleshift.participants.archives.subjects import MONKEYS, OLDEST
from ruleshift.participants.archives.timing import START_S, STOP_S
from ruleshift.participants.sessions.epochs import END_EPOCH
from ruleshift.participants.sessions.gaze import read_gaze
from ruleshift.participants.sessions.records import Record

_MONKEYS_TAXON = "http://purl.obolibrary.org/obo/NCBITaxon_314293"
_SAID_ONCE_A_FILE = ["participant", "species", "session", "source"]
# An NWB table uses these names itself. A log's column of such a name gets "log_" before it.
_RESERVED_NAMES = {"id", "start_time", "stop_time", "tags", "timeseries", "colnames", "description"}
_NO_CLOCK_ZERO = (
    "This session's record does not say when its clock read 0. session_start_time is when its log was opened, to the "
    "second, which is a few seconds later. The times in this file agree with each other, but after a resume they can "
    "be out by a few seconds more against an outside clock."
)


def write(contents: Contents, root: Path) -> None:
    """Write the files into a folder for each participant."""
    for session in contents.sessions():
        folder = root / f"sub-{session.subject.label}"
        folder.mkdir(exist_ok=True)
        with pynwb.NWBHDF5IO(folder / f"{folder.name}_ses-{session.record['session']}_behavior.nwb", "w") as io:
            io.write(_file(session, contents.name))


def _file(session: SessionData, study: str) -> Any:
    record = session.record
    start_is_exact = session.clock_zero or record["source"] == "simulated"
    nwb = pynwb.NWBFile(
        session_description=f"A {record['source']} session of {record['settings']['protocol']}, in {study}.",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.fromisoformat(session.clock_zero or session.started),
        notes=None if start_is_exact else _NO_CLOCK_ZERO,
        session_id=record["session"],
        experiment_description=glossary.describe_task(session.schema),
        keywords=["rule learning", record["task"]],
        data_collection=json.dumps(record, ensure_ascii=False),
        subject=_subject(session),
    )
    _add_trials(nwb, session)
    if not session.epochs.empty:
        _add_screens(nwb, session)
    if not session.actions.empty:
        _add_actions(nwb, session)
    if session.gaze:
        _add_gaze(nwb, session.gaze, record)
    return nwb


def _subject(session: SessionData) -> Any:
    subject = session.subject
    facts = [f"ID {session.record['participant']}"]
    facts += [f"{name}: {value}" for name, value in subject.others.items() if value]
    return file.Subject(
        subject_id=subject.label,
        species=_MONKEYS_TAXON if subject.species == MONKEYS else subject.species,
        sex=subject.sex or "U",
        age=_age(subject.years),
        description="; ".join(facts),
    )


def _age(years: float | None) -> str:
    """The age as an ISO 8601 duration. A slash after it means "or older"."""
    if years is None:
        return "P0D/"
    if years == OLDEST:
        return f"P{OLDEST}Y/"
    return f"P{years:.4g}Y"


def _add_trials(nwb: Any, session: SessionData) -> None:
    attempts = session.attempts
    shown = attempts[(attempts["outcome"] != "resumed") & attempts[START_S].notna()]
    if shown.empty:
        return
    table = shown.drop(columns=[*_SAID_ONCE_A_FILE, START_S, STOP_S])
    text_columns = [name for name in table if holds_text(session.schema, name)]
    columns = _data_columns(table, glossary.describe_columns(table.columns, [session.schema]), text_columns)
    about = "Every attempt at a trial, from its cross to the end of its interval, or to where the session was stopped."
    nwb.trials = _intervals("trials", about, shown[START_S], shown[STOP_S], columns)


def _add_screens(nwb: Any, session: SessionData) -> None:
    shown = session.epochs[session.epochs["epoch"] != END_EPOCH]
    table = shown.drop(columns=["onset_s", STOP_S])
    columns = _data_columns(table, glossary.describe_columns(table.columns, [session.schema], glossary.EPOCH_COLUMNS))
    about = "What the screen showed."
    nwb.add_time_intervals(_intervals("screens", about, numbers(shown["onset_s"]), shown[STOP_S], columns))


def _add_actions(nwb: Any, session: SessionData) -> None:
    table = session.actions.drop(columns="time_s")
    columns = _data_columns(table, glossary.describe_columns(table.columns, [session.schema], glossary.ACTION_COLUMNS))
    about = ["What the experimenter and the devices did. Each has one time, so stop_time is NaN."]
    about += [f"{action}: {text}" for action, text in glossary.action_meanings(table["action"]).items()]
    start_s = numbers(session.actions["time_s"])
    no_end = pd.Series(np.nan, start_s.index)
    nwb.add_time_intervals(_intervals("actions", "\n".join(about), start_s, no_end, columns))


def _intervals(name: str, about: str, start_s: pd.Series, stop_s: pd.Series, columns: list[Any]) -> Any:
    about_stop = "Its end, in seconds. NaN where that was not recorded, as when the program was killed."
    times = [
        core.VectorData(name="start_time", description="Its start, in seconds.", data=start_s.to_numpy()),
        core.VectorData(name="stop_time", description=about_stop, data=stop_s.where(stop_s > start_s).to_numpy()),
    ]
    return epoch.TimeIntervals(name=name, description=about, columns=times + columns, id=np.arange(len(start_s)))


def _data_columns(
    table: pd.DataFrame, descriptions: dict[str, glossary.Description], text_columns: Collection[str] = ()
) -> list[Any]:
    """The columns that hold anything: as text if they are `text_columns` or have any word, and else as numbers."""
    columns = []
    for name, (meaning, unit) in descriptions.items():
        texts = table[name].to_numpy(object)
        is_filled = pd.notna(texts) & (texts != "")
        if not is_filled.any():
            continue
        values = numbers(table[name]).to_numpy()
        is_text = name in text_columns or np.isnan(values[is_filled]).any()
        columns.append(
            core.VectorData(
                name=f"log_{name}" if name in _RESERVED_NAMES else name,
                description=f"{meaning} In {unit}." if unit else meaning,
                data=texts.tolist() if is_text else values,
            )
        )
    return columns


def _add_gaze(nwb: Any, path: Path, record: Record) -> None:
    single_precision = {"x_deg": "float32", "y_deg": "float32", "pupil": "float32"}
    pieces = [piece.astype(single_precision) for piece in read_gaze(path)]
    if not pieces:
        return
    samples = pd.concat(pieces)
    times_s = samples["time_s"].to_numpy()
    steps_s = np.diff(times_s).round(6)
    is_regular = len(steps_s) > 0 and np.ptp(steps_s) == 0
    clock = {"starting_time": times_s[0], "rate": 1 / steps_s[0]} if is_regular else {"timestamps": _packed(times_s)}
    gaze = behavior.SpatialSeries(
        name="gaze",
        description="Where the eye looked. NaN where it was lost.",
        data=_packed(samples[["x_deg", "y_deg"]].to_numpy()),
        reference_frame="The screen's centre, with x to the right and y up.",
        unit="degrees",
        **clock,
    )
    about_pupil, pupil_unit = glossary.pupil_meaning_and_unit(record)
    pupil_clock = clock if is_regular else {"timestamps": gaze}  # This links to the gaze's times, with no copy.
    pupil = pynwb.TimeSeries(
        name="pupil_size",
        description=about_pupil,
        data=_packed(samples["pupil"].to_numpy()),
        unit="a.u." if pupil_unit == "arbitrary" else pupil_unit or "unknown",
        **pupil_clock,
    )
    module = nwb.create_processing_module("behavior", "Calibrated eye tracking.")
    module.add([behavior.EyeTracking(spatial_series=gaze), behavior.PupilTracking(time_series=pupil)])


def _packed(values: Any) -> Any:
    return pynwb.H5DataIO(values, compression="gzip", compression_opts=1, shuffle=True)
