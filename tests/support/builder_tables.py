"""Our trials in the shape that PsychoPy Builder gives."""

import numpy as np
import pandas as pd

DIMENSIONS = ["color", "shape", "pattern"]
CARDS = [f"card{card}_{name}" for card in (1, 2, 3, 4) for name in DIMENSIONS]


def builder(cards):
    table = pd.DataFrame(
        {
            f"image{n}": "stim/" + cards[CARDS[3 * n - 3 : 3 * n]].astype(str).agg("_".join, axis=1) + ".png"
            for n in (1, 2, 3, 4)
        }
    )
    table = table.assign(
        ruleFeature=cards["rule"], **{"trials.thisRepN": 0, "trials.thisN": cards["trial"] - 1, "image1.started": 3.201}
    )
    keys = np.array(["up", "down", "left", "right"])[cards["choice"] - 1]
    table = table.assign(**{"key_resp.keys": keys, "key_resp.corr": cards["correct"], "key_resp.rt": cards["rt_s"]})
    instructions = pd.DataFrame({"ready.keys": ["space"], "ready.rt": [4.1]})
    practice = table.iloc[:4, :5].assign(**{"practice.thisN": range(4), "prac_resp.keys": "up"})
    return pd.concat([instructions, practice, table]).assign(
        participant="0506", session="001", date="2026-01-05_10h12.00.001", **{"": ""}
    )
