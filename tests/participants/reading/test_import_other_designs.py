"""Related experiments are named as other designs, and ours never are."""

import pandas as pd
import pytest

from ruleshift.participants import RuleshiftError
from ruleshift.participants.reading.other_designs import refuse_other_designs


def table(**columns):
    """Each column is given as its cells with spaces between them, and - for an empty cell."""
    return pd.DataFrame({name: text.split() for name, text in columns.items()}).replace("-", "")


@pytest.mark.parametrize(
    ("cells", "design"),
    [
        (table(rule="Color shape", chosen_color="red blue", chosen_shape="star ring"), "classic card-sorting"),
        (table(rule="size size", chosen_size="big small"), "classic card-sorting"),
        (table(sort_by="number form", trials_in_category="1 2"), "classic card-sorting"),
        (table(category="C F N"), "classic card-sorting"),
        (table(cue1="0 1", cue2="1 1", cue3="0 0", cue4="1.0 0"), "four-cue"),
        (table(card_a="TRUE FALSE", card_b="TRUE TRUE", card_c="FALSE TRUE"), "four-cue"),
        (table(pattern="1010 11", weather="sun rain"), "four-cue"),
        (table(left_sides="0 1", right_sides="1 1"), "four-cue"),
        (table(correct="1 1 0", reward="1 0 0"), "on 1 of 3 trials. Probabilistic reward"),
        (table(correct="TRUE TRUE FALSE", feedback="10 0 10"), "Probabilistic reward"),
    ],
)
def test_another_design_is_named(cells, design):
    with pytest.raises(RuleshiftError, match=f"t.csv: .*{design}.* another design, and is not supported"):
        refuse_other_designs(cells, "t.csv")


@pytest.mark.parametrize(
    "cells",
    [
        pd.DataFrame(),
        table(rule="", correct="", reward=""),
        table(rule="red star", rule_dimension="color shape"),
        table(rule="1 2", rule_dimension="color shape"),
        table(rule="color shape", target_feature="red star"),
        table(rule="number number", chosen_kind="letter number"),
        table(left_sides="3 4", right_sides="5 5", rule="number number", cue1="0 1", cue2="0 1", cue3="1 1"),
        table(correct="1 0 1", reward="1 0 1"),
        table(correct="1 0 1", feedback="0 1 0"),
        table(correct="1 0 0", feedback="1 1 0", response="sun rain -"),
        table(correct="0 1 1 0", reward="0 1 2 2"),
        table(correct="1 1 0", reward="0 1 0", phase="practice main main"),
        table(correct="1 1 0", feedback="1 0 0", weather="sun rain rain"),
        table(correct="1 1 0", reward_ml="0.2 0 0"),
    ],
)
def test_a_table_of_our_design_passes(cells):
    refuse_other_designs(cells, "t.csv")
