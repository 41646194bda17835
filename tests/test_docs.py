"""The manual's examples run, its links lead somewhere, and files of released formats still open."""

import re
from pathlib import Path

import pytest

from ruleshift.analysis import iohmm, wcst
from ruleshift.experiments import load_study
from ruleshift.participants import read_trials
from ruleshift.participants.declarations import replies
from ruleshift.participants.registry import Registry

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_python_examples_run_in_the_manuals_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("running", "analysing", "models"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.DOTALL):
            exec(example, {})
    assert "p_persists_after_error" in capsys.readouterr().out
    assert (tmp_path / "rule-001.pdf").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_its_heading(page):
    for target, heading in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
        assert heading in ["", *(re.sub(r"[^\w ]", "", text).lower().replace(" ", "-") for text in headings)]


def test_every_analysis_is_in_the_manual():
    manual = (ROOT / "docs" / "analysing.md").read_text("utf-8")
    assert [analysis.__name__ for analysis in wcst.ANALYSES if f"`{analysis.__name__}`" not in manual] == []


def test_studies_logs_and_models_of_format_1_open_whole():
    stored = ROOT / "tests" / "stored" / "1"
    trials = read_trials([stored / "cards", stored / "weather"])
    assert (len(trials.wcst), len(trials.wpt), set(trials.wpt["declared"])) == (12, 8, {1})
    assert [load_study(stored / name).settings.trials for name in ("cards", "weather")] == [12, 4]
    assert list(Registry(stored / "weather").entries) == ["rule-001"]
    assert [reply.text for reply in replies(stored / "weather", scored_too=True)] == ["equal sides"]
    assert iohmm.load_models(stored / "models.json")["wsls-001"].score(trials.wcst) == pytest.approx(-73.097299)
