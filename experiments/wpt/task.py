"""The weather prediction task, as the shared code sees it."""

from collections.abc import Mapping
from itertools import permutations, product
from pathlib import Path
from typing import Any

from ruleshift.experiments.task import Task
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.participants.registry.allocation import Entry


class WeatherPrediction(Task):
    name = "wpt"
    settings = WptSettings
    protocols = (Path(__file__).with_name("wpt.toml"),)

    def conditions(self, settings: WptSettings) -> list[Entry]:
        design = product(settings.schedules, permutations(settings.tasks))
        return [{"schedule": schedule, "tasks": " ".join(order)} for schedule, order in design]

    def planned_trials(self, settings: WptSettings) -> int:
        return settings.trials * len(settings.tasks)

    def describe(self, settings: Mapping[str, Any]) -> str:
        timing = settings["timing"]
        return (
            f"The tasks ({', '.join(settings['tasks'])}) had {settings['trials']} trials each, under the "
            f"{settings['weather']} weather map, with the schedule ({', '.join(settings['schedules'])}) between "
            f"participants. Fixation took {timing['fixation_s']:g} s and the forecast "
            f"up to {timing['decision_s']:g} s; the answer was shown for {timing['answer_s']:g} s, "
            f"and the weather for {timing['feedback_s']:g} s."
        )


TASK = WeatherPrediction()
