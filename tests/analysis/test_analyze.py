import json
import os
import re
import shutil
import subprocess
from functools import partial

import pandas as pd
import pytest

from ruleshift.analysis import analyze, analyze_wcst, analyze_wpt, cross_validate
from ruleshift.analysis.iohmm import load_models
from ruleshift.participants import RuleshiftError

pytestmark = pytest.mark.slow


def table(out, name):
    return pd.read_csv(out / "tables" / f"{name}.csv", dtype={"participant": str})


def as_bare_table(study, path, **columns):
    logs = pd.concat(map(pd.read_csv, study.glob("data/*/*.csv")))
    logs.drop(columns=["source", "attempt"]).assign(**columns).to_csv(path, index=False)
    return path


def test_all_the_real_data_is_fitted_from_scratch_and_reported(data, tmp_path):
    report = analyze([data / "wcst/humans.csv", data / "wcst/monkey.csv", data / "wpt/humans.csv"], tmp_path).report
    people, runs, models = (table(tmp_path, name) for name in ("wcst_participants", "wpt_runs", "wpt_models"))
    assert people["states_named"].tolist() == people["converged"].tolist() == [1] * 6
    assert list(table(tmp_path, "wcst_states")) == list(pd.read_csv(data / "wcst/reference/states.csv"))
    assert list(json.loads((tmp_path / "models.json").read_text())["models"]) == people["participant"].tolist()
    assert (len(runs), runs["missed"].sum()) == (60, 172)
    assert models[models["model"].isin(["configural", "rule", "mixed"])].notna().all(axis=None)
    page = report.read_text("utf-8")
    assert "No test is made of a group with fewer than 3 participants: monkey" in page
    assert table(tmp_path, "wcst_group_comparisons").empty
    assert set(table(tmp_path, "wcst_perseveration")["group"]) == {"human", "monkey"}
    assert "5.98 ± 0.58 (SEM) trials to criterion, over 597 blocks" in page
    assert page.count("data:image/png") == len(list(tmp_path.glob("figures/*.pdf"))) == 25
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_stored_models_give_the_same_tables_as_the_fit_that_made_them(simulated, tmp_path):
    study = simulated("wcst-human", "wsls", 2)
    analyze(study, tmp_path / "a")
    again = analyze(study, tmp_path / "b", models=tmp_path / "a" / "models.json")
    assert "none was fitted" in again.report.read_text("utf-8")
    for name in ("wcst_participants", "wcst_blocks", "wcst_states"):
        pd.testing.assert_frame_equal(table(tmp_path / "a", name), table(tmp_path / "b", name))
    with pytest.raises(RuleshiftError, match="no model for random-001; it has wsls-001, wsls-002"):
        analyze(simulated("wcst-human", "random"), tmp_path / "c", models=tmp_path / "a" / "models.json")


@pytest.mark.parametrize("trials", [1, 2])
def test_the_shortest_sessions_still_give_a_report(simulated, tmp_path, trials):
    studies = [simulated("wcst-human", "wsls", trials=trials), simulated("wpt", "rule", trials=trials)]
    page = analyze(studies, tmp_path).report.read_text("utf-8")
    assert "No block could be scored" in page
    assert not re.search(r"\bnan\b", re.sub(r"base64,[^\"]*", "", page))


def test_a_random_players_states_get_no_names_and_no_categories(simulated, tmp_path):
    analysis = analyze(simulated("wcst-human", "random", 2, trials=400, in_a_row=2), tmp_path)
    assert any("does not support the four state names" in note for note in analysis.notes)
    blocks = table(tmp_path, "wcst_blocks")
    assert len(blocks) > 10
    assert blocks["perseveration"].isna().all()
    assert table(tmp_path, "wcst_states")["red"].isna().all()


def test_different_criteria_and_sources_make_different_groups(simulated, tmp_path):
    usual, easy = simulated("wcst-human", "wsls"), simulated("wcst-human", "wsls", in_a_row=3)
    real = as_bare_table(usual, tmp_path / "real.csv", participant="p1")
    groups = analyze_wcst([usual, easy, real]).participants["group"]
    assert set(groups) == {
        "human, 5 or 8 of 10",
        "human, 5 or 8 of 10 (simulated wsls)",
        "human, 3 or 8 of 10 (simulated wsls)",
    }


def test_a_hostile_id_stays_text_in_the_page_the_figures_and_the_tables(simulated, tmp_path):
    name = "=<script>$\\bad{$</script>"
    analysis = analyze(as_bare_table(simulated("wcst-human", "wsls"), tmp_path / "t.csv", participant=name), tmp_path)
    assert "<script>" not in analysis.report.read_text("utf-8")
    assert set(table(tmp_path, "wcst_states")["participant"]) == {"'" + name}


def test_weather_maps_make_different_groups(simulated, tmp_path):
    studies = [simulated("wpt", "rule", trials=5, weather=name) for name in ("strict", "banded")]
    assert set(analyze_wpt(studies).runs["group"]) == {"human, strict (simulated)", "human, banded (simulated)"}


