"""What the card-sorting task shows."""

from collections.abc import Sequence

from ruleshift.experiments.screens import Screens
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.stimuli.cards import DECK, Card
from ruleshift.stimuli.scene import Picture, Scene

PLACES = ((0, 1), (0, -1), (-1, 0), (1, 0))  # cards 1 to 4: above, below, left, right


class WcstScreens(Screens):
    def __init__(self, settings: WcstSettings) -> None:
        super().__init__(settings)
        size, reach = settings.look.card_deg, settings.look.eccentricity_deg
        self.places = [(x * reach, y * reach) for x, y in PLACES]
        self._placed = [{card: Picture(card, size, *place) for card in DECK} for place in self.places]
        self.items += [picture for place in self._placed for picture in place.values()]
        self.feedback = {outcome: Scene(outcome, words) for outcome, words in self.verdicts(y_deg=0).items()}
        self.blank = Scene("iti")

    def cards(self, cards: Sequence[Card]) -> Scene:
        return Scene("stimulus", tuple(place[card] for place, card in zip(self._placed, cards, strict=True)))
