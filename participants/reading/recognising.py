"""Telling from its columns which task a table holds, for a table that has no record to say so."""

from collections.abc import Collection
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.schema import SCHEMAS, Schema


def built_in_schemas() -> list[Schema]:
    """The schemas that can be had without running any lab's code."""
    return [SCHEMAS[task] for task in SCHEMAS.built_in]


def nearest_schema(columns: Collection[str], where: Path | str, notes: list[str]) -> Schema:
    """The schema whose required columns the table has, or else the one of which it lacks the fewest.

    The labs' tasks are loaded only for a table that fits no built-in task. `notes` names any that fail to load.
    """
    schemas = built_in_schemas()
    for schema in schemas:
        if not schema.missing(columns):
            return schema
    schemas += _labs_schemas(notes)
    fitting = [schema for schema in schemas if not schema.missing(columns)]
    if fitting:
        return _most_specific(fitting, where)
    return min(schemas, key=lambda schema: _distance(schema, columns))


def refuse_missing_columns(schema: Schema, columns: Collection[str], where: Path | str) -> None:
    """Refuse a table that lacks any of the task's required columns."""
    missing = schema.missing(columns)
    if missing:
        raise RuleshiftError(f"{where} looks like a {schema.name.upper()} table, but lacks {', '.join(missing)}.")


def task_of(columns: Collection[str], where: Path | str) -> str:
    """The name of the task that a table with these columns holds. An error says which columns it lacks."""
    failures: list[str] = []
    schema = nearest_schema(columns, where, failures)
    try:
        refuse_missing_columns(schema, columns, where)
    except RuleshiftError as error:
        raise RuleshiftError(" ".join([str(error), *failures])) from None
    return schema.name


def _labs_schemas(notes: list[str]) -> list[Schema]:
    schemas = []
    for task in SCHEMAS:
        if task in SCHEMAS.built_in:
            continue
        try:
            schemas.append(SCHEMAS[task])
        except RuleshiftError as error:  # One lab's broken task must not stop work on another task.
            notes.append(str(error))
    return schemas


def _most_specific(fitting: list[Schema], where: Path | str) -> Schema:
    """A task may extend another one. Its tables then fit both, and belong to the one that requires more."""
    longest = max(fitting, key=lambda schema: len(schema.required))
    rivals = [
        schema for schema in fitting if schema is not longest and not set(schema.required) < set(longest.required)
    ]
    if rivals:
        raise RuleshiftError(
            f"{where} has the columns of both {longest.name} and {rivals[0].name}, and no record to say which task it "
            "holds. Remove the other task's columns, or give the table to its task's analysis as a DataFrame."
        )
    return longest


def _distance(schema: Schema, columns: Collection[str]) -> tuple[bool, int]:
    """A lab's task may require few columns, so it is near only to a table that has at least one of its own."""
    has_one_of_its_columns = any(column.names_among(columns) for column in schema.columns if column.required)
    is_unrelated = schema.name not in SCHEMAS.built_in and not has_one_of_its_columns
    return is_unrelated, len(schema.missing(columns))
