"""Finding the importer of a task."""

import pandas as pd

from ruleshift.core.task_parts import TaskParts
from ruleshift.participants.importing.importer import Importer
from ruleshift.participants.importing.schema_importer import SchemaImporter
from ruleshift.participants.reading.other_designs import REWARD_COLUMN, refuse_other_designs
from ruleshift.participants.reading.recognising import labs_schemas
from ruleshift.participants.schema import SCHEMAS

IMPORTERS = TaskParts(
    "IMPORTER",
    Importer,  # type: ignore[type-abstract]
    {"wcst": "ruleshift.participants.wcst.import_task", "wpt": "ruleshift.participants.wpt.import_task"},
)


def importer_for(task: str) -> Importer:
    """A built-in task has an importer of its own. That of a lab's task is made from its schema."""
    if task in IMPORTERS.built_in:
        return IMPORTERS[task]
    return SchemaImporter(SCHEMAS[task])


def built_in_importers() -> list[Importer]:
    """The importers that can be had without running any lab's code."""
    return [IMPORTERS[task] for task in IMPORTERS.built_in]


def labs_importers(failures: list[str]) -> list[Importer]:
    """The importers of the labs' tasks, those that need most columns first. `failures` names any that do not load."""
    schemas = sorted(labs_schemas(failures), key=lambda schema: len(schema.required), reverse=True)
    return [SchemaImporter(schema) for schema in schemas]


def refuse_related_designs(cells: pd.DataFrame, where: str, task: str | None) -> None:
    """Refuse one of their tables, as it is, if it comes from an experiment that is only related to ours.

    Rewards are judged later, once the answers are understood.
    """
    without_rewards = cells.drop(columns=[name for name in cells if REWARD_COLUMN.fullmatch(name)])
    # Such a table may have been taken for either built-in task, so it is put to both.
    labs_task = None if task in IMPORTERS.built_in else task
    refuse_other_designs(without_rewards, where, labs_task)
