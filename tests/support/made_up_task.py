"""The schema of a task that is not built in, and a way to have such tasks installed during a test."""

import sys
from types import SimpleNamespace

import pandas as pd

from ruleshift.participants import Column, Schema

SCHEMA = Schema(
    name="doors",
    title="Doors",
    columns=[
        Column("hint", "The side that was hinted at.", ("Left", "Right", "none")),
        Column("door", "The door that was opened.", range(1, 4), may_be_empty=True),
        Column("rewarded", "Whether it hid a prize.", bool),
        Column("points", "The points won or lost.", int),
        Column("delay_s", "The wait for the prize.", float, unit="s", may_be_empty=True),
        Column("picture", "The picture on the doors.", str, required=False),
        Column("odds<n>", "The chance of a prize behind door <n>.", float, required=False),
        Column("seed", "The draw that hid the prize.", int, read=False),
    ],
    answer="door",
)
TABLE = """participant,session,trial,hint,door,rewarded,points,delay_s,odds1,correct,rt_s
p2,1,1,Left,1,1,10,0.5,0.25,1,0.75
p2,1,2,none,3,0,-5,1.25,0.25,1,1.5
p2,1,3,Right,,0,0,,0.75,0,
p10,1,1,Right,2,1,10,2.0,0.5,0,0.25
"""


def install(monkeypatch, *schemas, broken=()):
    """Install these tasks, and for each name in `broken` one whose module cannot be imported."""
    modules = {name: f"no_such_module_{name}" for name in broken}
    for schema in schemas:
        modules[schema.name] = f"task_{schema.name}"
        monkeypatch.setitem(sys.modules, modules[schema.name], SimpleNamespace(SCHEMA=schema))
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: modules)


def values(table: pd.DataFrame) -> pd.DataFrame:
    """A trial table without the columns that say where its rows came from."""
    return table.drop(columns=["file", "row"])
