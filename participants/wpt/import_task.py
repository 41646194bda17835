"""What is particular to weather prediction in an import."""

from collections.abc import Collection

import pandas as pd

from ruleshift.participants.importing.cells import plain_cells
from ruleshift.participants.importing.column_names import matching
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.importer import Importer, Resemblance
from ruleshift.participants.importing.suggest_outcomes import find_outcomes, refuse_unearned_rewards, suggest_outcomes
from ruleshift.participants.wpt.import_suggestions import USUAL_NAMES, suggest_weather
from ruleshift.participants.wpt.schema import SCHEMA


class WeatherImporter(Importer):
    """A forecast is right if it is the weather that came."""

    marker = "left_sides"
    usual_names = USUAL_NAMES
    columns_hint = "left_sides, right_sides, weather and response. Optional: trial, correct, rt_s"
    constants_hint = 'task = "simple" or "complex"'

    def is_right_answer(self, cells: pd.DataFrame) -> pd.Series:
        if "response" not in cells or "weather" not in cells:
            return pd.Series(False, index=cells.index)  # The import goes on, to name all that the map lacks.
        return plain_cells(cells["response"]) == plain_cells(cells["weather"])

    def resemblance(self, names: Collection[str]) -> Resemblance:
        has_sides = bool(matching(names, USUAL_NAMES["left_sides"]))
        weather_columns = matching(names, USUAL_NAMES["weather"])  # One that is called outcome counts too.
        if any("weather" in name for name in weather_columns) or (weather_columns and has_sides):
            return Resemblance.VERY_LIKELY
        return Resemblance.POSSIBLE if has_sides else Resemblance.NONE

    def suggest(self, draft: Draft, trials: pd.DataFrame, where: str) -> bool:
        outcomes = find_outcomes(trials)
        answers = suggest_weather(draft, trials, outcomes, where)
        # Until some answers are understood, a column such as feedback may just be their code for the weather.
        if len(answers.was_right):
            refuse_unearned_rewards(trials, answers, outcomes, self.schema, where)
        return suggest_outcomes(draft, outcomes, answers)


IMPORTER = WeatherImporter(SCHEMA)
