"""models.json: each participant's model as plain tables."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ruleshift.analysis.iohmm.model import NAMES, TABLES, Model
from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import read_text

FORMAT = 1


def save_models(models: Mapping[str, Model], path: str | PathLike[str], **details: object) -> None:
    """Write models to a JSON file, without loss of precision.

    Parameters
    ----------
    models : dict of str to Model
        Each participant's model.
    path : str or path
        The file, usually called models.json. One that exists is replaced.
    **details : object
        Further entries for the file, such as a credit. Each must be something that JSON can hold.
    """
    stored = {participant: _as_fields(model) for participant, model in models.items()}
    text = json.dumps({"format": FORMAT, **details, "models": stored}, indent=1, ensure_ascii=False)
    Path(path).write_text(text + "\n", encoding="utf-8")


def load_models(path: str | PathLike[str]) -> dict[str, Model]:
    """Read the models that `save_models` or `analyze` wrote.

    Parameters
    ----------
    path : str or path
        The models.json.

    Returns
    -------
    dict of str to Model
        Each participant's model. States keep the names that the file gives them, which are not checked against data.
    """
    try:
        stored = json.loads(read_text(Path(path)))
    except json.JSONDecodeError as error:
        raise RuleshiftError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("models"), dict):
        raise RuleshiftError(f'{path} is not a models file: it needs "format" and "models".')
    if stored.get("format") != FORMAT:
        raise RuleshiftError(f"{path} has format {stored.get('format')!r}, and this version reads {FORMAT}.")
    models = {}
    for participant, fields in stored["models"].items():
        try:
            models[participant] = _from_fields(fields)
        except KeyError as error:
            raise RuleshiftError(f"{path}, model {participant!r}: {error} is missing.") from error
        except (TypeError, ValueError) as error:
            raise RuleshiftError(f"{path}, model {participant!r}: {error}.") from error
    return models


def _as_fields(model: Model) -> dict[str, Any]:
    tables = {table: getattr(model, table).tolist() for table in TABLES}
    return {"lag": model.lag, "states": model.labels, "converged": model.converged, **tables}


def _from_fields(fields: Mapping[str, Any]) -> Model:
    initial, transition, choice = (np.array(fields[table], dtype=float) for table in TABLES)
    labels = tuple(str(label).strip().lower() for label in fields["states"])
    names = labels if any(label in NAMES for label in labels) else None
    model = Model(initial, transition, choice, names, converged=bool(fields.get("converged", True)))
    if fields["lag"] != model.lag:
        raise RuleshiftError(f"lag is {fields['lag']!r}, but the tables have lag {model.lag}")
    return model
