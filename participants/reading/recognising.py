"""Telling from its columns which task a table holds, for a table that has no record to say so."""

from collections.abc import Collection
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.schema import SCHEMAS, Schema


def built_in_schemas() -> list[Schema]:
    """The schemas that can be had without running any lab's code."""
    return [SCHEMAS[task] for task in SCHEMAS.built_in]


def fitting_task(columns: Collection[str], where: Path | str, notes: list[str]) -> str:
    """The task whose required columns the table has; empty if there is none.

    The labs' tasks are loaded only for a table that fits no built-in task. `notes` names any that fail to load.
    """
    for task in SCHEMAS.built_in:
        if not SCHEMAS[task].missing(columns):
            return task
    fitting = [schema for schema in labs_schemas(notes) if not schema.missing(columns)]
    return _most_specific(fitting, where).name if fitting else ""


def fits_no_task(columns: Collection[str], where: Path | str) -> RuleshiftError:
    """The error for a table that fits no task. It names the columns that the nearest task would need."""
    failures: list[str] = []
    nearest = nearest_schema(columns, failures)
    return RuleshiftError(" ".join([lacks_columns(nearest, columns, where), *failures]))


def nearest_schema(columns: Collection[str], notes: list[str]) -> Schema:
    """The schema of whose required columns the table lacks the fewest. `notes` names any task that fails to load."""
    # A lab's task may require so few columns that any table would seem near, so the table must have one of its own.
    related = [schema for schema in labs_schemas(notes) if schema.content_columns(columns)]
    return min([*built_in_schemas(), *related], key=lambda schema: len(schema.missing(columns)))


def lacks_columns(schema: Schema, columns: Collection[str], where: Path | str) -> str:
    """The sentence that refuses a table of this task for the columns that it lacks."""
    return f"{where} looks like a {schema.name.upper()} table, but lacks {', '.join(schema.missing(columns))}."


def tasks_that_do_not_load() -> list[str]:
    """A sentence for each lab's task that is installed and broken."""
    failures: list[str] = []
    labs_schemas(failures)
    return failures


def labs_schemas(notes: list[str]) -> list[Schema]:
    """The schemas of the labs' installed tasks. `notes` gets a sentence for each that fails to load."""
    schemas = []
    for task in SCHEMAS:
        if task in SCHEMAS.built_in:
            continue
        try:
            schemas.append(SCHEMAS[task])
        except RuleshiftError as error:  # One lab's broken task must not stop work on another task.
            notes.append(f"{error}.")
    return schemas


def _most_specific(fitting: list[Schema], where: Path | str) -> Schema:
    """A task may extend another one. Its tables then fit both, and belong to the one that requires more."""
    longest, *others = sorted(fitting, key=lambda schema: len(schema.required), reverse=True)
    for other in others:
        is_extended = set(other.required) < set(longest.required)
        if not is_extended:
            raise RuleshiftError(
                f"{where} has the columns of both {longest.name} and {other.name}, and no record to say which task "
                "it holds. Remove the other task's columns, or give the table to its task's analysis as a DataFrame."
            )
    return longest
