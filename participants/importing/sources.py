"""Reading a table whose columns are not ours."""

import json
import re
from collections.abc import Collection
from os import PathLike
from pathlib import Path

import pandas as pd
from natsort import natsorted

from ruleshift.participants import sheet
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.finding import files_under
from ruleshift.participants.reader import Paths

FILE, FOLDER = "$file", "$folder"  # as if they were columns


def source_files(paths: Paths) -> list[Path]:
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        found = files_under(path, (".csv", ".tsv", ".xlsx", ".json"), []) if path.is_dir() else [path]
        if not found:
            raise RuleshiftError(f"{path} holds no .csv, .tsv, .xlsx or .json files.")
        files += natsorted(found)
    return list({path.resolve(): path for path in files}.values())


def read_source(path: Path, required: Collection[str] = ()) -> pd.DataFrame:
    """The cells as trimmed text. Without `required` columns, the header is the first line with the most names."""
    text = next(iter(sheet.read_sheets(path).values()))
    if path.suffix.lower() == ".json":  # jsPsych's other form: a list of rows
        try:
            text = pd.DataFrame([{**row} for row in json.loads(text)], dtype=object).to_csv(index=False)
        except (TypeError, ValueError) as error:
            raise RuleshiftError(f"{path} is not a JSON list of rows, as in [{{...}}, {{...}}].") from error
    wanted = set(required) - {FILE, FOLDER}
    header = max(
        sheet.headers(text), key=lambda header: (len(wanted & set(header.names)), not wanted and _names(header))
    )
    if absent := sorted(wanted - set(header.names)):
        raise RuleshiftError(
            f"{path} has no column {absent[0]}. Its columns are {', '.join(filter(None, header.names))[:500]}."
        )
    cells = sheet.parse_sheet(text, path, header)
    cells = cells.assign(**{FILE: path.stem, FOLDER: path.resolve().parent.name})
    # Builder writes a single key or time as a list, if the component stores all keys.
    return cells.apply(lambda column: column.str.strip().str.replace(r"^\[['\"]?([^,]*?)['\"]?\]$", r"\1", regex=True))


def _names(header: sheet.Header) -> int:
    return len({name for name in header.names if re.match(r"[^\W\d]", name)})
