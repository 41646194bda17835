"""A task that is not built in is exported by its schema alone."""

import json
import shutil

import pandas as pd
import pytest

from ruleshift.participants import Column, RuleshiftError, Schema, export, read_trials

from support.made_up_task import install, values
from support.places import STORED
from support.validators import check_with_the_inspector, check_with_the_validator

pytestmark = pytest.mark.filterwarnings("ignore")  # pynwb and its inspector warn of their own affairs.

# Several names are also used by the archives, for other things.
SCHEMA = Schema(
    name="two_doors",
    title="Two doors",
    columns=[
        Column("door", "The door that was opened.", range(1, 3), may_be_empty=True),
        Column("value", "The prize behind it.", float, unit="g"),
        Column("start_s", "When the door began to open.", float),
        Column("tags", "The marks on the doors.", str),
    ],
    answer="door",
)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The stored session by gaze, with this task's columns in place of those of card sorting."""
    install(monkeypatch, SCHEMA, broken=["broken"])
    folder = shutil.copytree(STORED / "gaze", tmp_path / "study")
    for path in list(folder.glob("data/p/*")):
        path.rename(path.with_name(path.name.replace("wcst", SCHEMA.name)))
    log = folder / f"data/p/p_{SCHEMA.name}_1.csv"
    record = json.loads(log.with_suffix(".json").read_text("utf-8"))
    log.with_suffix(".json").write_text(json.dumps(record | {"task": SCHEMA.name}), "utf-8")
    table = pd.read_csv(log, dtype=str, keep_default_na=False)
    table = table.drop(columns=table.filter(regex="^(card|chosen|choice|rule|criterion)").columns)
    table.assign(door=1, value=2.5, start_s=0.25, tags="1,2", response="tired").to_csv(log, index=False)
    return folder


@pytest.mark.slow
def test_bids_describes_the_task_and_its_columns_and_holds_the_same_trials(study, tmp_path):
    out = tmp_path / "bids"
    notes = export(study, "bids", out)
    check_with_the_validator(out)
    sidecar = json.loads((out / "sub-p/ses-1/beh/sub-p_ses-1_task-twodoors_events.json").read_text("utf-8"))
    assert (sidecar["TaskName"], sidecar["TaskDescription"]) == ("two_doors", "Two doors.")
    assert sidecar["value"] == {"Description": "The prize behind it.", "Units": "g"}
    assert sidecar["start_s"] == {"Description": "When the door began to open.", "Units": "s"}
    actions = json.loads(next(out.rglob("*actions_beh.json")).read_text("utf-8"))
    assert actions["value"]["Description"].startswith("Its amount, place")
    assert notes[-1] == "Not exported: response. --column adds one."
    ours = read_trials(study).two_doors.drop(columns="response")
    pd.testing.assert_frame_equal(values(read_trials(out).two_doors), values(ours))


@pytest.mark.slow
def test_nwb_describes_the_task_and_its_columns(study, tmp_path):
    import pynwb

    export(study, "nwb", tmp_path / "nwb")
    check_with_the_inspector(tmp_path / "nwb")
    with pynwb.NWBHDF5IO(next(tmp_path.rglob("*.nwb"))) as io:
        nwb = io.read()
        assert nwb.experiment_description == "Two doors."
        assert nwb.trials["value"].description == "The prize behind it. In g."
        assert set(nwb.trials["start_s"][:]) == {0.25}
        assert "log_tags" in nwb.trials.colnames
        assert set(nwb.trials["log_tags"][:]) == {"1,2"}


def test_an_unknown_format_is_refused_with_those_that_there_are(tmp_path):
    with pytest.raises(RuleshiftError, match="The format is 'mat'; expected bids or nwb"):
        export(STORED / "gaze", "mat", tmp_path)
