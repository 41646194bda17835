"""Reading TOML files that people have typed, with the slips mended whose meaning is plain."""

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
_LIKE_A_SETTING = re.compile(
    r"""
      [^#]* [=\[]                                   # trials = 40, or [timing]
    | \s* [\w.]+ (\s*:\s*|\s+) \S+ \s* (\#.*)? $    # trials: 40, or trials 40
    """,
    re.VERBOSE,
)
_UNQUOTED_SETTING = re.compile(r"(?P<key>\s*[\w.]+\s*=\s*)(?P<value>[^#\"']*?)(?P<comment>\s*(?:#.*)?)")
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")  # not 1,000, which could be either number
_ONE_WORD = re.compile(r"[^\W\d][\w-]*")


def read_toml(path: Path, keys: Collection[str] = ()) -> dict[str, Any]:
    """Read a TOML file. A line that is not TOML is mended if it has TRUE, 0,5 or a word without quotes, or is a title.

    `keys` are the dotted names of the file's settings. A line that may be a try at one is never taken for a title.
    """
    lines = read_text(path, MAX_BYTES).split("\n")
    for _ in range(_MOST_SLIPS):
        try:
            return tomlkit.parse("\n".join(lines)).unwrap()
        except TOMLKitError as error:
            fault = error
        line_number = min(fault.line, len(lines)) if isinstance(fault, ParseError) else 1
        line = lines[line_number - 1]
        mended = "" if _is_title(lines[:line_number], keys) else _mend_line(line)
        if mended == line:
            break
        lines[line_number - 1] = mended
    raise RuleshiftError(
        f'{path} is not valid TOML: {fault}. Write a setting as in distance_cm = 57.5, text in "quotes", and a title '
        "or comment after #."
    )


def mend_value(text: str) -> str:
    """Turn TRUE into true, and 0,5 into 0.5. Anything else is returned as it is."""
    if text.lower() in ("true", "false"):
        return text.lower()
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text


def _mend_line(line: str) -> str:
    setting = _UNQUOTED_SETTING.fullmatch(line)
    if not setting:
        return line
    value = mend_value(setting["value"])
    if value == setting["value"] and _ONE_WORD.fullmatch(value):
        value = f'"{value}"'
    value = re.sub("[“”„]", '"', value)  # a word processor's quotes
    return setting["key"] + value + setting["comment"]


def _is_title(first_lines: list[str], keys: Collection[str]) -> bool:
    """Whether none of a file's first lines can have been meant as a setting."""
    return not any(_LIKE_A_SETTING.match(line) or _names_a_key(line, keys) for line in first_lines)


def _names_a_key(line: str, keys: Collection[str]) -> bool:
    """Whether a line has words from the name of a key and at most one other word, as 'viewing distance 85' has."""
    sections = set()
    key_words: set[str] = set()
    for key in keys:
        parts = key.split(".")
        if len(parts) > 1:
            sections.add(parts[0])
        key_words.update(word for word in parts[-1].split("_") if len(word) > 2)
    before_comment = line.partition("#")[0].casefold()
    words = [word for word in re.findall(r"[a-z]{3,}", before_comment) if word not in sections]
    other_words = [word for word in words if not difflib.get_close_matches(word, key_words, cutoff=0.85)]
    return len(other_words) < len(words) and len(other_words) <= 1
