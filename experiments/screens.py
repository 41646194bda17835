"""The screens that both tasks have."""

from collections.abc import Sequence

from ruleshift.experiments.config.settings import Settings
from ruleshift.stimuli.scene import Item, Picture, Scene, Text
from ruleshift.stimuli.shapes import Cross


class Screens:
    """A task's scenes. `items` lists everything in them, so that it can be built before the first trial."""

    places: Sequence[tuple[float, float]] = ()
    """The centre of each option, in degrees, for the gaze windows."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        look, texts = settings.look, settings.texts
        self.fixation = Scene("fixation", (Picture(Cross(look.cross_color), look.cross_deg),))
        self.items: list[Item] = [*self.fixation.items]
        self.instructions = [self.page("instructions", text) for text in texts.instructions]
        self.practice = self.page("practice", texts.practice)
        self.start = self.page("start", texts.start)
        self.rest = self.page("rest", texts.rest)
        self.calibration = self.page("calibration_page", texts.calibration if settings.uses_gaze else "")
        self.resume = self.page("resume", texts.resume)
        self.end = self.page("end", texts.end)

    def page(self, name: str, text: str, y_deg: float = 0) -> Scene:
        return Scene(name, self._words(text, 1, y_deg))

    def verdicts(self, y_deg: float) -> dict[str, tuple[Text, ...]]:
        """The words for each outcome."""
        outcomes = ("correct", "incorrect", "no_choice")
        return {outcome: self._words(getattr(self._settings.texts, outcome), 1.5, y_deg) for outcome in outcomes}

    def _words(self, text: str, scale: float, y_deg: float) -> tuple[Text, ...]:
        if not text.strip():
            return ()
        self.items.append(words := Text(self._settings.fill_in(text), scale * self._settings.look.text_deg, y_deg))
        return (words,)
