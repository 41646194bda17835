"""measures.csv, the scores that need no model, and what a lab adds to an analysis."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from ruleshift.analysis import Measure, Plate, Section, Table, analyze, score_participants, wcst
from ruleshift.analysis.dlr import WeatherModel
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import RuleshiftError

from support.places import STORED
from support.small_lab import contents, without_figures

MEDIAN_RT = Measure("median_rt", "Median response time", "s", lambda trials: trials["rt_s"].median())


def read(out, name):
    return pd.read_csv(out / "tables" / f"{name}.csv", dtype={"session": str, "task": str, "schedule": str})


def logs(study):
    """The main trials, read without the package."""
    attempts = pd.concat(map(pd.read_csv, study.glob("data/*/*.csv")))
    return attempts.dropna(subset="trial")


def values(measures, measure, paradigm="wcst"):
    rows = measures[(measures["measure"] == measure) & (measures["paradigm"] == paradigm)]
    return rows.set_index("participant")["value"].to_dict()


@pytest.fixture(scope="module")
def cards(simulated):
    study = simulated("wcst-human", "bayes", 4, trials=150)
    simulate(study, "wsls", 4)
    return study


@pytest.fixture(scope="module")
def small(simulated):
    return simulated("wcst-human", "wsls", 2, trials=12)


@pytest.fixture(scope="module")
def weather(simulated):
    return simulated("wpt", "rule", 3, trials=30)


@pytest.fixture(scope="module")
def full(cards, weather, tmp_path_factory):
    with without_figures():
        return analyze([cards, weather], tmp_path_factory.mktemp("full"))


@pytest.mark.slow
def test_the_file_has_one_defined_row_for_each_participant_condition_and_measure(full):
    out = full.report.parent
    measures = read(out, "measures")
    keys = ["participant", "paradigm", "group", "session", "task", "schedule", "measure"]
    assert list(measures) == [*keys, "value", "unit", "low", "high"]
    assert not measures.duplicated(keys).any()
    assert measures["value"].tolist() == pytest.approx(full.measures["value"].tolist(), nan_ok=True)

    definitions = read(out, "measure_definitions")
    assert list(definitions) == ["paradigm", "measure", "name", "unit", "meaning"]
    assert definitions.notna().all(axis=None)
    assert not definitions.duplicated(["paradigm", "name"]).any()
    assert len(measures.merge(definitions, on=["paradigm", "measure", "unit"])) == len(measures)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "table", "rows", "column"),
    [
        ("trials_to_criterion", "participants", "trials > 0", "mean_trials_to_criterion"),
        ("perseverative_errors_per_100", "standard_scores", "trials > 0", "perseverative_errors_per_100"),
        ("iohmm.bic", "participants", "trials > 0", "bic"),
        ("side_bias.3", "side_bias", "card == 3", "bias"),
        ("p_chosen.persist", "choice_by_state", "state == 'persist'", "model"),
        ("p_chosen_card.states", "chosen_card", "given == 'states' and percentile.isna()", "p_chosen"),
        (
            "p_transition_counted.C-.persist.avoid",
            "transitions",
            "history == 'C-' and from_state == 'persist' and to_state == 'avoid'",
            "counted",
        ),
        ("category_length.perseveration", "perseveration", "length >= 0", "length"),
        ("feature-rl.beta", "model_parameters", "model == 'feature-rl' and parameter == 'beta'", "value"),
        ("bayes.test_loglik", "model_comparison", "model == 'bayes'", "test_loglik"),
        ("iohmm.simulated.accuracy", "predictive_checks", "model == 'iohmm'", "accuracy"),
    ],
)
def test_a_measure_is_the_number_in_its_table(full, measure, table, rows, column):
    out = full.report.parent
    expected = read(out, f"wcst_{table}").query(rows).set_index("participant")[column].dropna().to_dict()
    found = pd.Series(values(read(out, "measures"), measure)).dropna().to_dict()
    assert len(expected) >= 3
    assert found == pytest.approx(expected)


@pytest.mark.slow
def test_each_test_names_the_measure_whose_values_it_compared(full):
    out = full.report.parent
    means = read(out, "measures").query("paradigm == 'wcst'").groupby(["measure", "group"])["value"].mean()
    for name, column in (("wcst_group_comparisons", "mean"), ("wcst_within_group_tests", "difference")):
        tests = read(out, name)
        assert tests.columns[-1] == "measure_id"
        assert len(tests) > 5
        expected = [means[key] for key in zip(tests["measure_id"], tests["group"], strict=True)]
        assert tests[column].tolist() == pytest.approx(expected)


@pytest.mark.slow
def test_an_interval_is_given_where_there_is_one(full):
    rates = full.measures[full.measures["measure"] == "rule.rate"]
    models = full.wpt.models.query("model == 'rule'")
    assert rates["low"].tolist() == models["rate_low"].tolist()
    assert rates["high"].tolist() == models["rate_high"].tolist()
    assert full.measures.loc[full.measures["measure"] == "accuracy", ["low", "high"]].isna().all(axis=None)


@pytest.mark.slow
def test_results_show_briefly_and_as_text_in_a_notebook(full, small, tmp_path):
    for result in (full, full.wcst, *full.wcst.decoded.values()):
        assert len(repr(result)) < 200
    assert "1,200 trials of 8 participants" in repr(full.wcst)

    trials = logs(small).drop(columns="attempt").assign(participant=lambda table: "<b>" + table["participant"])
    trials.assign(site="<script>").to_csv(tmp_path / "t.csv", index=False)
    analysis = analyze(tmp_path / "t.csv", tmp_path / "out", group="site", fit=False)
    for page in (analysis._repr_html_(), analysis.wcst._repr_html_()):
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
        assert "<b>wsls" not in page


def test_scores_without_a_model_equal_counts_in_the_logs(cards, weather):
    scores = score_participants([cards, weather])
    by_participant = logs(cards).groupby("participant")
    assert values(scores, "accuracy") == pytest.approx(by_participant["correct"].mean().to_dict())
    assert values(scores, "trials") == by_participant.size().to_dict()
    first_card = by_participant["choice"].agg(lambda choices: (choices.dropna() == 1).mean() - 0.25)
    assert values(scores, "side_bias.1") == pytest.approx(first_card.to_dict())

    runs = scores.query("paradigm == 'wpt' and measure == 'accuracy'").set_index(["participant", "task"])["value"]
    assert runs.to_dict() == pytest.approx(logs(weather).groupby(["participant", "task"])["correct"].mean().to_dict())


@pytest.mark.slow
def test_scores_without_a_model_are_those_of_the_full_analysis(full, cards, weather):
    scores = score_participants([cards, weather])
    both = scores.merge(full.measures, on=["participant", "paradigm", "task", "measure"])
    assert len(both) == len(scores) < len(full.measures)
    assert both["value_x"].tolist() == pytest.approx(both["value_y"].tolist(), nan_ok=True)


@pytest.mark.slow
def test_scoring_loads_no_kernel_and_no_plotting_library(small, weather):
    script = f"""
