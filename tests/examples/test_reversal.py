"""The reversal-learning example, installed as a lab would install it, goes through every command."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

from support.command import ruleshift
from support.places import ROOT
from support.validators import check_with_the_inspector, check_with_the_validator
from support.virtual_screen import SIZE, needs_screen, read_log

pytestmark = pytest.mark.slow
RECIPE = (ROOT / "docs" / "new-task.md").read_text("utf-8")
SHORT = ["trials=6", "reverse_after=2", "feedback_s=0.3", "iti_s=0.1", "decision_s=30", "instructions=[]", "end="]
KEYS = ["Left", "Right", "Right", "Left", "Left", "Right"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which pip has installed the example."""
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(ROOT / "examples" / "reversal", folder / "source")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, folder / "source"], check=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


def succeeds(*arguments, **options):
    result = ruleshift(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def as_options(changes):
    return [word for change in changes for word in ("--set", change)]


def test_the_recipes_commands_give_measures_that_tell_its_two_agents_apart(tmp_path):
    for line in re.findall(r"^ruleshift (.*)", RECIPE, re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        if arguments[0] not in ("run", "live"):  # those are in the test with a window
            succeeds(*arguments, cwd=tmp_path)

    measures = pd.read_csv(tmp_path / "results" / "tables" / "measures.csv")
    values = measures.pivot_table("value", ["participant", "group"], "measure")
    assert {"accuracy", "lose_shift", "win_stay"} <= set(values.columns)
    for participant, _ in values.index:
        log = pd.read_csv(tmp_path / "simulated" / "data" / participant / f"{participant}_reversal_1.csv")
        stays = [
            before.picked_shape == after.picked_shape
            for before, after in zip(log.itertuples(), log[1:].itertuples(), strict=False)
            if before.rewarded
        ]
        assert values.loc[participant, "win_stay"].item() == pytest.approx(sum(stays) / len(stays))
        assert values.loc[participant, "accuracy"].item() == pytest.approx(log["correct"].mean())
    slow, quick = sorted(values.groupby("group")["win_stay"].mean().items())
    assert "0.1" in slow[0]
    assert quick[1] > slow[1] + 0.1

    report = (tmp_path / "results" / "report.html").read_text("utf-8")
    assert "Staying after a win" in report
    assert "won with probability 0.8" in report
    check_with_the_validator(tmp_path / "archive")
    sidecar = next((tmp_path / "archive").rglob("*task-reversal_events.json"))
    assert json.loads(sidecar.read_text("utf-8"))["rewarded"]["Description"] == "Whether the feedback was a win."


def test_the_better_shape_wins_as_often_as_the_protocol_says_and_swaps_at_the_criterion(tmp_path):
    succeeds("init", tmp_path, "--protocol", "reversal", *as_options(["trials=2000", "seed=1"]))
    succeeds("simulate", tmp_path, "--agent", "q-learner")
    log = pd.read_csv(next(tmp_path.glob("data/*/*.csv")))
    assert log.groupby("correct")["rewarded"].mean().tolist() == pytest.approx([0.2, 0.8], abs=0.05)
    blocks = ["".join(map(str, trials["correct"])) for _, trials in log.groupby("block")]
    assert len(blocks) > 20
    assert [block.index(8 * "1") for block in blocks[:-1]] == [len(block) - 8 for block in blocks[:-1]]


def test_without_the_example_installed_its_study_says_what_is_missing(tmp_path, monkeypatch, site):
    succeeds("init", tmp_path / "study", "--protocol", "reversal", "--set", "trials=5")
    succeeds("simulate", tmp_path / "study", "--agent", "q-learner")
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"].removeprefix(str(site)).lstrip(os.pathsep))
    for arguments in (["analyze", "study", "--out", "results"], ["run", "study", "--participant", "p1"]):
        result = ruleshift(*arguments, cwd=tmp_path)
        assert result.returncode == 1
        assert "'reversal'" in result.stderr
        assert "Traceback" not in result.stderr


def shows_shapes(picture):
    """Only the shapes have dark outlines. Until the window opens, the whole screen is dark."""
    left_half = picture[:, : SIZE[0] // 2 - 40]
    return 50 < (left_half.max(axis=2) < 80).sum() < 5000


def answer(screen, key):
    screen.see(shows_shapes, "the shapes")
    time.sleep(0.1)
    screen.xdotool("key", key)
    screen.see(lambda picture: not shows_shapes(picture), "the shapes to go")


@needs_screen
@pytest.mark.filterwarnings("ignore:All-NaN")  # from the inspector, since the action of resuming has no end
def test_a_session_that_is_killed_and_resumed_is_watched_analysed_and_exported(screen, page, tmp_path):
    screen.env["PYTHONPATH"] = os.environ["PYTHONPATH"]
    for name in ("whole", "killed"):
        succeeds("init", tmp_path / name, "--protocol", "reversal", *as_options([*SHORT, "seed=1"]))
    person = ["--participant", "p1", "--pilot"]
    session = screen.start(tmp_path / "whole", *person)
    for key in KEYS:
        answer(screen, key)
    assert session.wait(60) == 0, screen.output

    study = tmp_path / "killed"
    session = screen.start(study, *person)
    for key in KEYS[:3]:
        answer(screen, key)
    screen.see(shows_shapes, "the fourth trial")
    session.kill()
    session.wait()
    session = screen.start(study, *person, "--resume", "--live")
    page.goto(screen.address)
    screen.turn_page()
    for key in KEYS[3:5]:
        answer(screen, key)
    expect(page.locator("#trials")).to_have_text("5", timeout=30_000)
    expect(page.locator("#cells")).to_contain_text("better shape")
    answer(screen, KEYS[5])
    assert session.wait(60) == 0, screen.output

    columns = ["trial", "block", "better_shape", "left_shape", "choice", "picked_shape", "rewarded", "correct"]
    whole, _ = read_log(tmp_path / "whole" / "data" / "p1" / "p1_reversal_pilot1.csv")
    resumed, record = read_log(study / "data" / "p1" / "p1_reversal_pilot1.csv")
    assert (record["ended"], len(record["resumed"])) == ("completed", 1)
    assert resumed.dropna(subset="trial")[columns].to_numpy().tolist() == whole[columns].to_numpy().tolist()
    assert whole["choice"].tolist() == [1, 2, 2, 1, 1, 2]

    succeeds("analyze", study, "--pilots", "--out", tmp_path / "results")
    measures = pd.read_csv(tmp_path / "results" / "tables" / "measures.csv").set_index("measure")
    assert measures.loc["accuracy", "value"] == pytest.approx(whole["correct"].mean())
    registry = "participant,species,source,age,sex\np1,human,real,30,F\n"
    (study / "participants.csv").write_text(registry, "utf-8")
    for kind, check in (("bids", check_with_the_validator), ("nwb", check_with_the_inspector)):
        succeeds("export", study, "--pilots", "--format", kind, "--out", tmp_path / kind)
        check(tmp_path / kind)
