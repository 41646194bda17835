"""An output folder is replaced whole or not at all, and holds only what was meant to go in."""

import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from ruleshift.analysis import analyze, cross_validate, iohmm
from ruleshift.experiments import init_study, simulate, status
from ruleshift.experiments.wpt.agents import RandomWeather
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.outputs import replacing

from support.child_process import call_in_child
from support.small_lab import contents, new_study, rows_of, run, save_rows, set_cells, without_figures

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
OLD = {"report.html": "old", "tables/a.csv": "old", "tables/stale.csv": "old"}
NEW = {"report.html": "new", "tables/a.csv": "new", "tables/b.csv": "new"}


def write(out, files, **options):
    with replacing(out, "analyze", **options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def visible(out):
    return {name: content.decode() for name, content in contents(out).items() if not name.startswith(".")}


@pytest.fixture(scope="module")
def weather(simulated):
    return simulated("wpt", "rule", 2, trials=10)


def at_move(number, interrupt):
    """Calls `interrupt` just after that many files have been moved."""
    moves = []
    replace = Path.replace

    def counted(source, target):
        replace(source, target)
        if source.name.endswith(".tmp"):  # the list of files is being saved
            return
        moves.append(source)
        if len(moves) == number:
            interrupt()

    return patch.object(Path, "replace", counted)


@pytest.mark.parametrize("error", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("move", range(1, 7))
def test_ctrl_c_or_a_locked_file_at_any_move_leaves_the_earlier_results_whole(tmp_path, move, error):
    def interrupt():
        raise error

    write(tmp_path, OLD)
    with at_move(move, interrupt), pytest.raises((KeyboardInterrupt, RuleshiftError)):
        write(tmp_path, NEW)
    assert visible(tmp_path) == OLD
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW


@pytest.mark.parametrize("move", range(1, 7))
def test_a_kill_at_any_move_leaves_no_report_beside_other_tables_and_the_next_run_clears_up(tmp_path, move):
    write(tmp_path, OLD)

    def write_and_die():
        with at_move(move, lambda: os._exit(0)):
            write(tmp_path, NEW)

    assert call_in_child(write_and_die) == 0
    assert visible(tmp_path) == NEW or "report.html" not in visible(tmp_path)
    write(tmp_path, {"report.html": "third"})
    assert set(contents(tmp_path)) == {"report.html", ".ruleshift-analyze.json"}


@pytest.mark.slow
def test_an_interrupted_analysis_changes_nothing(weather, simulated, tmp_path):
    with without_figures():
        analyze(weather, tmp_path / "out")
        before = contents(tmp_path)
        for out in ("out", "new/out"):
            ctrl_c = patch("ruleshift.analysis.pipeline.write_report", side_effect=KeyboardInterrupt)
            with ctrl_c, pytest.raises(KeyboardInterrupt):
                analyze(simulated("wpt", "mixed", trials=10), tmp_path / out)
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "tables/wpt_runs.csv"])
@pytest.mark.parametrize("once_ours", [False, True])
def test_a_file_that_someone_else_wrote_or_changed_is_not_overwritten(weather, tmp_path, name, once_ours):
    with without_figures():
        if once_ours:
            analyze(weather, tmp_path)
        (tmp_path / "tables").mkdir(exist_ok=True)
        (tmp_path / name).write_text("my own work")
        before = contents(tmp_path)
        with pytest.raises(RuleshiftError, match=f"{Path(name).name} (has been changed|is not ours)"):
            analyze(weather, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("once_ours", [False, True])
@pytest.mark.slow
def test_models_that_were_given_are_never_deleted(weather, simulated, tmp_path, once_ours):
    cards = simulated("wcst-human", "wsls", trials=30)
    models = tmp_path / "models.json"
    with without_figures():
        if once_ours:
            analyze(cards, tmp_path)
        else:
            iohmm.save_models(iohmm.fit_participants(read_trials(cards).wcst), models, by="us")
        before = models.read_bytes()
        analyze(cards, tmp_path, models=models)
        analyze(weather, tmp_path)
    assert models.read_bytes() == before


def test_a_folder_that_0_2_0_wrote_is_replaced_but_for_what_was_changed_since(tmp_path):
    (tmp_path / "tables").mkdir()
    for name, text in (OLD | {"models.json": "{}", "tables/edited.csv": "mine"}).items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".ruleshift-files").write_text("models.json\ntables/a.csv\ntables/edited.csv\ntables/stale.csv")
    os.utime(tmp_path / "tables/edited.csv", (0, (tmp_path / "report.html").stat().st_mtime + 60))
    with pytest.raises(RuleshiftError, match=r"edited\.csv has been changed"):
        write(tmp_path, NEW)
    (tmp_path / "tables/edited.csv").rename(tmp_path / "edited.csv")
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"models.json": "{}", "edited.csv": "mine"}


