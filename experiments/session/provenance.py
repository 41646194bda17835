"""Which script plays a session, for its record."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.scripts import SCRIPTS, Script
from ruleshift.participants.sessions.records import Record

_OUR_MODULES = "ruleshift."


def describe_script(script: Script, task: str) -> Record:
    """The `name`, `text` and `sha256` of a script's files, and whether it is `built_in`.

    Built-in means that it is the task's own script, or an unchanged copy of that. If the task is a lab's, its own
    script is also marked `lab_task`, since its text can change from one session to the next under one ruleshift.
    """
    sources = _sources(script)
    text = "\n".join(sources.values())
    is_tasks_own = script is SCRIPTS[task] or text == "\n".join(_sources(SCRIPTS[task]).values())
    description = {
        "name": " and ".join(sources),
        "built_in": is_tasks_own,
        "sha256": hashlib.sha256(text.encode(errors="replace")).hexdigest(),
        "text": text,
    }
    if is_tasks_own and task not in SCRIPTS.built_in:
        description["lab_task"] = True
    return description


def check_same_kind(record: Record, script: Record) -> None:
    """Refuse to resume a copied script's session with the task's own script, or the reverse. A copy may be mended."""
    began_with = record.get("script")
    if not began_with or began_with["built_in"] == script["built_in"]:
        return
    if not began_with["built_in"]:
        how = f"its own script, {began_with['name']}"
    elif began_with["name"] != script["name"]:
        how = "`ruleshift run`"
    else:  # it began as an unchanged copy, which has been mended since
        return
    raise RuleshiftError(f"This session began with another script. Resume it with {how}, or --close it.")


def _sources(script: Script) -> dict[str, str]:
    """The text of each file in which a lab has defined `play` or the screens; if there is none, of `play`'s file."""
    play = _without_arguments(script.play)
    screens = _without_arguments(script.screens)
    by_the_lab = [function for function in (play, screens) if not function.__module__.startswith(_OUR_MODULES)]
    return dict(_source(function) for function in by_the_lab or [play])


def _without_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.func if isinstance(function, partial) else function


def _source(function: Callable[..., Any]) -> tuple[str, str]:
    """The name and text of a function's file. A notebook has no file, and gives only the function itself."""
    for holder in (sys.modules.get(function.__module__), function):
        try:
            return Path(inspect.getfile(holder)).name, inspect.getsource(holder)  # type: ignore[arg-type]
        except (OSError, TypeError):
            continue
    return getattr(function, "__name__", "unnamed"), ""
