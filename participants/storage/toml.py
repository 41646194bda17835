"""TOML as people type it."""

import difflib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import read_text

MAX_BYTES = 200_000
_MOST_SLIPS = 200
_SETTING = re.compile(r"[^#]*[=\[]|\s*[\w.]+(\s*:\s*|\s+)\S+\s*(#.*)?$")  # or a try at one, as in trials: 40


def read_toml(path: Path, keys: Collection[str] = ()) -> dict[str, Any]:
    """A line that is not TOML is mended if its meaning is plain: TRUE, 0,5, a word without quotes, a title.

    A line that may be a try at one of the file's `keys` is never taken for a title.
    """
    lines = read_text(path, MAX_BYTES).split("\n")
    for _ in range(_MOST_SLIPS):
        try:
            return tomlkit.parse("\n".join(lines)).unwrap()
        except TOMLKitError as error:
            fault, at = error, min(error.line, len(lines)) - 1 if isinstance(error, ParseError) else 0
        is_title = not any(_SETTING.match(line) or _names_a_key(line, keys) for line in lines[: at + 1])
        if (mended := "" if is_title else _mend(lines[at])) == lines[at]:
            break
        lines[at] = mended
    raise RuleshiftError(
        f'{path} is not valid TOML: {fault}. Write a setting as in distance_cm = 57.5, text in "quotes", and a title '
        "or comment after #."
    )


def mend_value(text: str) -> str:
    """1,000 is left alone, since it could be either number."""
    if text.lower() in ("true", "false"):
        return text.lower()
    return text.replace(",", ".") if re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))", text) else text


def _names_a_key(line: str, keys: Collection[str]) -> bool:
    """As 'distance cm 85' and 'response by gaze' do: it has words of a key's name, and at most one other word."""
    sections = {key.partition(".")[0] for key in keys if "." in key}
    of_keys = {word for key in keys for word in key.rpartition(".")[2].split("_") if len(word) > 2}
    words = [word for word in re.findall(r"[a-z]{3,}", line.partition("#")[0].casefold()) if word not in sections]
    others = [word for word in words if not difflib.get_close_matches(word, of_keys, cutoff=0.85)]
    return len(others) < len(words) and len(others) <= 1


def _mend(line: str) -> str:
    if not (match := re.fullmatch(r"(\s*[\w.]+\s*=\s*)([^#\"']*?)(\s*(?:#.*)?)", line)):
        return line
    value = mend_value(match[2])
    if value == match[2]:
        value = re.sub("[“”„]", '"', f'"{value}"' if re.fullmatch(r"[^\W\d][\w-]*", value) else value)
    return match[1] + value + match[3]
