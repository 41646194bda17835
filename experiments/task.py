"""What the shared code asks of a task in order to run it, and where each task is found."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruleshift.core.task_parts import TaskParts
from ruleshift.experiments.config.settings import Settings
from ruleshift.participants.registry.allocation import Entry


class Task:
    """A task's settings, protocols, conditions and agents."""

    name: str
    settings: type[Settings]
    protocols: Sequence[Path]
    """TOML files. A protocol's name is that of its file."""

    def conditions(self, settings: Any) -> list[Entry]:
        """The combinations of between-participant factors."""
        return [{}]

    def planned_trials(self, settings: Any) -> int:
        """In a session, without practice."""
        return settings.trials

    def agents(self, settings: Any) -> Mapping[str, Any]:
        """The simulated participants that can play it, by name."""
        return {}

    def describe(self, settings: Mapping[str, Any]) -> str:
        """The task in words, for the report's methods, from the settings in a session's record."""
        return f"A session had up to {settings['trials']} trials."


TASKS = TaskParts[Task]("TASK", {"wcst": "ruleshift.experiments.wcst.task", "wpt": "ruleshift.experiments.wpt.task"})
