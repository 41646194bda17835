"""The live page's numbers, its reading of a growing log, and its server."""

import http.client
import re
import socket
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from ruleshift.analysis import analyze, iohmm, score_blocks
from ruleshift.analysis.dlr import fit_run
from ruleshift.analysis.live import serve
from ruleshift.analysis.wcst.categories import CATEGORIES, categorize, in_words
from ruleshift.analysis.wpt import analyze_wpt, learning_curves
from ruleshift.core.seeds import random_stream
from ruleshift.experiments import init_study, simulate
from ruleshift.experiments.wcst.rules import CardSort
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.sessions.records import read_record

from support.gaze_sessions import pressing
from support.keyboard_sessions import BARE, QUICK, answer
from support.live_pages import Clock, change_record, serving, shown, watch
from support.stand_ins import BY_GAZE, Animal, StandIn, play
from support.virtual_screen import is_text, needs_screen, wait_for


@pytest.fixture
def growing(simulated):
    """A log that has only its header, and its other lines."""
    log = next(simulated("wcst-human", "wsls", trials=130, practice_trials=0).glob("data/*/*.csv"))
    header, *lines = log.read_bytes().splitlines(keepends=True)
    change_record(log, ended=None, trials=0)
    log.write_bytes(header)
    return log, lines


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.slow
def test_filtered_states_are_the_forward_pass_of_the_trials_so_far_before_and_after_a_refit(growing):
    log, lines = growing
    watcher, origins = watch(log), {}
    for number, line in enumerate(lines, start=1):
        append(log, line)
        watcher.poll()
        view = watcher.board.view
        if number > 1 and (number % 10 in (0, 1)):
            batch = view.filter.model.filter(read_trials(log).wcst).iloc[-1].unstack()
            assert view.columns[-1].belief == pytest.approx(
                batch.loc[view.features, list(iohmm.NAMES)].to_numpy(), abs=1e-12
            )
            origins[number] = view.origin, view.columns[-1].belief.copy()
    assert [origins[n][0] for n in (50, 51, 101)] == [
        "the built-in model",
        "the refit at trial 50",
        "the refit at trial 100",
    ]
    assert np.array_equal(next(column.belief for column in view.columns if column.trial == 100), origins[100][1])


def test_categories_are_the_reports_rule_on_the_filtered_states(growing):
    log, lines = growing
    watcher, shown = watch(log), []
    for line in lines[:50]:
        append(log, line)
        watcher.poll()
        shown.append(watcher.board.view.category)
    view, trials = watcher.board.view, read_trials(log).wcst[1:]
    before = trials["block"].map(trials.groupby("block", sort=False)["rule"].first().shift())
    is_rule, was_rule = (
        rules.to_numpy(object)[:, None] == np.array(view.features) for rules in (trials["rule"], before)
    )
    expected = categorize(
        np.array([column.states for column in view.columns]), is_rule, was_rule, trials["block"].to_numpy()
    )
    assert shown[1:] == [in_words(CATEGORIES[index]) for index in expected]
    assert "perseveration" in shown


@pytest.mark.slow
def test_blocks_are_the_reports_and_the_model_starts_from_earlier_sessions_only(data, humans):
    view = watch(data / "wcst" / "humans.csv", participant="b02").board.view
    own = humans[humans["participant"] == "b02"]
    kept = score_blocks(own).query("status == 'kept'").groupby("session")["trials_to_criterion"]
    assert (view.kept, view.earlier_scores) == (kept.get_group("5").tolist(), kept.mean().tolist()[:4])
    first = watch(data / "wcst" / "humans.csv", participant="b02", speed=1e-3)
    assert first.board.view.origin == "the built-in model"
    for _ in range(4):
        first._next()
    first.poll()
    assert first.board.view.filter.model.choice == pytest.approx(iohmm.fit(own[own["session"] != "5"]).choice)


