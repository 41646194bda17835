"""Exports, against the formats' own validators."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze
from ruleshift.experiments import simulate
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.archives.subjects import file_labels
from ruleshift.participants.declarations import save_scores

from support.gaze_sessions import pressing
from support.registries import edit
from support.stand_ins import BY_GAZE, LOST, Animal, StandIn, play
from support.validators import check_with_the_inspector, check_with_the_validator

SECRETS = ("Jo Bloggs", "seemed tired", "my own words")


@pytest.fixture(scope="module")
def studies(tmp_path_factory, simulated):
    """A resumed monkey session by gaze, a weather session by gaze, and simulated studies of both tasks."""
    monkey, person = tmp_path_factory.mktemp("monkey"), tmp_path_factory.mktemp("person")

    def blinking():
        animal = Animal(
            lambda name, seconds: LOST if name == "iti" and seconds < 0.1 else animal.dutiful(name, seconds)
        )
        return animal

    keys = [("stimulus", 0.1, "f4"), ("correct", 0.1, "escape")]
    play(monkey, pressing(keys), "wcst-monkey", animal=blinking(), **BY_GAZE | {"trials": 30})
    play(monkey, StandIn(), animal=blinking(), resume=monkey / "data/p/p_wcst_1.csv")

    def reply(items):
        window.typed = f"{SECRETS[2]}\r"

    window = StandIn(on_flip=reply)
    play(person, window, "wpt", animal=Animal(), **BY_GAZE | {"trials": 10, "next_task": ""})
    save_scores(person, {("p_wpt_1", "simple"): 1})
    edit(monkey, "p", species="Macaca mulatta", source="real", sex="Female", age="P7Y6M")
    edit(person, "p", species="human", source="real", sex="m", age="23,5", name=SECRETS[0], notes=SECRETS[1])
    cards, weather = simulated("wcst-human", "bayes", 6, sessions=2, trials=80), simulated("wpt", "rule", 6, trials=40)
    for study in (cards, weather):
        registry = pd.read_csv(study / "participants.csv")
        registry.assign(drug=["A", "B"] * 3).to_csv(study / "participants.csv", index=False)
    return {"monkey": monkey, "person": person, "cards": cards, "weather": weather}


@pytest.mark.parametrize("name", ["monkey", "person", "cards", "weather"])
@pytest.mark.slow
def test_a_bids_export_passes_the_validator_and_holds_the_same_trials(studies, tmp_path, name):
    export(studies[name], "bids", out := tmp_path / "bids")
    check_with_the_validator(out)
    for table in out.glob("**/*.tsv"):
        assert set(pd.read_csv(table, sep="\t")) <= set(json.loads(table.with_suffix(".json").read_text()))
    ours, theirs = read_trials(studies[name]), read_trials(out)
    for task in ("wcst", "wpt"):
        pd.testing.assert_frame_equal(
            *(getattr(read, task).drop(columns=["file", "row"], errors="ignore") for read in (ours, theirs))
        )


@pytest.mark.parametrize(("name", "group"), [("monkey", None), ("cards", "drug"), ("weather", "drug")])
@pytest.mark.slow
def test_a_bids_export_analyses_to_the_same_numbers(studies, tmp_path, monkeypatch, name, group):
    monkeypatch.setattr("ruleshift.analysis.pipeline.save", lambda figure, stem: stem.with_suffix(".png").touch())
    export(studies[name], "bids", tmp_path / "bids", columns=[group] if group else [])
    for source, out in ((studies[name], "a"), (tmp_path / "bids", "b")):
        analyze(source, tmp_path / out, group=group)
    first, second = ({path.name: path.read_text() for path in tmp_path.glob(f"{out}/tables/*")} for out in "ab")
    assert first == second
    assert len(first) > 8


@pytest.mark.slow
def test_bids_gaze_is_the_sessions_on_the_clock_of_the_events(studies, tmp_path):
    export(studies["monkey"], "bids", tmp_path)
    (physio,) = tmp_path.glob("**/*_physio.tsv.gz")
    assert b"\tn/a\tn/a\tn/a\n" in gzip.decompress(physio.read_bytes())
    gaze = pd.read_csv(physio, sep="\t", names=["time_s", "x_deg", "y_deg", "pupil"], dtype=float)
    recorded = pd.read_csv(studies["monkey"] / "data/p/p_wcst_1_gaze.tsv", sep="\t", dtype=float)
    was_recorded = gaze["time_s"].isin(recorded["time_s"])
    pd.testing.assert_frame_equal(gaze[was_recorded].reset_index(drop=True), recorded)
    assert gaze.loc[~was_recorded, "x_deg"].isna().all()
    events = pd.read_csv(next(tmp_path.glob("**/*_events.tsv")), sep="\t").dropna(subset="trial")
    assert (
        np.interp(events["onset"] + events["response_time"] + 0.01, gaze["time_s"], gaze["y_deg"]).tolist() == [9] * 30
    )
    screen = json.loads(next(tmp_path.glob("**/*_events.json")).read_text())["StimulusPresentation"]
    assert (screen["ScreenSize"], screen["ScreenDistance"]) == ([0.531, 0.299], 0.6)
    assert (tmp_path / "participants.tsv").read_text().splitlines()[1] == "sub-p\tp\tmacaca mulatta\tF\t7.5"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["monkey", "person", "cards", "weather"])
@pytest.mark.slow
def test_an_nwb_export_passes_the_inspector_and_holds_the_trials(studies, tmp_path, name):
    import pynwb

    export(studies[name], "nwb", tmp_path)
    check_with_the_inspector(tmp_path)
    with pynwb.NWBHDF5IO(min(tmp_path.glob("*/*.nwb"))) as io:
        nwb, log = io.read(), pd.read_csv(min(studies[name].glob("data/*/*.csv"))).query("outcome != 'resumed'")
        for column in ("trial", "correct", "rt_s", "outcome"):
            assert nwb.trials[column][:].tolist() == pytest.approx(log[column].tolist(), nan_ok=True)
        if name == "monkey":
            gaze = nwb.processing["behavior"]["EyeTracking"]["gaze"]
            assert np.interp(log["hold_end_s"], gaze.timestamps[:], gaze.data[:, 1]).tolist() == [9] * 30
            assert (nwb.subject.species, nwb.subject.sex, nwb.subject.age) == ("Macaca mulatta", "F", "P7.5Y")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["bids", "nwb"])
@pytest.mark.parametrize(("options", "told"), [({}, []), ({"columns": ["Name"]}, [0]), ({"free_text": True}, [1, 2])])
def test_free_text_is_left_out_unless_asked_for(studies, tmp_path, kind, options, told):
    export(studies["person"], kind, tmp_path, **options)
    everything = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).lower()
    assert [index for index, secret in enumerate(SECRETS) if secret.lower().encode() in everything] == told
    assert str(studies["person"]).encode() not in everything


def test_labels_are_plain_and_distinct():
    assert file_labels(["p-1", "p1", "P_1", "猿", "Zoë"]) == {
        "p-1": "p1x1",
        "p1": "p1",
        "P_1": "P1x2",
        "猿": "x1",
        "Zoë": "Zoe",
    }


def test_an_export_overwrites_nothing_and_a_refused_one_leaves_nothing(simulated, tmp_path):
    study = simulated("wcst-monkey", "wsls", trials=3)
    simulate(study, "random")
    with pytest.raises(RuleshiftError, match="is not empty"):
        export(study, "bids", study)
    edit(study, "wsls-001", age="young")
    with pytest.raises(RuleshiftError, match="row 2, age is 'young'"):
        export(study, "bids", tmp_path)
    assert not list(tmp_path.iterdir())
    edit(study, "wsls-001", excluded="yes")
    assert "wsls-001 is left out (excluded)." in export(study, "BIDS", tmp_path)
    assert [path.name for path in tmp_path.glob("sub-*")] == ["sub-random001"]


def test_a_log_that_a_spreadsheet_has_had_exports_as_the_clean_one_without_its_comments(simulated, tmp_path):
    export(study := simulated("wcst-human", "wsls", trials=20), "bids", tmp_path / "clean")
    table = pd.read_csv(log := next(study.glob("data/*/*.csv")), dtype=str).sort_values("rule").assign(comment="tired")
    log.write_text(table.to_csv(sep=";", index=False).replace(".", ",") + ";" * table.shape[1] + "\n")
    assert "Not exported: comment" in export(study, "bids", tmp_path / "saved")[-1]
    clean, saved = (next(tmp_path.glob(f"{name}/**/*_events.tsv")).read_text() for name in ("clean", "saved"))
    assert clean == saved
