"""Trial scripts: what one is, where each task's is found, and loading a lab's copy from its file."""

import sys
import traceback
import zlib
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.task_parts import TaskParts

if TYPE_CHECKING:
    from ruleshift.experiments.screens import Screens
    from ruleshift.experiments.session import Session


class Script(NamedTuple):
    """What plays the sessions of a task.

    Parameters
    ----------
    columns : sequence of str
        The columns that the script writes to the log, beside those that every log has.
    screens : callable
        Given the study's settings, it returns the task's `Screens`. This is usually the class itself.
    play : callable
        Given the `Session`, the settings and the screens, it plays a session from the instructions to the last trial.
    """

    columns: Sequence[str]
    screens: Callable[[Any], "Screens"]
    play: Callable[["Session", Any, Any], None]

    def screens_for(self, settings: Any) -> "Screens":
        """Make the script's screens, or say that the script is for another task than the study's.

        Parameters
        ----------
        settings : Settings
            The study's settings.

        Returns
        -------
        Screens
            What `screens` returns.
        """
        try:
            return self.screens(settings)
        except AttributeError as error:
            raise RuleshiftError(
                f"The script does not fit the protocol {settings.protocol}: {error}. Is it for another task?"
            ) from error


SCRIPTS = TaskParts(
    "SCRIPT", Script, {"wcst": "ruleshift.experiments.run_wcst", "wpt": "ruleshift.experiments.run_wpt"}
)


def load_script(path: str | PathLike[str]) -> Script:
    """Load a lab's copy of a trial script, without running its ``__main__`` block.

    The file is Python code and is executed, so load only a script that you trust.

    Parameters
    ----------
    path : str or path
        The file, which defines ``SCRIPT``. It may import modules that lie beside it.

    Returns
    -------
    Script
        The file's ``SCRIPT``. A session's record gets the file's name and text.
    """
    path = Path(path)
    if not path.is_file():
        raise RuleshiftError(f"There is no script {path}. Name a Python file that defines SCRIPT.")
    file = path.absolute()
    try:
        module = _execute(file)
    except SystemExit as error:
        raise RuleshiftError(
            f'{path} ends the program as it is loaded. Put what starts a session under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:  # a lab's own code can fail in any way
        raise RuleshiftError(f"{path} cannot be loaded: {_describe_failure(error, file)}") from error
    script = getattr(module, "SCRIPT", None)
    if not isinstance(script, Script):
        raise RuleshiftError(f"{path} is no trial script: it lacks the line SCRIPT = Script(columns, screens, play).")
    return script


def _execute(file: Path) -> ModuleType:
    """Run a file as a module. Its name hides no other module, whatever the file is called."""
    module = ModuleType(f"_copied_script_{zlib.crc32(bytes(file)):08x}")
    module.__file__ = str(file)
    # Compiling it here, instead of importing it, leaves no __pycache__ that could outlast an edit.
    code = compile(file.read_bytes(), file, "exec")
    sys.modules[module.__name__] = module  # the session's record finds the script's text through this
    sys.path.insert(0, str(file.parent))
    try:
        exec(code, vars(module))
    finally:
        sys.path.remove(str(file.parent))
    return module


def _describe_failure(error: Exception, file: Path) -> str:
    description = f"{type(error).__name__}: {error}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    if lines:
        return f"{description} (line {lines[-1]})"
    return description
