"""Which script plays a session, for its record."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.records import Record

_BUILT_IN = ("run_wcst.py", "run_wpt.py")
_PACKAGE = "ruleshift."


def describe_script(*functions: Callable[..., Any]) -> Record:
    """The `name`, `text` and `sha256` of the files that define these functions, and whether that is `built_in`.

    Our own modules are left out where the lab has written any of them. An unchanged copy counts as built-in.
    """
    defined = [function.func if isinstance(function, partial) else function for function in functions]
    by_the_lab = [function for function in defined if not function.__module__.startswith(_PACKAGE)]
    sources = dict(map(_source, by_the_lab or defined[:1]))
    text = "\n".join(sources.values())
    return {
        "name": " and ".join(sources),
        "built_in": text in _built_in_texts(),
        "sha256": hashlib.sha256(text.encode(errors="replace")).hexdigest(),
        "text": text,
    }


def check_same_kind(record: Record, script: Record) -> None:
    """Refuse to resume a copied script's session with the built-in one, or the reverse. A copy may be mended."""
    began_with = record.get("script")
    if not began_with or began_with["built_in"] == script["built_in"]:
        return
    is_mended_copy = began_with["built_in"] and began_with["name"] == script["name"]
    if not is_mended_copy:
        how = "`ruleshift run`" if began_with["built_in"] else f"its own script, {began_with['name']}"
        raise RuleshiftError(f"This session began with another script. Resume it with {how}, or --close it.")


def _source(function: Callable[..., Any]) -> tuple[str, str]:
    """The name and text of a function's file. A notebook has no file, and gives only the function itself."""
    for part in (sys.modules.get(function.__module__), function):
        try:
            return Path(inspect.getfile(part)).name, inspect.getsource(part)  # type: ignore[arg-type]
        except (OSError, TypeError):
            continue
    return getattr(function, "__name__", "unnamed"), ""


@cache
def _built_in_texts() -> list[str]:
    return [Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _BUILT_IN]