def test_the_weather_view_ends_at_the_reports_evidence_and_learning_curve(simulated):
    study = simulated("wpt", "mixed", weather="banded")
    trials = read_trials(study).wpt
    curves = learning_curves(analyze_wpt(trials))
    for run in watch(study).board.view.runs.values():
        whole = fit_run(trials[trials["task"] == run.complexity])
        assert run.posterior.log_evidence == pytest.approx(
            [whole.fits[name].log_evidence for name in whole.runs], abs=0.01
        )
        assert run.posterior.verdict.best_model == whole.best_model
        assert run.posterior.learned_map("mixed") == pytest.approx(whole.learned_map("mixed"), abs=0.02)
        assert np.allclose(run.curve, curves.loc[curves["task"] == run.complexity, ["trial", "accuracy"]])


def test_a_half_written_row_waits_and_a_damaged_one_is_an_alert(growing):
    log, lines = growing
    append(log, lines[0] + lines[1][:-3])
    watcher = watch(log)
    assert watcher.parts["title"] == "wsls-001 · trial 1"
    append(log, lines[1][-3:])
    assert watcher.poll()["title"] == "wsls-001 · trial 2"
    append(log, lines[2].replace(b",main,3,", b",main,three,"))
    assert "cannot be followed" in watcher.poll()["alerts"]


def test_a_resumed_session_is_counted_once(tmp_path):
    play(tmp_path, StandIn([("up", 0.5), ("escape", 1)]), trials=4)
    append(log := tmp_path / "data/p/p_wcst_1.csv", b"p,human,1,ma")
    watcher = watch(tmp_path)
    assert shown(watcher, "phase").startswith("Ended with Escape")
    play(tmp_path, StandIn(), resume=log)
    watcher.poll()
    assert (watcher.board.answers.trials, watcher.board.answers.outcomes["no_choice"]) == (4, 3)
    assert watcher.parts == watch(tmp_path).parts


def test_a_study_is_followed_to_its_newest_session(tmp_path):
    init_study(tmp_path, "wpt", {"trials": 3})
    watcher = watch(tmp_path)
    assert "Waiting for a session" in shown(watcher, "phase")
    for agent in ("rule", "mixed"):
        simulate(tmp_path, agent)
        wait_for(lambda agent=agent: watcher.poll().get("title") == f"{agent}-001 · trial 3", "the new session", 10)
    assert watch(tmp_path, participant="rule-001").parts["title"] == "rule-001 · trial 3"


@pytest.mark.slow
def test_a_replay_keeps_the_pace_and_ends_as_the_log_does(tmp_path, monkeypatch):
    options = BY_GAZE | {"trials": 6}
    log, _, _ = play(tmp_path, pressing([("stimulus", 0.1, "f4")]), "wcst-monkey", animal=Animal(), **options)
    clock = Clock(monkeypatch)
    watcher = watch(tmp_path, speed=4)
    while watcher.board.feed.now_s < log["hold_end_s"][2] - 0.3:
        clock.now_s += 0.05
        watcher.poll()
    assert (watcher.board.answers.trials, clock.now_s) == (2, pytest.approx(log["hold_end_s"][2] / 4, abs=0.1))
    assert watcher.board.gaze.trace[-1][1:3] == (0, 9)
    clock.now_s += 100
    watcher.poll()
    assert {name: watcher.parts[name] for name in ("task", "answers")} == {
        name: watch(tmp_path).parts[name] for name in ("task", "answers")
    }


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("nowhere", {}, "no such file"), ("", {}, "holds no session"), ("", {"replay": 0}, "speed is 0")],
)
def test_what_cannot_be_shown_is_refused(tmp_path, name, options, message):
    with pytest.raises(RuleshiftError, match=message):
        serve(tmp_path / name, **options)


