"""Tables in the shapes that PsychoPy Builder, jsPsych and MonkeyLogic give, made from our own simulated logs."""

import json

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze
from ruleshift.analysis.rivals import BayesianObserver, playing
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants import RuleshiftError, import_tables, read_trials, suggest_map

from support.builder_tables import CARDS, DIMENSIONS, builder
from support.command import ruleshift

WCST = ["trial", "rule", "choice", "correct", "rt_s", *CARDS, *(f"chosen_{name}" for name in DIMENSIONS)]


@pytest.fixture(scope="module")
def cards(simulated):
    return read_trials(simulated("wcst-human", "bayes", trials=120)).wcst


def answered(text):
    """A suggested map, with the two answers that no table gives."""
    return text.replace('species = "?"', 'species = "human"').replace('["?", "?", "?"]', json.dumps(DIMENSIONS))


def imported(path, edit=lambda text: text):
    (path.parent / "map.toml").write_text(edit(answered(suggest_map(path))), "utf-8")
    import_tables(path, path.parent / "map.toml", path.parent / "out.csv")
    return read_trials(path.parent / "out.csv")


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.sort_values("ruleFeature"),
        lambda table: table.assign(**{"trials.thisN": table["trials.thisN"] % 40}),
    ],
    ids=["plain", "sorted", "nested-loops"],
)
def test_a_builder_table_is_imported_by_its_suggested_map(cards, tmp_path, change):
    change(builder(cards)).to_csv(tmp_path / "0506_cards.csv", index=False, encoding="utf-8-sig")
    found = imported(tmp_path / "0506_cards.csv").wcst
    pd.testing.assert_frame_equal(found[WCST], cards[WCST])
    assert set(found["participant"]) == {"0506"}


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_jspsych_export_has_its_keys_worked_out_from_correct(simulated, tmp_path, kind):
    trials = read_trials(simulated("wpt", "rule", trials=30, schedules=["uniform"], tasks=["simple"])).wpt
    trials.loc[4, ["response", "correct", "rt_s"]] = None, 0, np.nan
    rows = []
    for row in trials.itertuples():
        rows.append({"trial_type": "html-keyboard-response", "stimulus": '<p class="x">+,\n</p>', "rt": None})
        answer = {
            "response": {"sun": "f", "rain": "j"}.get(row.response),
            "rt": 1000 * row.rt_s,
            "correct": bool(row.correct),
        }
        rows.append(
            rows[-1]
            | answer
            | {"sides_left": row.left_sides, "sides_right": row.right_sides, "weather": row.weather.title()}
        )
    table = pd.DataFrame(rows).assign(subject_id="s1").rename_axis("trial_index").reset_index()
    path = tmp_path / f"data.{kind}"
    table.to_csv(path, index=False, na_rep="null") if kind == "csv" else table.to_json(path, orient="records")
    with pytest.raises(RuleshiftError, match=r'still has a "\?" for task under .constants.\. Replace'):
        imported(path)
    found = imported(path, lambda text: text.replace('task = "?"', 'task = "simple"'))
    columns = ["task", "trial", "left_sides", "right_sides", "weather", "response", "correct", "rt_s"]
    pd.testing.assert_frame_equal(found.wpt[columns], trials[columns])


