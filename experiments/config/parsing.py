"""Reading settings from TOML and from KEY=VALUE pairs, with errors that name the key and where it was set."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from tomlkit.exceptions import TOMLKitError

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.toml import mend_value

Model = TypeVar("Model", bound=BaseModel)
Values = dict[str, Any]
"""Settings by their full keys, such as ``timing.fixation_s``."""
COMMAND_LINE = "--set"


class SettingsError(RuleshiftError):
    """One or more settings are wrong. `problems` has a message for each."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Layer(NamedTuple):
    """The settings that come from one place. An error message names that place by its `origin`."""

    origin: str
    values: Values


def parse_pairs(pairs: Iterable[str], origin: str = COMMAND_LINE) -> dict[str, str]:
    """Split each KEY=VALUE into its key and its text."""
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise RuleshiftError(f"{origin} {pair}: expected KEY=VALUE, such as trials=40.")
        changes[key.strip()] = value
    return changes


def flatten(values: Mapping[str, Any], prefix: str = "") -> Values:
    """Nested tables as one, with lower-case dotted keys."""
    flat: Values = {}
    for key, value in values.items():
        name = prefix + key.lower()
        found = flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        set_twice = found.keys() & flat.keys()
        if set_twice:
            raise RuleshiftError(f"{min(set_twice)} is set twice. Keep one of the two.")
        flat |= found
    return flat


def merge(layers: Iterable[Layer]) -> Values:
    """Each key's value in the last layer that has it."""
    values: Values = {}
    for layer in layers:
        values |= layer.values
    return values


def keys_of(model: type[BaseModel], *, required_only: bool = False) -> Iterator[str]:
    """The full key of each of the model's settings, or only of those that have no default in the class."""
    for name, field in model.model_fields.items():
        if required_only and not field.is_required():
            continue
        section = _section_class(field)
        if section is None:
            yield name
        else:
            for key in keys_of(section, required_only=required_only):
                yield f"{name}.{key}"


def resolve(changes: Mapping[str, Any], origin: str, known: Sequence[str], current: Values) -> Layer:
    """Give each change its full key (`fixation_s` is `timing.fixation_s`) and, if it is typed text, its value."""
    resolved = {}
    for key, value in flatten(changes).items():
        full_key = _full_key(key, known, origin)
        if isinstance(value, str):
            value = _parse_typed(value, full_key, current.get(full_key), origin)
        resolved[full_key] = value
    return Layer(origin, resolved)


def refuse_unknown_keys(layer: Layer, known: Sequence[str]) -> None:
    unknown = [key for key in layer.values if key not in known]
    if unknown:
        raise SettingsError(*(f"{layer.origin}: no such setting as {key}. {_suggest(key, known)}" for key in unknown))


def validate(model: type[Model], layers: Sequence[Layer], file: Path) -> Model:
    """Build the model from those keys of the layers that are its own.

    A wrong value is blamed on the layer that it came from. Values that are wrong only together are blamed on `file`.
    """
    known = set(keys_of(model))
    values = {key: value for key, value in merge(layers).items() if key in known}
    try:
        return model.model_validate(_nest(values))
    except ValidationError as error:
        raise SettingsError(*(_explain(problem, layers, file) for problem in error.errors())) from None


def _section_class(field: FieldInfo) -> type[BaseModel] | None:
    """The class of a field that is a table of settings, even an optional one. None for a single setting."""
    candidates: tuple[Any, ...] = (field.annotation, *get_args(field.annotation))
    for candidate in candidates:
        if hasattr(candidate, "model_fields"):
            return candidate
    return None


def _nest(values: Values) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        table = nested
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    return nested


def _explain(problem: Mapping[str, Any], layers: Sequence[Layer], file: Path) -> str:
    """Put one of pydantic's findings as a sentence."""
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    origin = str(file)
    for layer in layers:
        if key in layer.values:
            origin = layer.origin
    subject = key or "the settings"
    if not isinstance(problem["input"], dict):
        subject += f" is {problem['input']!r}"
    if problem["type"] == "value_error":  # one of our own checks
        reason = str(problem["ctx"]["error"])
    else:
        reason = problem["msg"].replace("Input should", "it should")
    return f"{origin}: {subject}; {reason}."


def _full_key(key: str, known: Sequence[str], origin: str) -> str:
    if key in known:
        return key
    matches = [name for name in known if name.endswith(f".{key}")]
    if not matches:
        raise RuleshiftError(f"{origin} {key}: no such setting. {_suggest(key, known)}")
    if len(matches) > 1:
        raise RuleshiftError(f"{origin} {key}: ambiguous setting. Write {' or '.join(matches)}.")
    return matches[0]


def _parse_typed(text: str, key: str, current: object, origin: str) -> Any:
    """Read typed text as TOML would. The setting's `current` value tells whether text or a list is meant."""
    if not isinstance(current, str | list) and re.fullmatch(r"\s*[1-9]\d*,\d+\s*", text):
        raise RuleshiftError(
            f"{origin} {key}: {text.strip()} could be two numbers or one. Give one, with a point for decimals, as in "
            "1.5."
        )
    try:
        value = tomlkit.value(mend_value(text.strip())).unwrap()
    except TOMLKitError:
        value = text
    if isinstance(current, str) and not isinstance(value, str):
        return text
    if isinstance(current, list) and isinstance(value, str):
        if key.startswith("texts."):  # a single page, whose commas belong to its sentences
            return [value]
        return [word.strip(" '\"") for word in value.strip("[]").split(",")]
    return value


def _suggest(key: str, known: Sequence[str]) -> str:
    by_short_key = {name.rpartition(".")[2]: name for name in known}
    close = difflib.get_close_matches(key.rpartition(".")[2], by_short_key, n=1)
    if close:
        return f"Did you mean {by_short_key[close[0]]}?"
    return f"The settings are {', '.join(known)}."
