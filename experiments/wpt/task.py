"""The weather prediction task, as the shared code sees it."""

from collections.abc import Mapping, Sequence
from itertools import permutations, product
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.task import Task
from ruleshift.experiments.wpt.rules import WEATHER
from ruleshift.experiments.wpt.settings import WptSettings


class WeatherPrediction(Task):
    name = "wpt"
    settings = WptSettings
    protocols = (Path(__file__).with_name("wpt.toml"),)

    def conditions(self, settings: WptSettings) -> list[dict[str, str]]:
        design = product(settings.schedules, permutations(settings.tasks))
        return [{"schedule": schedule, "tasks": " ".join(order)} for schedule, order in design]

    def planned_trials(self, settings: WptSettings) -> int:
        return settings.trials * len(settings.tasks)

    def agents(self, settings: WptSettings) -> Mapping[str, Any]:
        from ruleshift.experiments.wpt.agents import agents  # a real session has no need to import them

        return agents(settings)

    def describe(self, settings: Mapping[str, Any]) -> str:
        timing = settings["timing"]
        return (
            f"The tasks ({', '.join(settings['tasks'])}) had {settings['trials']} trials each, under the "
            f"{settings['weather']} weather map, with the schedule ({', '.join(settings['schedules'])}) between "
            f"participants. Fixation took {timing['fixation_s']:g} s and the forecast "
            f"up to {timing['decision_s']:g} s; the answer was shown for {timing['answer_s']:g} s, "
            f"and the weather for {timing['feedback_s']:g} s."
        )

    def chosen_option(self, row: Mapping[str, str]) -> int:
        if "choice" in row:  # a copied script that moves the answers about logs the place that was chosen
            return super().chosen_option(row)
        return WEATHER.index(row["response"])

    def before_resume(self, folder: Path, log: Path) -> None:
        """A half-typed reply may be typed further now, so a score that it has must say which text was scored."""
        from ruleshift.participants.declarations import tie_scores_to_replies

        try:
            tie_scores_to_replies(folder, log)
        except RuleshiftError as error:
            advice = "If this session's half-typed reply has been scored, score it again afterwards."
            raise RuleshiftError(f"{error} {advice}") from error

    def after_simulation(self, folder: Path, sessions: Sequence[tuple[Path, Mapping[str, str], Agent]]) -> None:
        """An agent types no reply. It is scored by its attribute `declares`: whether it would state the rule."""
        from ruleshift.participants.declarations import save_scores

        scores = {}
        for log, entry, agent in sessions:
            for complexity in entry["tasks"].split():
                scores[log.stem, complexity] = int(getattr(agent, "declares", False))
        if scores:
            save_scores(folder, scores)


TASK = WeatherPrediction()
