"""What the shared code asks of a task in order to run it, and where each task is found."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruleshift.core.task_parts import TaskParts
from ruleshift.experiments.config.settings import Settings

if TYPE_CHECKING:
    from ruleshift.experiments.agent import Agent


class Task:
    """How a task is set up and run.

    A new task derives from this class and sets the three attributes. Every method has a default.

    Attributes
    ----------
    name : str
        The name of the task's entry point, in lower-case letters and digits. It is part of each log's file name.
    settings : type
        The class that says what study.toml may hold. It derives from `Settings`.
    protocols : sequence of Path
        The TOML files from which a study can start. A protocol has the name of its file, which is the task's name,
        alone or followed by a hyphen and more. A file need not hold the settings that every task has.
    """

    name: str
    settings: type[Settings]
    protocols: Sequence[Path]

    def __repr__(self) -> str:
        return f"<Task {self.name}>"

    def conditions(self, settings: Any) -> list[dict[str, str]]:
        """List the cells of the design, over which participants are balanced.

        Parameters
        ----------
        settings : Settings
            The study's settings.

        Returns
        -------
        list of dict
            For each cell, the level of every between-participant factor, as text. The script finds a participant's
            cell in `Session.conditions`. By default there is one cell, with no factors.
        """
        return [{}]

    def planned_trials(self, settings: Any) -> int:
        """Count the trials of a whole session.

        Parameters
        ----------
        settings : Settings
            The study's settings.

        Returns
        -------
        int
            The number of trials, without practice. By default it is the setting ``trials``.
        """
        return settings.trials

    def agents(self, settings: Any) -> Mapping[str, Any]:
        """List the simulated participants that can play the task.

        Parameters
        ----------
        settings : Settings
            The study's settings.

        Returns
        -------
        mapping of str to agent
            Each agent, such as a subclass of `Agent`, under the name that ``--agent`` takes. By default there are none.
        """
        return {}

    def describe(self, settings: Mapping[str, Any]) -> str:
        """Describe the task in words, for the methods section of a report.

        Parameters
        ----------
        settings : mapping
            The settings in a session's record, nested as in study.toml.

        Returns
        -------
        str
            One or more full sentences.
        """
        return f"A session had up to {settings['trials']} trials."

    def chosen_option(self, row: Mapping[str, str]) -> int:
        """Tell which option was chosen on a logged trial. A resumed session gives this answer to the script again.

        Parameters
        ----------
        row : mapping of str to str
            The cells of a trial that has an answer, as text.

        Returns
        -------
        int
            The option as `Choice.option` counts it, from 0. By default it comes from the column ``choice``, which
            counts from 1.
        """
        return int(row["choice"]) - 1

    def earns_reward(self, row: Mapping[str, Any]) -> bool:
        """Tell whether a trial earns fluid. The pump gives it as the scene named "correct" appears.

        Parameters
        ----------
        row : mapping
            The cells that the script is saving, with the trial's ``outcome``.

        Returns
        -------
        bool
            By default the column ``rewarded``, if the script gives it as 0 or 1, and otherwise whether the answer
            was correct.
        """
        if row.get("rewarded") in (0, 1):
            return bool(row["rewarded"])
        return row["outcome"] == "correct"

    def before_resume(self, folder: Path, log: Path) -> None:
        """Prepare the study's own files before a session is resumed. By default nothing is done.

        A `RuleshiftError` is shown to the experimenter, and the session goes on.

        Parameters
        ----------
        folder : Path
            The study's folder.
        log : Path
            The log of the session, whose record still says how it was broken off.
        """

    def after_simulation(self, folder: Path, sessions: Sequence[tuple[Path, Mapping[str, str], "Agent"]]) -> None:
        """Save what an experimenter would add to the study after these sessions. By default nothing is saved.

        Parameters
        ----------
        folder : Path
            The study's folder.
        sessions : sequence of tuple
            For each session of those who were simulated to the end: its log, the participant's entry in the
            registry, and the agent as it was after its last trial.
        """


TASKS = TaskParts("TASK", Task, {"wcst": "ruleshift.experiments.wcst.task", "wpt": "ruleshift.experiments.wpt.task"})
