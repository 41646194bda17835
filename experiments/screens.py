"""The screens that every task has."""

from collections.abc import Sequence

from ruleshift.experiments.config.settings import Settings
from ruleshift.participants.sessions.epochs import END_EPOCH
from ruleshift.stimuli.scene import Item, Picture, Scene, Text
from ruleshift.stimuli.shapes import Cross

_FEEDBACK_SCALE = 1.5  # of the letters of a page


class Screens:
    """The scenes that every task has. A task derives from this class, and adds its own.

    Parameters
    ----------
    settings : Settings
        The study's settings.

    Attributes
    ----------
    items : list of Picture or Text
        Everything in the scenes, so that it can be built before the first trial. A task adds each of its pictures.
    places : sequence of (float, float)
        The centre of each option, as x and y in degrees, for the gaze windows. A task sets them.
    fixation : Scene
        The cross.
    instructions : list of Scene
        The pages of instructions.
    practice, start, rest : Scene
        The pages before practice, before the trials and in a break, which the script shows.
    calibration, resume, end : Scene
        The pages that the session shows by itself.
    """

    places: Sequence[tuple[float, float]] = ()

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        cross = Picture(Cross(settings.look.cross_color), settings.look.cross_deg)
        self.items: list[Item] = [cross]
        self.fixation = Scene("fixation", (cross,))

        texts = settings.texts
        self.instructions = [self.page("instructions", text) for text in texts.instructions]
        self.practice = self.page("practice", texts.practice)
        self.start = self.page("start", texts.start)
        self.rest = self.page("rest", texts.rest)
        self.calibration = self.page("calibration_page", texts.calibration if settings.uses_gaze else "")
        self.resume = self.page("resume", texts.resume)
        self.end = self.page(END_EPOCH, texts.end)

    def page(self, name: str, text: str, y_deg: float = 0) -> Scene:
        """Make a scene of text, and add the text to `items`.

        Parameters
        ----------
        name : str
            The scene's name, which the file of events will show.
        text : str
            The words. If there are none, the scene is empty, and `Display.page` skips it.
        y_deg : float
            The height of its centre above the screen's, in degrees.

        Returns
        -------
        Scene
            The page.
        """
        return Scene(name, self._add_words(text, 1, y_deg))

    def verdicts(self, y_deg: float) -> dict[str, tuple[Text, ...]]:
        """Make the words of feedback, and add them to `items`.

        Parameters
        ----------
        y_deg : float
            Their height above the screen's centre, in degrees.

        Returns
        -------
        dict of str to tuple of Text
            The items of a scene for each of "correct", "incorrect" and "no_choice". An empty text gives no items.
        """
        texts = self._settings.texts
        return {
            "correct": self._add_words(texts.correct, _FEEDBACK_SCALE, y_deg),
            "incorrect": self._add_words(texts.incorrect, _FEEDBACK_SCALE, y_deg),
            "no_choice": self._add_words(texts.no_choice, _FEEDBACK_SCALE, y_deg),
        }

    def _add_words(self, text: str, scale: float, y_deg: float) -> tuple[Text, ...]:
        if not text.strip():
            return ()
        words = Text(self._settings.fill_in(text), scale * self._settings.look.text_deg, y_deg)
        self.items.append(words)
        return (words,)
