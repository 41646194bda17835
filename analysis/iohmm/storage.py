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
    """Write models by participant, without loss of precision. `details` go beside them."""
    stored = {
        participant: {
            "lag": model.lag,
            "states": model.labels,
            "converged": model.converged,
            **{table: getattr(model, table).tolist() for table in TABLES},
        }
        for participant, model in models.items()
    }
    text = json.dumps({"format": FORMAT, **details, "models": stored}, indent=1, ensure_ascii=False)
    Path(path).write_text(text + "\n", encoding="utf-8")


def load_models(path: str | PathLike[str]) -> dict[str, Model]:
    """Read what `save_models` wrote. The names that the file gives to states stand."""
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
            models[participant] = _model(fields)
        except (KeyError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else error
            raise RuleshiftError(f"{path}, model {participant!r}: {problem}.") from error
    return models


def _model(fields: Mapping[str, Any]) -> Model:
    initial, transition, choice = (np.array(fields[table], dtype=float) for table in TABLES)
    labels = tuple(str(label).strip().lower() for label in fields["states"])
    named = not set(labels).isdisjoint(NAMES)
    model = Model(initial, transition, choice, labels if named else None, bool(fields.get("converged", True)))
    if fields["lag"] != model.lag:
        raise RuleshiftError(f"lag is {fields['lag']!r}, but the tables have lag {model.lag}")
    return model
