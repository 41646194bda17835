"""Drawing the parts of the page from the templates beside this file, and from the task's own. All text is escaped."""

from functools import cache
from pathlib import Path

import jinja2

from ruleshift.analysis.live.answers import RECENT, in_words
from ruleshift.analysis.live.board import Board
from ruleshift.analysis.live.status import Status

# Each part is a macro in session.html, and an element with that id in page.html.
_STATUS_PARTS = ("phase", "alerts", "keys")
_QUICK_PARTS = ("head", "gaze", "reward")
SLOW_PARTS = {"task", "answers"}


class Painter:
    def __init__(self) -> None:
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals |= {"RECENT": RECENT, "outcome_in_words": in_words}
        self._macros = vars(self._templates.get_template("session.html").module)
        self._task_macros = cache(self._load_macros)

    def session(self, board: Board, slow_parts: set[str]) -> dict[str, str]:
        """The parts that are quick to draw, and those of `SLOW_PARTS` that are asked for."""
        status = board.status
        title = f"{board.feed.record['participant']} · trial {board.answers.trial}"
        parts = {"title": f"Alert · {title}" if status.alerts else title}
        parts |= {name: self._draw(name, status) for name in _STATUS_PARTS}
        parts |= {name: self._draw(name, board, status) for name in _QUICK_PARTS}
        parts |= {name: self._draw(name, board, self._task_macros(board.view.template)) for name in slow_parts}
        parts["style"] = _stylesheet(board.view.stylesheet)
        return parts

    def no_session(self, name: str, problem: str) -> dict[str, str]:
        if problem:
            status = Status("silent", "Not followed", alerts=[problem])
        else:
            status = Status("ended", "Waiting for a session", "It appears here as soon as it starts.")
        parts = dict.fromkeys([*_QUICK_PARTS, *SLOW_PARTS], "")
        parts |= {part: self._draw(part, status) for part in _STATUS_PARTS}
        return parts | {"title": "ruleshift", "head": self._draw("study_name", name)}

    def _draw(self, macro: str, *arguments: object) -> str:
        return str(self._macros[macro](*arguments)).strip()

    def _load_macros(self, template: Path) -> object:
        return self._templates.from_string(template.read_text(encoding="utf-8")).module


@cache
def _stylesheet(path: Path | None) -> str:
    return path.read_text(encoding="utf-8") if path else ""
