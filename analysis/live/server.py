"""The live page's server: on loopback, for this computer's own pages only."""

import asyncio
import errno
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from tornado import httpserver, web, websocket

from ruleshift.analysis.live.watcher import Watcher
from ruleshift.core.errors import RuleshiftError

DEFAULT_PORT = 8350
_TICK_S = 0.04
_BEAT_S = 1.0  # a page hears from the server this often, news or not, and so can tell that it has gone
_FILES = {
    "": ("page.html", "text/html"),
    "live.css": ("live.css", "text/css"),
    "live.js": ("live.js", "text/javascript"),
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'"
)


class _Local(web.RequestHandler):
    """Another site's page comes under its own name, or says that it is cross-site. Any port will do, for ssh."""

    def prepare(self) -> None:
        foreign = self.request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if self.request.host_name not in ("127.0.0.1", "localhost") or (
            foreign and self.request.headers.get("Sec-Fetch-Dest") != "document"
        ):
            self.send_error(403)


class _File(_Local):
    def get(self, name: str) -> None:
        file, kind = _FILES[name]
        self.set_header("Content-Type", f"{kind}; charset=utf-8")
        self.set_header("Content-Security-Policy", _POLICY)
        self.write(Path(__file__).with_name(file).read_bytes())


class _Socket(_Local, websocket.WebSocketHandler):
    """Tornado refuses a socket whose Origin is not its Host."""

    def open(self, *_: str, **__: str) -> None:
        self.sent: dict[str, str] = {}
        self.sent_at_s = 0.0
        self.sending: asyncio.Future[None] | None = None
        self.set_nodelay(True)
        self.settings["pages"].add(self)

    def on_message(self, message: str | bytes) -> None:
        pass

    def on_close(self) -> None:
        self.settings["pages"].discard(self)

    def catch_up(self, parts: dict[str, str]) -> None:
        """A page that is slow to read skips updates, so none pile up."""
        if self.sending and not self.sending.done():
            return
        news = {name: html for name, html in parts.items() if self.sent.get(name) != html}
        if not news and time.monotonic() < self.sent_at_s + _BEAT_S:
            return
        with suppress(websocket.WebSocketClosedError):
            self.sending = self.write_message(json.dumps(news))
            # Asking for the error keeps asyncio from printing it, when a page is closed in mid-message.
            self.sending.add_done_callback(lambda done: done.cancelled() or done.exception())
            self.sent = dict(parts)
            self.sent_at_s = time.monotonic()


def serve(
    path: str | PathLike[str],
    port: int | None = None,
    *,
    participant: str | None = None,
    replay: float | None = None,
    models: str | PathLike[str] | None = None,
    since: float = 0,
    stop: threading.Event | None = None,
    announce: Callable[[str], None] = lambda address: print(f"Live page: {address}", flush=True),
) -> None:
    """Serve the live page, until Ctrl-C or until `stop` is set.

    Parameters
    ----------
    path : path
        A study folder, a session log or a trial table.
    port : int, optional
        By default 8350, or any free one if that is taken. The server listens on 127.0.0.1 only.
    participant : str, optional
        Follow only this participant's sessions.
    replay : float, optional
        Play finished trials back, at this many times their pace.
    models : path, optional
        A models.json to start from, in place of a fit to the participant's earlier sessions.
    since : float
        In a study, follow only the sessions that have been active since this Unix time, in seconds.
    stop : threading.Event, optional
        Setting it stops the server.
    announce : callable
        It is given the page's address. By default it prints it.
    """
    background = ThreadPoolExecutor(1)
    try:
        watcher = Watcher(path, background, participant=participant, speed=replay, models=models, since=since)
        with suppress(KeyboardInterrupt):
            asyncio.run(_run(watcher, _listen(port), stop or threading.Event(), announce))
    finally:
        background.shutdown(wait=False, cancel_futures=True)


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise RuleshiftError(f"port is {port}; expected 0 to 65535.")
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(0)
        raise RuleshiftError(
            f"Cannot listen on port {port or DEFAULT_PORT} ({os.strerror(error.errno or 0)}). Choose another."
        ) from error


async def _run(
    watcher: Watcher, listener: socket.socket, stop: threading.Event, announce: Callable[[str], None]
) -> None:
    pages: set[_Socket] = set()
    routes: list[Any] = [("/updates", _Socket), (r"/(|live\.css|live\.js)", _File)]
    server = httpserver.HTTPServer(web.Application(routes, pages=pages, log_function=lambda handler: None))
    listener.setblocking(False)
    server.add_socket(listener)
    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    try:
        last = False
        while not last:
            last = stop.is_set()
            watcher.poll()
            for page in list(pages):
                page.catch_up(watcher.parts)
            await asyncio.sleep(_TICK_S)
    finally:
        server.stop()
        for page in list(pages):
            page.close()
        await server.close_all_connections()
