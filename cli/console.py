"""What the command prints, and how it fails."""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ruleshift.core.errors import RuleshiftError

if TYPE_CHECKING:
    import pandas as pd


def warn(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def print_table(table: "pd.DataFrame", if_empty: str = "") -> None:
    text = table.to_string(index=False, float_format="{:.4g}".format, na_rep="") if len(table) else if_empty
    print(_printable(text))


def _printable(text: str) -> str:
    """Control characters, which a cell of the registry could hold, are not passed to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def progress(stage: str) -> Callable[[Sequence[Any]], Iterable[Any]]:
    """A bar on a terminal, and nothing in a pipe."""
    from rich.console import Console  # rich takes a while to load, and most commands show no bar.
    from rich.progress import track

    console = Console(stderr=True)
    return lambda items: track(items, stage, console=console, transient=True, disable=not console.is_terminal)


def yield_the_processor() -> None:
    """Lower this process's priority, so that a session on the same computer always comes first."""
    import psutil

    psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if psutil.WINDOWS else 19)


def when_input_closes() -> threading.Event:
    """For a helper, which leaves Ctrl-C to the process that started it."""
    from ruleshift.core.operating_system import take_standard_input

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    descriptor = take_standard_input()
    closed = threading.Event()

    def wait() -> None:
        while os.read(descriptor, 1):
            pass
        closed.set()

    threading.Thread(target=wait, daemon=True).start()
    return closed


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with a message, not a traceback, where the user can put things right."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot take every ID
    try:
        yield
    except (OSError, RuleshiftError) as error:
        sys.exit(f"error: {error}")
