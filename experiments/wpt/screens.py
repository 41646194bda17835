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
        look = settings.look
        size_deg = look.shape_deg
        shapes: list[int | str] = [*SIDES, *PRACTICE_SHAPES]
        self._left = {shape: Picture(Cue(shape), size_deg, -look.eccentricity_deg) for shape in shapes}
        self._right = {shape: Picture(Cue(shape), size_deg, look.eccentricity_deg) for shape in shapes}

        answer_x_deg = {"sun": -0.4 * size_deg, "rain": 0.4 * size_deg}
        self.places = [(answer_x_deg[kind], -size_deg) for kind in WEATHER]
        place_of = dict(zip(WEATHER, self.places, strict=True))
        self._answers = tuple(Picture(Weather(kind), 0.45 * size_deg, *place_of[kind]) for kind in WEATHER)
        self._highlights = {kind: Picture(Highlight(), 0.6 * size_deg, *place_of[kind]) for kind in WEATHER}
        self._weather = {kind: Picture(Weather(kind), 0.8 * size_deg, 0, size_deg) for kind in WEATHER}
        self._verdicts = self.verdicts(y_deg=-size_deg)
        for pictures in (self._left, self._right, self._highlights, self._weather):
            self.items += pictures.values()
        self.items += self._answers

        self.next_task = self.page("next_task", settings.texts.next_task)
        self.question = self.page("question", settings.texts.question, y_deg=6 * look.text_deg)

    def shapes(self, trial: Forecast) -> Scene:
        """The trial's two shapes, and the two answers."""
        return Scene("stimulus", (*self._cues(trial), *self._answers))

    def answer(self, trial: Forecast, response: str) -> Scene:
        """The same, with the answer that was given highlighted."""
        return Scene("answer", (*self._cues(trial), *self._answers, self._highlights[response]))

    def feedback(self, trial: Forecast, outcome: str) -> Scene:
        """The shapes, the weather that came, and the verdict. A missed trial shows only the verdict."""
        if outcome == "no_choice":
            return Scene(outcome, self._verdicts[outcome])
        return Scene(outcome, (*self._cues(trial), self._weather[trial.weather], *self._verdicts[outcome]))

    def _cues(self, trial: Forecast) -> tuple[Picture, Picture]:
        return self._left[trial.left], self._right[trial.right]