import gc
import sys
from ruleshift.analysis import score_participants, wcst

score_participants({str(small)!r})
results = wcst.analyze_wcst({str(small)!r}, fit=False)
for table in (wcst.learning_speed, wcst.standard_scores, wcst.response_times, wcst.side_bias):
    table(results)
assert "numba" not in sys.modules

score_participants({str(weather)!r})
assert "matplotlib" not in sys.modules
kernels = [thing for thing in gc.get_objects() if type(thing).__name__ == "CPUDispatcher"]
assert not any(kernel.signatures for kernel in kernels)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr


def test_an_analysis_of_states_says_that_it_needs_the_fit(small):
    with pytest.raises(RuleshiftError, match="none was fitted"):
        wcst.perseveration(wcst.analyze_wcst(small, fit=False))


@pytest.mark.slow
def test_a_report_without_a_fit_has_the_same_p_and_speaks_of_no_model(full, cards, weather, tmp_path):
    page = analyze([cards, weather], tmp_path, fit=False).report.read_text("utf-8")
    assert "No model was fitted" in page
    assert "Markov" not in page
    assert not (tmp_path / "models.json").exists()
    with_fit = read(full.report.parent, "wcst_group_comparisons").set_index("measure_id")["p"]
    without = read(tmp_path, "wcst_group_comparisons").set_index("measure_id")["p"]
    assert 0 < len(without) < len(with_fit)
    assert without.equals(with_fit[without.index])


