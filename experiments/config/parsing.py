"""Reading settings from TOML and from KEY=VALUE pairs, with errors that name the key."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import tomlkit
from pydantic import BaseModel, ValidationError
from tomlkit.exceptions import TOMLKitError

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.toml import mend_value

Model = TypeVar("Model", bound=BaseModel)
Values = dict[str, Any]


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """The arguments of `--set`."""
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise RuleshiftError(f"--set {pair}: expected KEY=VALUE, such as trials=40.")
        changes[key.strip()] = value
    return changes


def flatten(values: Mapping[str, Any], prefix: str = "") -> Values:
    """Nested tables as one, with lower-case dotted keys."""
    flat: Values = {}
    for key, value in values.items():
        name = prefix + key.lower()
        found = flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        if twice := found.keys() & flat.keys():
            raise RuleshiftError(f"{min(twice)} is set twice. Keep one of the two.")
        flat |= found
    return flat


def keys_of(model: type[BaseModel]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        kinds: tuple[Any, ...] = (field.annotation, *get_args(field.annotation))
        section = next((kind for kind in kinds if hasattr(kind, "model_fields")), None)
        yield from (f"{name}.{key}" for key in keys_of(section)) if section else [name]


def resolve(changes: Mapping[str, Any], known: list[str], current: Values) -> Values:
    """Give each change its full key (`iti_s` is `timing.iti_s`) and, if it is typed text, its value."""
    resolved = {}
    for key, value in flatten(changes).items():
        matches = [key] if key in known else [name for name in known if name.endswith(f".{key}")]
        if len(matches) != 1:
            hint = f"Write {' or '.join(matches)}." if matches else _suggest(key, known)
            raise RuleshiftError(f"--set {key}: {'ambiguous' if matches else 'no such'} setting. {hint}")
        resolved[matches[0]] = _parse(matches[0], value, current.get(matches[0])) if isinstance(value, str) else value
    return resolved


def validate(model: type[Model], values: Values, changed: Values, path: Path) -> Model:
    """Build `model` from the flat `values` of the file `path`, and those `changed` for this command."""
    known = list(keys_of(model))
    if unknown := [key for key in values if key not in known]:
        raise RuleshiftError("\n".join(f"{path}: no such setting as {key}. {_suggest(key, known)}" for key in unknown))
    nested: Values = {}
    for key, value in (values | changed).items():
        if key in known:
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return model.model_validate(nested)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(part for part in problem["loc"] if isinstance(part, str))
            found = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
            reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            problems.append(f"{'--set' if key in changed else path}: {key or 'the settings'}{found}; {reason}.")
        raise RuleshiftError("\n".join(problems)) from None


def edit(document: tomlkit.TOMLDocument, changes: Values) -> str:
    """The document's text with `changes` made. A changed value is no longer marked as the paper's."""
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        table: Any = document.setdefault(section, tomlkit.table()) if section else document
        old = table.item(name) if name in table else None
        table[name] = value
        if old is not None and old.unwrap() != value and old.trivia.comment.startswith("# paper"):
            table.item(name).trivia.comment = f"# changed from {old.as_string()}, {old.trivia.comment[2:]}"
    return document.as_string()


def _parse(key: str, text: str, current: object) -> Any:
    if not isinstance(current, str | list) and re.fullmatch(r"\s*[1-9]\d*,\d+\s*", text):
        raise RuleshiftError(
            f"--set {key}: {text.strip()} could be two numbers or one. Give one, with a point for decimals, as in 1.5."
        )
    try:
        value = tomlkit.value(mend_value(text.strip())).unwrap()
    except TOMLKitError:
        value = text
    if isinstance(current, str) and not isinstance(value, str):
        return text
    if isinstance(current, list) and isinstance(value, str):  # schedules=uniform,mixed
        return [value] if key.startswith("texts.") else [word.strip(" '\"") for word in value.strip("[]").split(",")]
    return value


def _suggest(key: str, known: list[str]) -> str:
    leaves = {name.rpartition(".")[2]: name for name in known}
    close = difflib.get_close_matches(key.rpartition(".")[2], leaves, n=1)
    return f"Did you mean {leaves[close[0]]}?" if close else f"The settings are {', '.join(known)}."