def test_the_papers_procedure_is_an_option_and_the_report_says_so(simulated, tmp_path):
    page = analyze(simulated("wcst-human", "wsls"), tmp_path, restarts=3, seed=7).report.read_text("utf-8")
    assert "best of 3 random starts (seed 7)" in page


@pytest.mark.parametrize(("states", "lag"), [(1, 1), (3, 1), (4, 2), (5, 1)])
def test_a_model_of_any_size_is_fitted_and_described_truly(simulated, tmp_path, states, lag):
    analysis = analyze(simulated("wcst-human", "wsls", 2, trials=200), tmp_path, states=states, lag=lag)
    assert {(model.states, model.lag) for model in load_models(tmp_path / "models.json").values()} == {(states, lag)}
    assert (analysis.wcst.comparison.states, analysis.wcst.comparison.lag) == (states, lag)
    page = re.sub(r"base64,[^\"]*", "", analysis.report.read_text("utf-8"))
    assert re.search(f"with {states} states? and lag {lag}, following", page)
    assert not re.search(r"\bnan\b", page)
    assert ("persist, preferred, random and avoid" in page) == (states == 4)

    on_names = [text for text in analysis.findings + analysis.notes if re.search("named|state names", text)]
    if states in (1, 5):
        assert len(on_names) == 1
        assert on_names[0].endswith("so states are not analysed for anyone.")
        assert "p_chosen.persist" not in set(analysis.measures["measure"])
    else:
        assert on_names[0].startswith("The model's states could be named for")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "models.json", "states": 3}, "--states cannot go with --models"),
        ({"models": "models.json", "lag": 1}, "--lag cannot go with --models"),
        ({"fit": False, "grid": True}, "--no-fit uses no model, so it cannot go with the option grid"),
        ({"states": 0}, "states is 0; expected 1 to"),
        ({"lag": 9}, "lag is 9; expected 1 to"),
    ],
)
def test_options_that_cannot_be_met_are_refused(simulated, tmp_path, options, message):
    with pytest.raises(RuleshiftError, match=message):
        analyze(simulated("wcst-human", "wsls", trials=5), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_an_earlier_analysis_leaves_no_stale_tables_and_the_users_files_stay(simulated, tmp_path):
    analyze(simulated("wcst-human", "wsls", trials=5), tmp_path)
    (tmp_path / "tables" / "wcst_mine.csv").touch()
    analyze(simulated("wpt", "rule", trials=5), tmp_path)
    assert [path.name for path in tmp_path.glob("*/wcst*")] == ["wcst_mine.csv"]
    assert not (tmp_path / "models.json").exists()


def test_the_grid_joins_the_report_on_request(simulated, tmp_path, monkeypatch):
    small = partial(cross_validate, states="1-3", lags=1, folds=2, restarts=1)
    monkeypatch.setattr("ruleshift.analysis.wcst.report.sections.cross_validate", small)
    page = analyze(simulated("wcst-human", "wsls"), tmp_path, grid=True).report.read_text("utf-8")
    assert "2-fold cross-validation" in page
    assert set(table(tmp_path, "wcst_wsls_cross_validation")["participant"]) == {"WSLS agent"}
    assert table(tmp_path, "wcst_cross_validation")["object_test_loglik"].notna().all()


@pytest.fixture(scope="module")
def report(simulated, tmp_path_factory):
    studies = [simulated("wcst-human", "wsls", 3, iti_s=0.75), simulated("wpt", "rule", 12, trials=60)]
    return analyze(studies, tmp_path_factory.mktemp("report"), seed=11).report


def test_the_methods_give_the_settings_that_were_used(report):
    page = report.read_text("utf-8")
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Findings",
        "Data quality and exclusions",
        "Card sorting",
        "Rival models",
        "Weather prediction",
        "Methods",
        "References",
    ]
    for phrase in (
        "the interval 0.75 s",
        "had 60 trials each",
        "resamples (seed 11)",
        "Table 1.",
        "Table 2.",
        "Table 3.",
        "Table 4.",
    ):
        assert phrase in page


def test_figures_keep_their_text_as_text(report):
    for path in report.parent.glob("figures/*.pdf"):
        assert b"/FontFile2" in path.read_bytes(), path.name


@pytest.mark.window
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [520, 1300])
def test_a_browser_shows_every_figure_and_nothing_spills_over(report, tmp_path, width):
    probe = """<script>onload = () => { const images = [...document.images], page = document.documentElement;
    const loaded = images.filter(image => image.naturalWidth);
    document.title = [images.length, loaded.length, page.scrollWidth - page.clientWidth] }</script>"""
    page = report.read_text("utf-8").replace("default-src 'none';", "default-src 'none'; script-src 'unsafe-inline';")
    (tmp_path / "page.html").write_text(page + probe, "utf-8")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        "disable-sync dump-dom"
    )
    flags = [
        *flags.split(),
        f"window-size={width},900",
        f"user-data-dir={tmp_path / 'profile'}",
        *["no-sandbox"] * (os.geteuid() == 0),
    ]
    command = ["chromium", *(f"--{flag}" for flag in flags), (tmp_path / "page.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    figures = len(list(report.parent.glob("figures/*.png")))
    assert re.search("<title>(.*)</title>", shown)[1] == f"{figures},{figures},0"
