"""PsychoPy's dialog, for a run that names no participant.

It has a process of its own: Qt ends the whole program if it cannot reach the screen, and would stay loaded
through the session.
"""

import html
import json
import subprocess
import sys
from typing import Any

from ruleshift.core.errors import RuleshiftError


def ask(text: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Show a dialog, and return the values of its `fields`. A list is a menu, and True or False a check box."""
    program = f"from {__name__} import _show; _show()"
    shown = subprocess.run(
        [sys.executable, "-c", program], input=json.dumps([text, fields]), capture_output=True, text=True
    )
    if shown.returncode:
        cause = next((line for line in shown.stderr.splitlines() if "Error" in line or "qt." in line), "")
        raise RuleshiftError(f"The dialog cannot open ({cause.strip()}). Name the participant with --participant.")
    values = json.loads(shown.stdout.splitlines()[-1])  # PsychoPy may have printed other lines before it
    if values is None:
        raise RuleshiftError("Cancelled. No session was started.")
    return values


def _show() -> None:
    from psychopy.gui.qtgui import Dlg

    text, fields = json.load(sys.stdin)
    dialog = Dlg(title="ruleshift")
    dialog.addText(f"<qt>{html.escape(text)}</qt>")
    for name, initial in fields.items():
        if isinstance(initial, list):
            dialog.addField(name, choices=initial)
        else:
            dialog.addField(name, initial=initial)
    values = dialog.show()
    answers = {name: values[name] for name in fields} if values else None
    print("\n" + json.dumps(answers))