def test_a_monkeylogic_export_loses_its_aborted_trials(cards, tmp_path):
    table = cards[CARDS].set_axis([f"{name[6:].title()}{name[4]}" for name in CARDS], axis=1)
    table = table.assign(
        TrialError=np.where(cards["correct"], 0, 6),
        ReactionTime=1000 * cards["rt_s"],
        Rule=cards["rule"],
        ChosenTarget=cards["choice"],
    )
    aborted = table[::7].assign(TrialError=3, ReactionTime=np.nan, ChosenTarget=np.nan)
    table = pd.concat([aborted, table]).sort_index(kind="stable").assign(SubjectName="Ada")
    table.assign(Trial=range(1, len(table) + 1)).to_excel(tmp_path / "260105_Ada.xlsx", index=False, startrow=2)
    with pytest.raises(RuleshiftError, match=r'"\?" for trialerror under .keep.'):
        imported(tmp_path / "260105_Ada.xlsx")
    found = imported(
        tmp_path / "260105_Ada.xlsx", lambda text: text.replace(', "?"]', "]").replace('"human"', '"monkey"')
    ).wcst
    pd.testing.assert_frame_equal(found[WCST], cards[WCST])
    assert found.iloc[0][["participant", "species", "session"]].tolist() == ["Ada", "monkey", "260105_ada"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("up = 1", "up = 2", r"t.csv, row \d+: correct is .* The map takes rule from .* correct from key_resp.corr"),
        ('rule = "rulefeature"', 'rule = "target"', "t.csv has no column target. Its columns are ready.keys"),
        (
            '"color", "shape", "pattern"',
            '"color", "shape"',
            "row 7: card1 is .* a part for each of the map's dimensions",
        ),
        ("[keep]", "[keep]\nimage1 = '*'\n'key_resp.corr' = 1", "t.csv, row .* jump from"),
        ('rt_s = "key_resp.rt"', 'rt_ms = "image1.started"', "rt_ms is '3.201'; expected milliseconds"),
        ("[values.choice]", "[values.answer]", "has .values.answer., but no answer"),
        ('participant = "participant"', 'participant = ""', "map.toml lacks participant"),
        ("[keep]", "[keep]\ntrials.thisN = [0]", "A name with a dot needs quotes"),
    ],
)
def test_a_wrong_map_is_refused_with_the_source_row_and_writes_nothing(cards, tmp_path, before, after, message):
    builder(cards).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(RuleshiftError, match=message):
        imported(tmp_path / "t.csv", lambda text: text.replace(before, after))
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.slow
def test_the_command_suggests_a_map_then_converts_a_folder_and_overwrites_no_source(cards, tmp_path):
    (tmp_path / "raw").mkdir()
    for name, trials in (("=a", cards), ("b", cards[:60])):
        table = builder(trials.assign(rt_s=trials["rt_s"] + len(name))).assign(participant=name)
        table.to_csv(tmp_path / "raw" / f"{name}.csv", index=False)
    assert "Nothing is imported yet" in ruleshift("import", "raw", cwd=tmp_path).stdout
    assert 'still has a "?" for dimensions; species' in ruleshift("import", "raw", cwd=tmp_path).stderr
    (tmp_path / "map.toml").write_text(answered((tmp_path / "map.toml").read_text("utf-8")), "utf-8")
    assert "Participants: 2. Trials: 180." in ruleshift("import", "raw", cwd=tmp_path).stdout
    assert set(pd.read_csv(tmp_path / "trials.csv")["participant"]) == {"'=a", "b"}
    source = (tmp_path / "raw/b.csv").read_bytes()
    assert ruleshift("import", "raw", "--out", "raw/b.csv", cwd=tmp_path).returncode == 1
    assert (tmp_path / "raw/b.csv").read_bytes() == source


@pytest.mark.slow
def test_a_binary_file_is_refused_and_leaves_no_map(tmp_path):
    (tmp_path / "results.mat").write_bytes(b"MATLAB 5.0 MAT-file" + bytes(range(256)) * 4)
    assert "results.mat is not a table. Export it as CSV" in ruleshift("import", "results.mat", cwd=tmp_path).stderr
    assert not (tmp_path / "map.toml").exists()


@pytest.mark.parametrize(("dimensions", "features", "shown"), [(2, 3, 3), (4, 5, 5), (3, 4, 3)])
@pytest.mark.slow
def test_other_numbers_of_dimensions_features_and_cards_are_analysed(
    tmp_path, monkeypatch, dimensions, features, shown
):
    monkeypatch.setattr("ruleshift.analysis.pipeline.save", lambda figure, stem: stem.with_suffix(".png").touch())
    deck = {name: [f"{name}{n}" for n in range(features)] for name in "wxyz"[:dimensions]}
    design = playing.Design("human", deck, Criterion(5, 8, 10), [300] * 2, 0.3)
    table = playing.play(
        {"p": playing.Player(BayesianObserver, np.array([0.2, 0.1]))}, design, np.random.default_rng(0)
    )
    if shown < features:  # the last card goes, and takes the place of the first where it was chosen
        was_last = table["chosen_w"] == table[f"card{features}_w"]
        for name in deck:
            table[f"card1_{name}"] = table[f"card1_{name}"].mask(was_last, table.pop(f"card{features}_{name}"))
    table.to_csv(tmp_path / "t.csv", index=False)
    (person,) = analyze(tmp_path / "t.csv", tmp_path).wcst.participants.itertuples()
    assert person.blocks == table.groupby("session")["block"].max().sum() - 2 - person.blocks_unfinished
    chosen = pd.read_csv(tmp_path / "tables/wcst_chosen_card.csv").iloc[0]
    assert chosen["p_chosen"] - 0.15 > chosen["chance"] == pytest.approx(1 / shown)
    compared = pd.read_csv(tmp_path / "tables/wcst_model_comparison.csv").sort_values("test_loglik")
    assert compared["model"].tolist()[-1:] == ["bayes"] * (shown == features)