def test_the_server_is_on_loopback_and_refuses_other_sites(growing):
    def status(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        with connection.getresponse() as response:
            connection.close()
            return response.status

    upgrade = {
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "a" * 24,
    }
    with serving(growing[0]) as address:
        port = int(re.fullmatch(r"http://127\.0\.0\.1:(\d+)/", address)[1])
        assert [status("/", Host=host) for host in ("localhost:9000", "other.example")] == [200, 403]
        assert status("/live.js", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script") == 403
        origins = [("localhost:9000", "localhost:9000"), ("localhost:9000", "other.example"), ("other.example",) * 2]
        assert [status("/updates", Host=host, Origin=f"http://{origin}", **upgrade) for host, origin in origins] == [
            101,
            403,
            403,
        ]
        assert status("/../server.py") == 404
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(RuleshiftError, match="Cannot listen"):
        serve(growing[0], taken.getsockname()[1])


def test_an_id_is_shown_as_text_and_the_page_asks_nothing_of_the_internet(tmp_path, page):
    name, requests = "<img src=x onerror=alert(1)>", []
    table = pd.DataFrame({"participant": name, "task": "simple", "trial": [1, 2], "left_sides": 3, "right_sides": 4})
    table.assign(weather="sun", response="sun", correct=1).to_csv(tmp_path / "t.csv", index=False)
    page.on("request", lambda request: requests.append(request.url))
    with serving(tmp_path / "t.csv", replay=20) as address:
        page.goto(address)
        expect(page).to_have_title(f"{name} · trial 2", timeout=60_000)
        assert page.text_content("h1") == name
        assert page.locator("img").count() == 0
    assert sorted(requests) == [address + file for file in ("", "live.css", "live.js")]


def counts(page, *names):
    return [float(page.text_content(f"#{name}")) for name in names]


@needs_screen
def test_a_browser_follows_a_card_sorting_session_and_ends_at_the_reports_counts(screen, page, tmp_path):
    study = init_study(tmp_path / "s", "wcst-human", BARE | {"trials": 9, "in_a_row": 2, "seed": 1})
    session = screen.start(study.folder, "--participant", "p01", "--pilot", "--live")
    page.goto(screen.address)
    task = CardSort(study.settings.criterion.rule, "other", random_stream(1, "p01", "pilot1", "main"))
    expect(page.locator("#keys")).to_contain_text("F2 pause", timeout=90_000)
    for trial, right in enumerate([1, 1, 0, 1, 1, 0, 0, 1, 1], start=1):
        task.answer(card := next(card for card in range(4) if task.is_correct(card) == right))
        answer(screen, ["Up", "Down", "Left", "Right"][card])
        expect(page).to_have_title(f"p01 · trial {trial}", timeout=30_000)
        if trial == 4:
            page.wait_for_selector("#raster", timeout=90_000)
            page.reload()
    assert session.wait(60) == 0, screen.output
    expect(page.locator("#offline")).to_contain_text("(Completed)", timeout=30_000)
    (row,) = analyze(study.folder, tmp_path / "out", pilots=True).wcst.participants.itertuples()
    reported = [row.trials, row.accuracy * row.trials, row.blocks, row.mean_trials_to_criterion]
    assert counts(page, "trials", "count-correct", "blocks", "mean") == reported == [9, 6, 2, 1.5]
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


@needs_screen
def test_a_browser_follows_a_weather_session_that_outlives_its_first_page(screen, page, tmp_path):
    changes = {"trials": 4, "tasks": ["simple"], "practice_trials": 0, "instructions": [], "start": "", "end": ""}
    study = init_study(tmp_path / "s", "wpt", QUICK | changes)
    session = screen.start(study.folder, "--participant", "p01", "--pilot", "--live")
    page.goto(screen.address)
    answer(screen, "Left")
    expect(page).to_have_title("p01 · trial 1", timeout=30_000)
    (server,) = psutil.Process(session.pid).children()
    assert server.nice() == 19
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    with serving(study.folder) as address:
        page.goto(address)
        for key in ("Right", "Left", "Right"):
            answer(screen, key)
        screen.see(is_text, "the question")
        time.sleep(0.2)
        screen.xdotool("type", "--delay", "40", "<b>sides</b>\r")
        assert session.wait(60) == 0, screen.output
        expect(page.locator("#phase")).to_have_text("Completed", timeout=30_000)
        assert read_record(next(study.folder.glob("data/*/*.csv")))["declarations"] == {"simple": "<b>sides</b>"}
        assert "sides</b>" not in page.inner_text("body")
        page.wait_for_selector("#favoured-simple", timeout=90_000)
    (run,) = analyze(study.folder, tmp_path / "out", pilots=True).wpt.runs.itertuples()
    assert counts(page, "trials", "count-no_choice", "accuracy-simple") == [run.trials, run.missed, 100 * run.accuracy]
    assert page.text_content("#favoured-simple") == run.best_model
