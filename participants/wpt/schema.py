"""The columns of a weather table, and its checks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ruleshift.participants.schema import Column, Schema
from ruleshift.participants.schema.shared_checks import refuse_changes, values_differ
from ruleshift.participants.storage.parsing import probability, refuse
from ruleshift.participants.wpt.classic_design import refuse_four_cue_weather
from ruleshift.participants.wpt.labels import check_weather

_WEATHER = ("sun", "rain")
_SIDES = range(3, 8)
_COLUMNS = [
    Column("weather_map", "The name of the map from patterns to the probability of Sun.", str, required=False),
    Column(
        "task", "simple (Sun for equal sides) or complex (Sun where the sides add up to 10).", ("simple", "complex")
    ),
    Column("task_order", "Whether this task came first or second.", range(1, 3), required=False, read=False),
    Column(
        "schedule",
        "How patterns were ordered: uniform, interval or mixed.",
        ("uniform", "interval", "mixed"),
        required=False,
    ),
    Column("left_sides", "The number of sides of the left shape.", _SIDES),
    Column("right_sides", "The number of sides of the right shape.", _SIDES),
    Column("weather", "The weather that came: sun or rain.", _WEATHER, may_be_empty=True),
    Column("response", "The forecast: sun or rain.", _WEATHER, may_be_empty=True),
    Column(
        "p_sun",
        "The pattern's probability of Sun.",
        float,
        required=False,
        parser=probability,
        expected="a probability, from 0 to 1",
    ),
    Column(
        "declared",
        "1 if the typed reply after this task was scored as stating its rule, and otherwise 0.",
        bool,
        required=False,
    ),
]


class WeatherSchema(Schema):
    """A session has a run of each complexity, which the column `task` names. A typed reply follows each run."""

    meanings: ClassVar = {
        "trial": "Counts main trials from 1, anew in each weather task. Missing in practice and in aborted attempts.",
        "block": "Counts rules in card sorting, and stretches between breaks in weather prediction.",
        "tasks": "The order of the weather tasks.",
    }
    rewards_every_correct_answer = True
    shown_as_feedback = "weather"

    def check_trials(self, trials: pd.DataFrame) -> None:
        answered = self.answered(trials)
        refuse(
            trials,
            answered & trials["weather"].isna(),
            lambda _: "there is a response, but no weather.",
            ["response", "weather"],
        )
        forecast_came_true = answered & (trials["response"] == trials["weather"])
        refuse(
            trials,
            trials["correct"] != forecast_came_true,
            lambda row: f"correct is {row.correct}, but the response is {row.response} and the weather {row.weather}.",
            ["correct", "response", "weather"],
        )
        refuse_changes(trials.dropna(subset="schedule"), "schedule", within=["participant"])
        refuse_changes(trials.dropna(subset="declared"), "declared", within=self.run_keys)
        check_weather(trials)

    def refuse_other_designs(self, cells: pd.DataFrame, where: str) -> None:
        refuse_four_cue_weather(cells, where)

    def read_scores(self, study: Path, notes: list[str]) -> Mapping[Any, int]:
        # Imported here, so that looking up a column does not load the registry and the reader.
        from ruleshift.participants import declarations

        return declarations.read_scores(study, notes)

    def add_scores(self, cells: pd.DataFrame, log: str, scores: Mapping[Any, int]) -> pd.DataFrame:
        """Add `declared`, the score of the reply that followed each row's run, unless the table has its own."""
        if "declared" in cells:
            return cells
        complexities = cells["task"].to_numpy(object)
        declared = {cell: str(scores.get((log, cell.strip().casefold()), "")) for cell in set(complexities)}
        return cells.assign(declared=pd.Series([declared[cell] for cell in complexities], cells.index, dtype=object))

    def settings_met(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """The log has each run's own complexity, schedule and map, so only the number of runs is compared here."""
        met = {name: value for name, value in settings.items() if name not in ("tasks", "schedules", "weather")}
        if "tasks" in settings:
            met["tasks in a session"] = len(settings["tasks"])
        return met

    def tells_apart(self, first: pd.DataFrame, second: pd.DataFrame) -> bool:
        """Only the probabilities count, since a copy may have been labelled or scored anew."""
        return values_differ(first["p_sun"], second["p_sun"])


SCHEMA = WeatherSchema(
    "wpt",
    "Weather prediction",
    _COLUMNS,
    answer="response",
    run_keys=("participant", "session", "task"),
    description="Weather prediction: forecast sun or rain from the numbers of sides of two shapes.",
)
