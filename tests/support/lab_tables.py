"""Small tables of both tasks, as another lab might keep them."""

import numpy as np
import pandas as pd

DECK = {"color": ["red", "green", "blue", "gold"], "shape": ["star", "ring", "kite", "cross"]}


def sorting(seed=0, deck=DECK, between="_", trials=60):
    """Trials in which the rule is the first color, and the choice is right about 70% of the time."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(trials):
        colors, shapes = (rng.permutation(features).tolist() for features in deck.values())
        best = colors.index(deck["color"][0]) + 1
        choice = best if rng.random() < 0.6 else int(rng.integers(1, 5))
        images = {f"image{card + 1}": f"{colors[card]}{between}{shapes[card]}.bmp" for card in range(4)}
        rows.append({"rule": deck["color"][0], "choice": choice, "correct": int(choice == best), **images})
    return pd.DataFrame(rows)


def forecasts(seed=0, trials=30):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"trial": range(1, trials + 1)})
    table["left"], table["right"] = rng.integers(3, 8, (2, trials))
    table["weather"] = np.where(table["left"] == table["right"], "sun", "rain")
    table["response"] = rng.choice(["sun", "rain"], trials)
    table["rt"] = rng.integers(300, 2000, trials)
    return table
