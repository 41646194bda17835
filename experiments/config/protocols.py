"""The commented TOML files from which a new study starts: a task's protocol, the defaults, and the rig's file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.parsing import Layer, Values, flatten

DEFAULTS = Path(__file__).with_name("defaults.toml")
RIG_TEMPLATE = Path(__file__).with_name("rig.toml")
_WHOLE_TABLES = (tomlkit.TOMLDocument, Table)  # of a table written as dotted keys, tomlkit gives no comments


def template(path: Path) -> tomlkit.TOMLDocument:
    """One of these files, with its comments."""
    return tomlkit.parse(path.read_text(encoding="utf-8-sig"))


def read_layer(path: Path) -> Layer:
    """The values in one of these files."""
    try:
        return Layer(str(path), _flat_values(path.read_text(encoding="utf-8-sig")))
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise RuleshiftError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def study_text(protocol: Path, changes: Values) -> str:
    """A new study.toml: the protocol's file, the defaults for what that leaves out, and then the changes."""
    document = template(protocol)
    if document.get("protocol") != protocol.stem:
        document["protocol"] = protocol.stem
    _add_what_is_missing(document, template(DEFAULTS))
    return _with_changes(document, changes)


def rig_text(changes: Values) -> str:
    """A new rig.toml."""
    return _with_changes(template(RIG_TEMPLATE), changes)


@cache
def _flat_values(text: str) -> Values:
    """A study is loaded once for each participant who has settings of their own, and parsing takes most of that."""
    return flatten(tomlkit.parse(text).unwrap())


def _add_what_is_missing(table: Any, defaults: Any) -> None:
    spellings = {key.lower(): key for key in table}
    for key in defaults:
        default = defaults.item(key)  # the value with its comment
        if key not in spellings:
            table[key] = default
        elif isinstance(default, Mapping):
            _add_what_is_missing(table[spellings[key]], default)


def _with_changes(document: tomlkit.TOMLDocument, changes: Values) -> str:
    """The document's text with the changes made. A changed value is no longer marked as the paper's."""
    for key, value in changes.items():
        *sections, name = key.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table())
        old = table.item(name) if isinstance(table, _WHOLE_TABLES) and name in table else None
        table[name] = value
        if old is not None and old.unwrap() != value and old.trivia.comment.startswith("# paper"):
            table.item(name).trivia.comment = f"# changed from {old.as_string()}, {old.trivia.comment[2:]}"
    return document.as_string()
