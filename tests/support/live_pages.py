"""Watching a session's page without a server, and measuring it in a browser."""

import json
import re
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from queue import Queue

from ruleshift.analysis import live
from ruleshift.analysis.live.watcher import Watcher
from ruleshift.participants.sessions.live_state import LiveState, state_file

FILES = Path(live.__file__).parent


class AtOnce:
    """An executor with no background."""

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


class Clock:
    """Stands in for `time` in the live page's modules, so that a test need not wait."""

    def __init__(self, monkeypatch):
        self.now_s = 0.0
        for module in ("choosing", "heartbeat", "replay", "watcher"):
            monkeypatch.setattr(f"ruleshift.analysis.live.{module}.time", self)

    def monotonic(self):
        return self.now_s


def watch(path, **options):
    watcher = Watcher(path, AtOnce(), **options)
    watcher.poll()
    return watcher


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def shown(watcher, part):
    """A part of the page, as it reads."""
    return text_of(watcher.parts[part])


def replayed(path, clock, step_s):
    """All parts of the page at each step of a replay, up to its end."""
    watcher = watch(path, speed=1)
    pages = [dict(watcher.parts)]
    while not watcher.board.feed.record["ended"]:
        clock.now_s += step_s
        if watcher.poll():
            pages.append(dict(watcher.parts))
    return pages


def change_record(log, **facts):
    path = log.with_suffix(".json")
    path.write_text(json.dumps(json.loads(path.read_text()) | facts))


def publish(log, time_s, **changes):
    """Write a state, as a running session does."""
    state = LiveState(time_s, "Trials", "", [], {}, {}, {"pause": "F2"})._replace(**changes)
    state_file(log).parent.mkdir(exist_ok=True)
    state_file(log).write_text(json.dumps(state._asdict()))


@contextmanager
def serving(path, port=0, **options):
    stop = threading.Event()
    addresses = Queue()
    options |= {"stop": stop, "announce": addresses.put}
    thread = threading.Thread(target=live.serve, args=(path, port), kwargs=options)
    thread.start()
    try:
        yield addresses.get(timeout=60)
    finally:
        stop.set()
        thread.join()
