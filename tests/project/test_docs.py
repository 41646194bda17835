"""The manual's examples run, its links lead somewhere, and files of released formats still open."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from ruleshift.analysis import iohmm, wcst
from ruleshift.analysis.gaze.tables import gaze_quality
from ruleshift.cli.commands import app
from ruleshift.experiments import load_study
from ruleshift.participants import read_trials
from ruleshift.participants.declarations import replies
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.gaze import read_gaze

from support.builder_tables import builder
from support.places import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.slow
def test_the_python_examples_run_in_the_manuals_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("scripting", "analysing", "planning", "weather", "formats"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.DOTALL):
            exec(example, {})
    assert "p_persists_after_error" in capsys.readouterr().out
    assert (tmp_path / "rule-001.pdf").exists()


@pytest.mark.slow
def test_the_commands_run_in_the_manuals_order(simulated, tmp_path, monkeypatch):
    """Those that need a person or a browser are only parsed here; the tests of the window and the page run them."""
    monkeypatch.chdir(tmp_path)
    cards = read_trials(simulated("wcst-human", "bayes", trials=120)).wcst.assign(participant="p01")
    cards.drop(columns=["source", "file", "row"]).to_csv("other-lab.csv", index=False)
    Path("their-files").mkdir()
    builder(cards).to_csv("their-files/p01.csv", index=False)
    importing = (ROOT / "docs" / "importing.md").read_text("utf-8")
    Path("their-map.toml").write_text(re.search(r"```toml\n(.*?)```", importing, re.DOTALL)[1], "utf-8")
    program, ran = typer.main.get_command(app), set()
    for name in (
        "../README",
        "running",
        "monkeys",
        "live",
        "planning",
        "analysing",
        "scripting",
        "importing",
        "archives",
    ):
        for line in re.findall(r"^ruleshift (.*)", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.MULTILINE):
            command, *arguments = shlex.split(line, comments=True)
            context = program.commands[command].make_context(command, arguments)
            if command not in ("run", "check", "live", "score") and "--pilots" not in line:
                program.commands[command].invoke(context)
            ran.add(command)
    assert ran == set(program.commands) - {"demo"}
    assert read_trials("trials.csv").wcst["correct"].tolist() == cards["correct"].tolist()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_its_heading(page):
    for target, heading in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8", "ignore"), re.MULTILINE)
        assert heading in ["", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)]


def test_every_analysis_is_in_the_manual():
    manual = (ROOT / "docs" / "analysing.md").read_text("utf-8")
    assert [analysis.__name__ for analysis in wcst.ANALYSES if f"`{analysis.__name__}`" not in manual] == []


def test_studies_logs_and_models_of_format_1_open_whole():
    stored = ROOT / "tests" / "stored" / "1"
    trials = read_trials([stored / "cards", stored / "weather"])
    assert (len(trials.wcst), len(trials.wpt), set(trials.wpt["declared"])) == (12, 8, {1})
    assert [load_study(stored / name).settings.trials for name in ("cards", "weather")] == [12, 4]
    by_gaze = read_trials(stored / "gaze")
    assert gaze_quality(by_gaze)[["trials", "calibrations", "no_fixation"]].values.tolist() == [[3, 2, 0]]
    assert sum(map(len, read_gaze(stored / "gaze/data/p/p_wcst_1_gaze.tsv"))) == 74
    assert list(Registry(stored / "weather").entries) == ["rule-001"]
    assert [reply.text for reply in replies(stored / "weather", scored_too=True)] == ["equal sides"]
    assert iohmm.load_models(stored / "models.json")["wsls-001"].score(trials.wcst) == pytest.approx(-73.097299)