@pytest.mark.slow
def test_a_labs_measure_is_tabulated_drawn_and_tested_apart_from_the_built_in_ones(cards, tmp_path):
    analyze(cards, tmp_path / "plain", fit=False)
    analysis = analyze(cards, tmp_path / "more", fit=False, measures=[MEDIAN_RT])
    expected = logs(cards).groupby("participant")["rt_s"].median().to_dict()
    assert values(read(tmp_path / "more", "measures"), "median_rt") == pytest.approx(expected)
    assert read(tmp_path / "more", "wcst_added_group_comparisons")["measure_id"].tolist() == ["median_rt"]
    assert (tmp_path / "more/figures/wcst_added_measures.pdf").exists()
    assert any("Median response time (s): " in finding for finding in analysis.findings)
    plain, more = (read(tmp_path / name, "wcst_group_comparisons") for name in ("plain", "more"))
    pd.testing.assert_frame_equal(plain, more)


@pytest.mark.slow
def test_a_weather_measure_is_given_one_run_and_is_tested_in_each_complexity(simulated, tmp_path):
    studies = [simulated("wpt", "rule", 4, trials=20), simulated("wpt", "mixed", 4, trials=20, weather="banded")]
    sunny = Measure("sunny", "Forecasts of sun", "share", lambda trials: (trials["response"] == "sun").mean())
    measures = analyze(studies, tmp_path, fit=False, measures=[sunny]).measures
    trials = pd.concat(map(logs, studies))
    expected = (trials["response"] == "sun").groupby([trials["participant"], trials["task"]]).mean()
    found = measures.query("measure == 'sunny'").set_index(["participant", "task"])["value"]
    assert found.to_dict() == pytest.approx(expected.to_dict())
    tests = read(tmp_path, "wpt_added_group_comparisons")
    assert sorted(tests[["task", "n", "n_other"]].values.tolist()) == [["complex", 4, 4], ["simple", 4, 4]]


def test_a_measure_names_its_task_where_the_data_hold_several(small, weather):
    with pytest.raises(RuleshiftError, match="median_rt must name its own: give it task='wcst' or task='wpt'"):
        score_participants([small, weather], measures=[MEDIAN_RT])
    scores = score_participants([small, weather], measures=[Measure("rows", "Rows", "count", len, task="wpt")])
    assert scores.query("measure == 'rows'")[["paradigm", "value"]].values.tolist() == [["wpt", 30]] * 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measures", "message"),
    [
        ([Measure("accuracy", "Mine", "share", len)], "two measures with the ID accuracy"),
        ([Measure("side_bias.1", "Mine", "share", len)], "two measures with the ID side_bias.1"),
        ([MEDIAN_RT, MEDIAN_RT], "two measures with the ID median_rt"),
        ([Measure("group", "Mine", "", len)], "The ID group names a column"),
        ([Measure("m", "M", "", len, task="cards")], "task of the measure m is 'cards'; expected one of wcst, wpt"),
        ([Measure("m", "M", "", lambda trials: trials["nope"])], "measure m failed for participant wsls-001: KeyError"),
        ([Measure("m", "M", "", lambda trials: None)], "measure m returned None for participant wsls-001"),
        ([Measure("m", "M", "", lambda trials: "3")], "measure m returned a str"),
        ([Measure("m", "M", "", lambda trials: trials["rt_s"])], "measure m returned a Series"),
        ([Measure("m", "M", "", lambda trials: np.inf)], "measure m returned infinity"),
        ([len], "expected each to be a Measure"),
    ],
)
def test_a_faulty_measure_is_refused_by_name(small, measures, message):
    with pytest.raises(RuleshiftError, match=message):
        score_participants(small, measures=measures)


@pytest.mark.parametrize("arguments", [("two words", "N", "s", len), ("m", None, "s", len), ("m", "N", "s", 3)])
def test_a_measure_is_checked_when_it_is_made(arguments):
    with pytest.raises(RuleshiftError, match="expected"):
        Measure(*arguments)


def test_a_measure_that_changes_its_trials_changes_no_other(small):
    def spoil(trials):
        trials["correct"] = 0
        return pd.NA

    correct = Measure("correct", "Correct", "share", lambda trials: trials["correct"].mean())
    scores = score_participants(small, measures=[Measure("spoil", "Spoil", "", spoil), correct])
    assert values(scores, "correct") == values(scores, "accuracy")
    assert np.isnan(list(values(scores, "spoil").values())).all()


