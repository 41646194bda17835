"""A map while it is being suggested: its lines, each with a comment, and their text."""

import json
import re
import textwrap
from collections.abc import Iterable

from natsort import natsorted

from ruleshift.participants.importing.maps import OPEN

Value = str | int | list[str]
_HEADINGS = {
    "columns": "ours = theirs",
    "constants": "for a column that they lack",
    "values": "theirs = ours",
    "keep": "only rows with these values are trials",
    "unanswered": "trials with these values had no answer",
}
_MOST_EXAMPLES = 8


class Draft:
    """The section "" holds the lines above the first heading."""

    def __init__(self, by_number: bool) -> None:
        self._by_number = by_number
        self._sections: dict[str, dict[str, str]] = {"": {}, "columns": {}, "constants": {}, "keep": {}}
        self._last_remarks: list[str] = []

    def set(self, section: str, key: str, value: Value, comment: str = "") -> None:
        name = key if re.fullmatch(r"[A-Za-z0-9_]+", key) else _as_toml(key)
        line = f"{name} = {_as_toml(value)}"
        self._sections.setdefault(section, {})[key] = f"{line}  # {_printable(comment)}" if comment else line

    def ask(self, section: str, key: str, question: str) -> None:
        self.set(section, key, OPEN, question)

    def column(self, ours: str, theirs: str, comment: str = "") -> None:
        self.set("columns", ours, int(theirs) if self._by_number and theirs.isdigit() else theirs, comment)

    def remark(self, section: str, text: str) -> None:
        self._sections.setdefault(section, {})[text] = _as_comment(text)

    def last_remark(self, text: str) -> None:
        self._last_remarks.append(_as_comment(text))

    def text(self) -> str:
        order = ["", *_HEADINGS]
        paragraphs = []
        for section in sorted(self._sections, key=lambda name: order.index(name.partition(".")[0])):
            heading = [f"[{section}]  # {_HEADINGS[section.partition('.')[0]]}"] if section else []
            paragraphs.append("\n".join([*heading, *self._sections[section].values()]))
        return "\n\n".join([*paragraphs, "\n".join(self._last_remarks)]) + "\n"


def examples(values: Iterable[str]) -> str:
    """The first few distinct values, for a comment."""
    distinct = natsorted(set(values) - {""})
    shown = [value[:40] for value in distinct[:_MOST_EXAMPLES]]
    return ", ".join([*shown, "..."] if len(distinct) > _MOST_EXAMPLES else shown)


def _as_toml(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _as_comment(text: str) -> str:
    return textwrap.fill(_printable(text), 118, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
