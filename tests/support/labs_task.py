"""The reversal-learning example as a lab's installed task, which a test may edit first."""

import importlib
import shutil
import sys
from contextlib import contextmanager
from unittest.mock import patch

from support.places import ROOT

EXAMPLE = ROOT / "examples" / "reversal" / "reversal"
MODULE = "labs_reversal.task"


class LabsTask:
    def __init__(self, folder):
        self.package = folder / "labs_reversal"
        self.entry_points = {"reversal": MODULE}
        shutil.copytree(EXAMPLE, self.package, ignore=shutil.ignore_patterns("__pycache__"))

    def edit(self, old, new, file="task.py"):
        """Change a file, and have the task imported anew, as it is by the lab's next command."""
        path = self.package / file
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        self.forget()

    def forget(self):
        sys.modules.pop(MODULE, None)
        sys.modules.pop(self.package.name, None)
        importlib.invalidate_caches()


@contextmanager
def installed_example(folder):
    task = LabsTask(folder)
    with (
        patch("ruleshift.core.task_parts._installed_tasks", lambda: task.entry_points),
        patch.object(sys, "path", [str(folder), *sys.path]),
        patch.object(sys, "dont_write_bytecode", True),
    ):
        try:
            yield task
        finally:
            task.forget()
