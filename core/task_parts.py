"""Finding a part of a task by the task's name, whether the task is built in or a lab's own.

A lab's task is one module, which an installed package lists under the entry point group ``ruleshift.tasks``.
Nothing is ever imported from a study's folder, so reading someone else's data runs none of their code.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module, metadata
from typing import TypeVar

from ruleshift.core.errors import RuleshiftError

Part = TypeVar("Part")
ENTRY_POINT_GROUP = "ruleshift.tasks"


class TaskParts(Mapping[str, Part]):
    """One part of every task, by the task's name. A task's module is imported when its part is first asked for.

    Parameters
    ----------
    attribute : str
        The name that the part has in a task's module, such as ``"SCHEMA"``.
    kind : type
        The class of which the part is an instance.
    built_in : dict of str to str
        The module that holds the part, for each built-in task.
    """

    def __init__(self, attribute: str, kind: type[Part], built_in: Mapping[str, str]) -> None:
        self.attribute = attribute
        self.kind = kind
        self.built_in = built_in

    def __getitem__(self, task: str) -> Part:
        if task in self.built_in:
            return getattr(import_module(self.built_in[task]), self.attribute)
        if task not in _installed_tasks():
            raise RuleshiftError(
                f"The task {task!r} is not installed; expected one of {', '.join(self)}. "
                "Install the package that defines it."
            )
        return self._load_labs_part(task, module=_installed_tasks()[task])

    def _load_labs_part(self, task: str, module: str) -> Part:
        problem = f"The task {task!r} has no usable {self.attribute} in its module {module}"
        try:
            part = getattr(import_module(module), self.attribute)
        except (Exception, SystemExit) as error:  # a lab's own code can fail in any way
            raise RuleshiftError(f"{problem}: {error!r}") from error
        if not isinstance(part, self.kind):
            raise RuleshiftError(f"{problem}: it is {part!r}, and must be an instance of {self.kind.__name__}")
        return part

    def __contains__(self, task: object) -> bool:
        return task in self.built_in or task in _installed_tasks()

    def __iter__(self) -> Iterator[str]:
        """The built-in tasks come first, so a search that ends among them never looks at installed packages."""
        yield from self.built_in
        yield from (task for task in _installed_tasks() if task not in self.built_in)

    def __len__(self) -> int:
        return len({*self.built_in, *_installed_tasks()})


@cache
def _installed_tasks() -> dict[str, str]:
    points = metadata.entry_points(group=ENTRY_POINT_GROUP)
    return {point.name: point.value.partition(":")[0] for point in sorted(points, key=lambda point: point.name)}
