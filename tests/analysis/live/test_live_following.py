"""Which session the live page shows, and what it says once its server has gone."""

import os
import signal
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from ruleshift.analysis.live.choosing import LINGER_S
from ruleshift.experiments import init_study, simulate
from ruleshift.participants.sessions.live_state import state_file

from support.live_pages import Clock, change_record, publish, serving, shown, watch


class Rigs:
    """Sessions of one study, which publish a state each second for as long as they run."""

    def __init__(self, study, clock):
        init_study(study, "wpt", {"trials": 2})
        self._study = study
        self._clock = clock
        self._running = set()
        self._changes = 0
        self.page = watch(study)

    def start(self):
        (log,) = simulate(self._study, "rule")
        self.resume(log)
        return log

    def resume(self, log):
        self._note(log, None)
        self._running.add(log)
        publish(log, self._clock.now_s)

    def kill(self, log):
        self._running.remove(log)

    def end(self, log, how="completed"):
        self.kill(log)
        state_file(log).unlink()
        self._note(log, how)

    def shown_during(self, seconds):
        """The participant on the page after each second."""
        names = []
        for _ in range(int(seconds)):
            self._clock.now_s += 1
            for log in self._running:
                publish(log, self._clock.now_s)
            self.page.poll()
            names.append(shown(self.page, "head").split()[0])
        return names

    def _note(self, log, ended):
        change_record(log, ended=ended)
        self._changes += 1
        os.utime(log.with_suffix(".json"), (0, time.time() + self._changes))  # a disk's clock is coarse


@pytest.fixture
def rigs(tmp_path, monkeypatch):
    return Rigs(tmp_path, Clock(monkeypatch))


def test_the_page_stays_with_a_running_session_when_another_ends_or_starts(rigs):
    older = rigs.start()
    rigs.start()
    assert set(rigs.shown_during(3)) == {"rule-002"}
    rigs.end(older)
    assert set(rigs.shown_during(30)) == {"rule-002"}
    rigs.start()
    assert set(rigs.shown_during(30)) == {"rule-002"}


def test_a_page_that_opens_after_another_session_ended_finds_the_running_one(rigs, tmp_path):
    rigs.start()
    rigs.end(rigs.start())
    rigs.page = watch(tmp_path)
    assert set(rigs.shown_during(10)[1:]) == {"rule-001"}


def test_an_end_is_shown_for_a_while_before_a_session_that_was_running_already(rigs):
    first = rigs.start()
    rigs.shown_during(2)
    rigs.start()
    rigs.shown_during(5)
    rigs.end(first)
    assert set(rigs.shown_during(LINGER_S - 2)) == {"rule-001"}
    assert shown(rigs.page, "phase") == "Completed"
    assert set(rigs.shown_during(10)[4:]) == {"rule-002"}


@pytest.mark.parametrize("how", ["killed", "failed"])
def test_a_session_that_died_stays_with_its_alert_until_another_begins(rigs, how):
    first = rigs.start()
    rigs.shown_during(2)
    second = rigs.start()
    rigs.shown_during(5)
    if how == "killed":
        rigs.kill(first)
    else:
        rigs.end(first, how)
    assert set(rigs.shown_during(2 * LINGER_S)) == {"rule-001"}
    rigs.end(second, "escape")
    assert set(rigs.shown_during(10)) == {"rule-001"}
    assert shown(rigs.page, "alerts")
    rigs.resume(second)
    assert rigs.shown_during(2)[-1] == "rule-002"


def test_a_killed_sessions_state_does_not_hold_the_page(rigs, tmp_path):
    rigs.kill(rigs.start())
    rigs.end(rigs.start())
    rigs.page = watch(tmp_path)
    assert set(rigs.shown_during(2 * LINGER_S)) == {"rule-002"}


def test_the_page_that_a_run_starts_finds_its_session_on_a_drive_whose_clock_is_behind(rigs, tmp_path):
    rigs.end(rigs.start())
    rigs.page = watch(tmp_path, since=time.time() + 3600)
    assert shown(rigs.page, "phase").startswith("Waiting for a session")
    rigs.start()
    assert rigs.shown_during(2)[-1] == "rule-002"


def test_a_session_that_is_resumed_later_is_not_taken_for_a_silent_one(rigs):
    log = rigs.start()
    rigs.shown_during(2)
    rigs.end(log, "escape")
    rigs.shown_during(10)
    change_record(log, ended=None)  # the record is written before the first state
    rigs.shown_during(1)
    assert shown(rigs.page, "alerts") == ""


def test_a_page_whose_server_has_gone_says_so_even_after_the_sessions_end(simulated, page):
    study = simulated("wpt", "rule", trials=2)
    with serving(study) as address:
        page.goto(address)
        expect(page.locator("#phase")).to_have_text("Completed", timeout=60_000)
    expect(page.locator("#offline")).to_be_visible(timeout=30_000)
    expect(page.locator("#phase")).to_be_hidden()
    assert page.title() == "Not connected"
    with serving(study, port=int(address.split(":")[-1].strip("/"))):
        expect(page.locator("#phase")).to_be_visible(timeout=60_000)
        expect(page.locator("#offline")).to_be_hidden()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a signal that suspends a process")
def test_a_page_tells_a_server_that_hangs_from_one_that_has_no_news(tmp_path, page):
    init_study(tmp_path, "wpt")
    messages = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda message: messages.append(message)))
    command = [sys.executable, "-m", "ruleshift.cli", "live", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            deadline_s = time.monotonic() + 60
            while "{}" not in messages and time.monotonic() < deadline_s:
                page.wait_for_timeout(100)
            assert "{}" in messages
            server.send_signal(signal.SIGSTOP)
            expect(page.locator("#offline")).to_be_visible(timeout=30_000)
        finally:
            server.kill()
