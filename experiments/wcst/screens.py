"""What the card-sorting task shows."""

from collections.abc import Sequence

from ruleshift.experiments.screens import Screens
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.stimuli.cards import DECK, Card
from ruleshift.stimuli.scene import Picture, Scene

PLACES = ((0, 1), (0, -1), (-1, 0), (1, 0))  # cards 1 to 4: above, below, left, right


class WcstScreens(Screens):
    """Four cards around the cross. `feedback` has a scene for each outcome, and `blank` is shown between trials."""

    def __init__(self, settings: WcstSettings) -> None:
        super().__init__(settings)
        look = settings.look
        self.places = [(x * look.eccentricity_deg, y * look.eccentricity_deg) for x, y in PLACES]
        self._pictures_by_place = []  # any card can appear in any place, so each place has the whole deck
        for place in self.places:
            pictures = {card: Picture(card, look.card_deg, *place) for card in DECK}
            self._pictures_by_place.append(pictures)
            self.items += pictures.values()
        self.feedback = {outcome: Scene(outcome, words) for outcome, words in self.verdicts(y_deg=0).items()}
        self.blank = Scene("iti")

    def cards(self, cards: Sequence[Card]) -> Scene:
        """The scene with these four cards, in the order of `PLACES`."""
        shown = [pictures[card] for pictures, card in zip(self._pictures_by_place, cards, strict=True)]
        return Scene("stimulus", tuple(shown))
