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
    """The lines of a map, by section and key. The section "" holds the lines above the first heading."""

    def __init__(self, by_number: bool) -> None:
        self._by_number = by_number
        self._sections: dict[str, dict[str, str]] = {"": {}, "columns": {}, "constants": {}, "keep": {}}
        self._last_remarks: list[str] = []

    def set(self, section: str, key: str, value: Value, comment: str = "") -> None:
        """Write the line for this key, in place of any earlier one."""
        name = key if re.fullmatch(r"[A-Za-z0-9_]+", key) else _as_toml(key)
        line = f"{name} = {_as_toml(value)}"
        if comment:
            line += f"  # {_printable(comment)}"
        self._sections.setdefault(section, {})[key] = line

    def ask(self, section: str, key: str, question: str) -> None:
        """Leave this key for a person to decide."""
        self.set(section, key, OPEN, question)

    def column(self, ours: str, theirs: str, comment: str = "") -> None:
        """Write which of their columns is this one of ours."""
        is_number = self._by_number and theirs.isdigit()
        self.set("columns", ours, int(theirs) if is_number else theirs, comment)

    def remark(self, section: str, text: str) -> None:
        """Write a comment on a line of its own."""
        self._sections.setdefault(section, {})[text] = _as_comment(text)

    def last_remark(self, text: str) -> None:
        """Write a comment at the end of the map."""
        self._last_remarks.append(_as_comment(text))

    def text(self) -> str:
        """The map as TOML."""
        paragraphs = ["\n".join(self._sections[""].values())]
        for kind, explanation in _HEADINGS.items():
            for section, lines in self._sections.items():
                if section.partition(".")[0] == kind:  # A section such as values.choice is of the kind values.
                    paragraphs.append("\n".join([f"[{section}]  # {explanation}", *lines.values()]))
        paragraphs.append("\n".join(self._last_remarks))
        return "\n\n".join(paragraphs) + "\n"


def examples(values: Iterable[str]) -> str:
    """The first few distinct values, for a comment."""
    distinct = natsorted(set(values) - {""})
    shown = [value[:40] for value in distinct[:_MOST_EXAMPLES]]
    if len(distinct) > _MOST_EXAMPLES:
        shown.append("...")
    return ", ".join(shown)


def _as_toml(value: Value) -> str:
    """JSON's strings and lists are valid TOML, but for the delete character, which TOML wants escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _as_comment(text: str) -> str:
    return textwrap.fill(_printable(text), 118, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
