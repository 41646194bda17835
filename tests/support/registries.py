"""Editing a study's participants.csv."""

import pandas as pd


def edit(folder, name, /, **cells):
    table = pd.read_csv(folder / "participants.csv", dtype=str).set_index("participant")
    for column, cell in cells.items():
        table.loc[name, column] = cell
    table.to_csv(folder / "participants.csv")
