"""A study as a standard archive: BIDS or NWB."""

from collections.abc import Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.archives.contents import Contents
from ruleshift.participants.outputs import check_empty, filling


def export(
    study: str | PathLike[str],
    format: str,
    out: str | PathLike[str],
    *,
    pilots: bool = False,
    free_text: bool = False,
    columns: Sequence[str] = (),
) -> list[str]:
    """Write the sessions that an analysis would read to the new folder `out`, and return notes on what is in it.

    `format` is 'bids' or 'nwb'. Typed replies and the registry's notes are left out unless `free_text` is set. A
    column that the lab has added to the registry or the logs goes in only if it is named in `columns`.
    """
    format, out = format.strip().lower(), Path(out).absolute()
    if format not in ("bids", "nwb"):
        raise RuleshiftError(f"The format is {format!r}; expected bids or nwb.")
    if format == "nwb" and find_spec("pynwb") is None:
        raise RuleshiftError('NWB needs pynwb. In ruleshift\'s folder, run: pip install ".[nwb]"')
    check_empty(out)
    if format == "bids":
        from ruleshift.participants.archives.bids import write
    else:
        from ruleshift.participants.archives.nwb import write
    contents = Contents(Path(study), pilots, free_text, columns)
    with filling(out) as draft:
        write(contents, draft)
        return [*contents.notes, *contents.describe_columns()]
