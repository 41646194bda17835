"""What the weather task shows."""

from ruleshift.experiments.screens import Screens
from ruleshift.experiments.wpt.rules import SIDES, WEATHER, Forecast
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.stimuli.scene import Picture, Scene
from ruleshift.stimuli.shapes import PRACTICE_SHAPES, Cue, Highlight, Weather


class WptScreens(Screens):
    """The two shapes sit on the midline, the answers below them, and the weather that came above."""

    def __init__(self, settings: WptSettings) -> None:
        super().__init__(settings)
        size, reach = settings.look.shape_deg, settings.look.eccentricity_deg
        shapes: list[int | str] = [*SIDES, *PRACTICE_SHAPES]
        self._left, self._right = ({shape: Picture(Cue(shape), size, x) for shape in shapes} for x in (-reach, reach))
        places = dict(zip(WEATHER, (-0.4 * size, 0.4 * size), strict=True))
        self._answers = tuple(Picture(Weather(kind), 0.45 * size, x, -size) for kind, x in places.items())
        self.places = [(answer.x_deg, answer.y_deg) for answer in self._answers]
        self._given = {kind: Picture(Highlight(), 0.6 * size, x, -size) for kind, x in places.items()}
        self._came = {kind: Picture(Weather(kind), 0.8 * size, 0, size) for kind in WEATHER}
        self._verdicts = self.verdicts(y_deg=-size)
        for pictures in (self._left, self._right, self._given, self._came):
            self.items += pictures.values()
        self.items += self._answers
        self.next_task = self.page("next_task", settings.texts.next_task)
        self.question = self.page("question", settings.texts.question, y_deg=6 * settings.look.text_deg)

    def shapes(self, trial: Forecast) -> Scene:
        return Scene("stimulus", (*self._cues(trial), *self._answers))

    def answer(self, trial: Forecast, response: str) -> Scene:
        return Scene("answer", (*self._cues(trial), *self._answers, self._given[response]))

    def feedback(self, trial: Forecast, outcome: str) -> Scene:
        """A missed trial shows no weather."""
        weather = () if outcome == "no_choice" else (*self._cues(trial), self._came[trial.weather])
        return Scene(outcome, (*weather, *self._verdicts[outcome]))

    def _cues(self, trial: Forecast) -> tuple[Picture, Picture]:
        return self._left[trial.left], self._right[trial.right]
