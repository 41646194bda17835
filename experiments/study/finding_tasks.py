"""Finding the task to which a protocol belongs, and saying clearly what is wrong with a lab's own task."""

import re
from itertools import accumulate
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config import parsing, protocols
from ruleshift.experiments.config.rig_settings import RigSettings
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.task import TASKS, Task

# A log is named participant_task_session.csv. An ID may have underscores, and some systems ignore letter case.
_TASK_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


def find_protocol(protocol: str, study_file: Path) -> tuple[Task, Path]:
    """The task that has this protocol, and the protocol's file.

    A protocol's name begins with its task's. So no other task is loaded, and no other task can take its place.
    """
    for name in accumulate(protocol.split("-"), lambda start, word: f"{start}-{word}"):
        if name in TASKS:
            task = load_task(name)
            for path in task.protocols:
                if path.stem == protocol:
                    _check_protocol(task, path)
                    return task, path
    raise RuleshiftError(f"{study_file}: protocol is {protocol!r}; {_what_is_installed()}")


def load_task(name: str) -> Task:
    """The task of this name, if it has what a task needs."""
    task = TASKS[name]
    problem = _problem_with(task, name)
    if problem:
        raise RuleshiftError(f"The task {name!r} cannot be used: {problem}.")
    return task


def _problem_with(task: Task, entry_point: str) -> str | None:
    for attribute in ("name", "settings", "protocols"):
        if not hasattr(task, attribute):
            return f"its class does not set `{attribute}`"
    if task.name != entry_point:
        return f"its class has name = {task.name!r}, which must be the name of its entry point"
    if not _TASK_NAME.fullmatch(task.name):
        return "its name is part of each log's file name, so use only lower-case letters, digits and hyphens"
    return _problem_with_settings(task) or _problem_with_protocols(task)


def _problem_with_settings(task: Task) -> str | None:
    if not (isinstance(task.settings, type) and issubclass(task.settings, Settings)):
        return "its `settings` must be a class that derives from Settings"
    keys = set(parsing.keys_of(task.settings))
    if not any(key.startswith("keys.") for key in keys):
        return "its settings name no keys. Give them a field `keys`, whose class derives from Keys"
    shared_with_the_rig = keys.intersection(parsing.keys_of(RigSettings))
    if shared_with_the_rig:
        return f"its setting {min(shared_with_the_rig)} is also one of rig.toml. Give it another name"
    return None


def _problem_with_protocols(task: Task) -> str | None:
    paths = task.protocols
    if not (isinstance(paths, list | tuple) and paths and all(isinstance(path, Path) for path in paths)):
        return 'its `protocols` must be a tuple of paths, as in (Path(__file__).with_name("name.toml"),)'
    for path in paths:
        is_named_after_the_task = path.stem == task.name or path.stem.startswith(f"{task.name}-")
        if not is_named_after_the_task or path.stem != path.stem.lower():
            return f"name its protocol file {path.name} like {task.name}.toml or {task.name}-short.toml, in lower case"
    return None


def _check_protocol(task: Task, path: Path) -> None:
    if not path.is_file():
        raise RuleshiftError(
            f"The task {task.name!r} lacks its protocol file {path}. If the file is in the task's source, list it "
            "under package-data in pyproject.toml, and install the task again."
        )
    layer = protocols.read_layer(path)
    parsing.refuse_unknown_keys(layer, list(parsing.keys_of(task.settings)))
    given = {"protocol", *protocols.read_layer(protocols.DEFAULTS).values, *layer.values}
    missing = [key for key in parsing.keys_of(task.settings, required_only=True) if key not in given]
    if missing:
        raise RuleshiftError(f"{path} gives no value for {', '.join(missing)}, which {task.settings.__name__} needs.")


def _what_is_installed() -> str:
    """The protocols that can be used, and why any task cannot, since the one that was wanted may be among those."""
    names = []
    failures = []
    for name in TASKS:
        try:
            names += [path.stem for path in load_task(name).protocols]
        except RuleshiftError as error:
            failures.append(str(error))
    return " ".join([f"expected one of {', '.join(names)}.", *failures])
