"""The weather task's measures, with and without fitted models."""

import subprocess
import sys

import pandas as pd
import pytest

from ruleshift.analysis import analyze, dlr, score_participants, wpt
from ruleshift.analysis.figures.wpt_runs import single_runs
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.participants import RuleshiftError, read_trials

MODEL_FREE = {"accuracy", "declared", "trials", "missed", "response_time_s", "ceiling", "best_constant"}


@pytest.fixture(scope="module")
def study(simulated):
    return simulated("wpt", "rule", 4, trials=40)


@pytest.fixture(scope="module")
def trials(study):
    table = read_trials(study).wpt
    table.loc[::7, ["response", "correct", "rt_s"]] = None, 0, None
    return table


def test_each_measure_holds_the_number_that_it_names(trials):
    results = wpt.analyze_wpt(trials, elemental=True, separate=True)
    table = results.measure_table(TASK_ANALYSES["wpt"].measures_for(results))
    table = table.query("participant == 'rule-002' and task == 'complex'").set_index("measure")
    run = trials.query("participant == 'rule-002' and task == 'complex'")
    fitted = dlr.fit_run(run, elemental=True, separate=True)
    share_of_sun = (run["weather"] == "sun").mean()
    expected = {
        "accuracy": (run["response"] == run["weather"]).sum() / 40,
        "declared": 1,
        "trials": 40,
        "missed": run["response"].isna().sum(),
        "response_time_s": run["rt_s"].dropna().quantile(0.5),
        "ceiling": (0.5 + abs(run["p_sun"] - 0.5)).mean(),
        "best_constant": max(share_of_sun, 1 - share_of_sun),
        "mean_entropy_bits": fitted.entropy_bits.mean(),
        "evidence_over_guessing": fitted.evidence_over_guessing,
    }
    for model, fit in fitted.fits.items():
        numbers = pd.Series(fit._asdict()).drop(["rate_low", "rate_high"]).dropna()
        expected |= {f"{model}.{name}": value for name, value in numbers.items()}
    assert table["value"].to_dict() == pytest.approx(expected)
    rule = fitted.fits["rule"]
    assert table.loc["rule.rate", ["low", "high"]].tolist() == pytest.approx([rule.rate_low, rule.rate_high])


def test_scores_need_no_fit(study, monkeypatch):
    monkeypatch.delattr("ruleshift.analysis.wpt.results.fit_answers")
    assert set(score_participants(study)["measure"]) == MODEL_FREE


@pytest.mark.slow
def test_a_report_without_fits_has_the_same_tests_of_accuracy(study, tmp_path):
    analyze(study, tmp_path, fit=False)
    tests = pd.read_csv(tmp_path / "tables" / "wpt_statistical_tests.csv")
    with_fits = wpt.statistical_tests(wpt.analyze_wpt(study))
    assert set(with_fits["measure_id"]) == {"accuracy", "mean_entropy_bits"}
    assert tests["p"].tolist() == pytest.approx(with_fits.query("measure_id == 'accuracy'")["p"].tolist(), rel=1e-4)
    assert len(list(tmp_path.glob("figures/*.png"))) == 2
    assert "quadrature" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("needs_fits", [wpt.favoured_models, wpt.learned_maps, wpt.running_probabilities, single_runs])
def test_what_needs_a_fit_says_so(trials, needs_fits):
    with pytest.raises(RuleshiftError, match="fit=False"):
        needs_fits(wpt.analyze_wpt(trials, fit=False))


def test_only_a_participants_longest_run_is_counted(trials):
    again = trials.query("participant == 'rule-001' and task == 'simple' and trial < 9").assign(session="2", rt_s=None)
    results = wpt.analyze_wpt(pd.concat([trials, again], ignore_index=True), fit=False)
    (length,) = (measure for measure in TASK_ANALYSES["wpt"].measures if measure.id == "trials")
    assert sorted(results.values(length)["value"]) == [8] + [40] * 8
    assert results.counted_values(length)["value"].tolist() == [40] * 8


def test_drawing_no_ones_runs_names_those_who_are_there(trials):
    with pytest.raises(RuleshiftError, match="expected some of rule-001, rule-002"):
        single_runs(wpt.analyze_wpt(trials), ["nobody"])


def test_results_show_briefly_and_a_notebook_gets_no_markup_from_the_data(trials):
    results = wpt.analyze_wpt(trials.assign(group="<script>"))
    assert repr(results) == "<WptResults: 320 trials of 4 participants in '<script> (simulated)'>"
    assert "<script>" not in results._repr_html_()
    assert "<td>&lt;script&gt; (simulated)</td>" in results._repr_html_()
    fit = next(iter(results.fits.values()))
    assert repr(fit).startswith(f"<RunFit: {fit.best_model} is favoured")
    assert len(repr(fit)) < 130


@pytest.mark.slow
def test_looking_up_the_task_loads_nothing_slow():
    script = "import sys, ruleshift.analysis.wpt.task; print({'matplotlib', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
