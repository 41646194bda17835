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


def _as_spelt_in(table: Any, key: str) -> str:
    """Keys are read in any letter case, so a file may have this one with capitals."""
    return next((spelling for spelling in table if spelling.lower() == key), key)


def _add_what_is_missing(table: Any, defaults: Any) -> None:
    for key in defaults:
        default = defaults.item(key)  # the value with its comment
        spelling = _as_spelt_in(table, key)
        if spelling not in table:
            table[key] = default
        elif isinstance(default, Mapping):
            _add_what_is_missing(table[spelling], default)


def _with_changes(document: tomlkit.TOMLDocument, changes: Values) -> str:
    """The document's text with the changes made. A changed value is no longer marked as the paper's."""
    for key, value in changes.items():
        *sections, name = key.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(_as_spelt_in(table, section), tomlkit.table())
        name = _as_spelt_in(table, name)
        old = _with_comment(table, name)
        table[name] = value
        if old is not None and old.unwrap() != value and old.trivia.comment.startswith("# paper"):
            _with_comment(table, name).trivia.comment = f"# changed from {old.as_string()}, {old.trivia.comment[2:]}"
    return document.as_string()


def _with_comment(table: Any, key: str) -> Any:
    """A key's value with its comment. None if there is no such key, or if its table is written as dotted keys."""
    if isinstance(table, tomlkit.TOMLDocument | Table) and key in table:
        return table.item(key)
    return None