@pytest.mark.slow
def test_a_labs_text_stays_text_in_the_page_and_names_no_file(small, tmp_path):
    text = "<script>$\\bad{$</script>"

    def mine(measured):
        cells = pd.DataFrame({text: [text], "trials": len(measured.trials["wcst"])})
        plates = [Plate("mine", Figure(), text)]
        return Section(text, [text], [text], {"mine": cells}, plates, [Table(text, cells)], [text], text, [text])

    measure = Measure("../../up", text, text, len, meaning=text)
    page = analyze(small, tmp_path / "out", fit=False, measures=[measure], sections=[mine]).report.read_text("utf-8")
    assert "<script>" not in page
    assert "<h2>&lt;script&gt;" in page
    assert read(tmp_path / "out", "mine").values.tolist() == [[text, 24]]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert (tmp_path / "out/figures/mine.pdf").exists()


def failing(measured):
    raise ValueError("no such thing")


def forgetful(measured):
    Section("Mine")


def returning(**parts):
    return lambda measured: Section("Mine", **parts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "message"),
    [
        (failing, "section failing failed: ValueError..no such thing"),
        (forgetful, "section forgetful returned None"),
        (Section("Mine"), "expected functions"),
        (returning(findings="One sentence."), "'Mine', findings must be a list of str"),
        (returning(files={"mine": [1]}), "table 'mine' is a list"),
        (returning(plates=[Plate("mine", None, "")]), "figure 'mine' is a NoneType"),
        (returning(files={"../mine": pd.DataFrame()}), "'Mine' has a table named '../mine'; expected"),
        (returning(plates=[Plate("fig.1", Figure(), "")]), "'Mine' has a figure named 'fig.1'; expected"),
        (returning(files={"Measures": pd.DataFrame()}), "named 'Measures', and so has another"),
        (returning(files={"wcst_blocks": pd.DataFrame()}), "named 'wcst_blocks', and so has another"),
    ],
)
def test_a_faulty_section_is_refused_by_name_and_nothing_is_written(small, tmp_path, section, message):
    with pytest.raises(RuleshiftError, match=message):
        analyze(small, tmp_path / "out", fit=False, sections=[section])
    assert contents(tmp_path) == {}


@pytest.mark.slow
def test_what_belongs_to_a_task_without_trials_is_named_as_unused(small, tmp_path):
    class Mine(WeatherModel):
        name = "mine"

    rows = Measure("rows", "Rows", "count", len, task="wpt")
    with without_figures():
        notes = analyze(small, tmp_path, rivals=[Mine], measures=[rows]).notes
    assert "The data have no trials of the task wpt, so these were not used: rows, Mine." in notes
    with pytest.raises(RuleshiftError, match="rivals holds 'bayes', which is a model of no task"):
        analyze(small, tmp_path, rivals=["bayes"])


@pytest.mark.slow
def test_a_sections_table_keeps_the_labels_of_its_rows(small, tmp_path):
    def summary(measured):
        table = measured.trials["wcst"].groupby("participant").agg({"correct": ["mean", "size"]})
        return Section("Summary", files={"summary": table}, tables=[Table("Summary", table)])

    with without_figures():
        report = analyze(small, tmp_path, fit=False, sections=[summary]).report
    written = read(tmp_path, "summary")
    assert list(written) == ["participant", "correct mean", "correct size"]
    assert set(written["participant"]) == set(logs(small)["participant"])
    assert "correct size" in report.read_text("utf-8")


def test_no_model_is_fitted_to_feedback_that_differs_from_the_answers(tmp_path):
    script = (STORED / "scripts" / "run_wcst.py").read_text("utf-8").replace('"criterion"]', '"criterion", "rewarded"]')
    script = script.replace("correct, **chosen", "correct, rewarded=int(correct and trial not in range(20)), **chosen")
    (tmp_path / "mine.py").write_text(script, "utf-8")
    init_study(tmp_path / "s", "wcst-human", {"trials": 40, "sessions": 1, "seed": 1})
    simulate(tmp_path / "s", "wsls", script=tmp_path / "mine.py")
    with pytest.raises(RuleshiftError, match="wsls-001, rewarded differs from correct"):
        wcst.analyze_wcst(tmp_path / "s")
    assert "accuracy" in set(score_participants(tmp_path / "s")["measure"])
