"""Answering a real window by keys, and reading the cards on it."""

import math
import time

import numpy as np
from PIL import Image

from ruleshift.stimuli.cards import DECK

from support.virtual_screen import GRAY, SIZE, is_colored

QUICK = {"fixation_s": 0.2, "feedback_s": 0.3, "decision_s": 30, "distance_cm": 75}
BARE = {**QUICK, "iti_s": 0.1, "practice_trials": 0, "instructions": [], "start": "", "end": ""}
KEYS = ["Up", "Down", "Left", "Right"]


def answer(screen, key):
    picture = screen.see(is_colored, "the stimuli")
    time.sleep(0.1)
    screen.xdotool("key", key)
    screen.see(lambda later: not is_colored(later), "the stimuli to go")
    return picture


def cards_on(picture):
    """Which cards a screenshot shows, looked for where 4° cards at 5° must be on the default screen at 75 cm."""
    near, far, half = (75 * math.tan(math.radians(angle)) * SIZE[0] / 53.1 for angle in (3, 7, 2))
    x, y = SIZE[0] / 2, SIZE[1] / 2
    shot, found = Image.fromarray(picture.astype(np.uint8)), []
    deck = [Image.alpha_composite(Image.new("RGBA", (64, 64), (GRAY,) * 3), card.paint(64)) for card in DECK]
    for box in (
        (x - half, y - far, x + half, y - near),
        (x - half, y + near, x + half, y + far),
        (x - far, y - half, x - near, y + half),
        (x + near, y - half, x + far, y + half),
    ):
        seen = np.asarray(shot.resize((64, 64), Image.Resampling.BOX, box)).astype(int)
        errors = [np.abs(seen - np.asarray(card)[..., :3]).mean() for card in deck]
        assert min(errors) < 10, "no card of the right size is in this place"
        found.append(DECK[np.argmin(errors)])
    return found