@pytest.mark.slow
def test_results_are_not_written_among_the_sessions_and_are_not_read_as_trials(weather, simulated, tmp_path):
    before = contents(weather)
    with pytest.raises(RuleshiftError, match="among the sessions"):
        analyze(weather, weather / "data")
    with pytest.raises(RuleshiftError, match="among the sessions"):
        export(weather, "bids", weather / "data" / "bids")
    assert contents(weather) == before
    shutil.copy(next(simulated("wcst-human", "wsls", trials=30).glob("data/*/*.csv")), tmp_path / "t.csv")
    notes = read_trials(tmp_path).notes
    with without_figures():
        analyze(tmp_path, tmp_path / "results")
    cross_validate(tmp_path, tmp_path / "results", states=1, lags=1, folds=2, restarts=1)
    assert read_trials(tmp_path).notes == notes
    assert {"results/report.html", "results/cross_validation.csv"} <= set(contents(tmp_path))


def test_an_interrupted_simulation_leaves_whole_participants_with_a_row_and_scores_each(tmp_path):
    init_study(tmp_path, "wpt", {"trials": 3, "sessions": 2})
    made = []

    def make_agent(rng):
        made.append(rng)
        if len(made) == 9:  # one to try it, then two for each participant
            raise KeyboardInterrupt
        return RandomWeather(rng)

    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path, "a", 50, make_agent=make_agent)
    assert status(tmp_path).participants["next"].tolist() == ["done"] * 3
    assert len(rows_of(tmp_path / "participants.csv")) == 3
    assert read_trials(tmp_path).wpt["declared"].notna().all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["bids", "nwb"])
def test_an_archive_holds_only_our_columns_and_those_that_are_named(tmp_path, kind):
    study = new_study(tmp_path / "study", "wcst-human")
    for name in ("p1", "p2", "p3"):
        log = run(study, name).path
    for name in ("p1", "p2"):  # one person, enrolled twice
        set_cells(study, name, full_name="Secret Name", diagnosis="Secret Illness")
    added = {"birth_date": "19840229", "age": "4217", "look_note": "x", "sleepiness": "7"}
    save_rows(log, [row | added for row in rows_of(log)])

    notes = export(study, kind, tmp_path / "a", free_text=True)
    assert notes[-1] == "Not exported: full_name, diagnosis, birth_date, age, look_note, sleepiness. --column adds one."
    everything = b"".join(contents(tmp_path / "a").values())
    assert not [word for word in (b"Secret", b"birth_date", b"19840229", b"sleepiness") if word in everything]

    notes = export(study, kind, tmp_path / "b", columns=["Diagnosis", "sleepiness"])
    assert "Exported of each participant: participant, species, sex, age, diagnosis." in notes
    assert "Exported of the logs: the columns that ruleshift writes, sleepiness." in notes
    everything = b"".join(contents(tmp_path / "b").values())
    assert [word in everything for word in (b"Secret Illness", b"sleepiness", b"Secret Name")] == [True, True, False]
    with pytest.raises(RuleshiftError, match="--column diagnose: neither"):
        export(study, kind, tmp_path / "c", columns=["diagnose"])
    assert not (tmp_path / "c").exists()
