"""A study as a standard archive: BIDS or NWB."""

from collections.abc import Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ruleshift.participants.archives.contents import Contents
from ruleshift.participants.errors import RuleshiftError


def export(
    study: str | PathLike[str],
    format: str,
    out: str | PathLike[str],
    *,
    pilots: bool = False,
    free_text: bool = False,
    columns: Sequence[str] = (),
) -> list[str]:
    """Write the sessions that an analysis would read to the new folder `out`, and return notes on what is left out.

    `format` is 'bids' or 'nwb'. Typed replies and the registry's notes are left out unless `free_text` is set. So is
    a column of the lab's own, unless it only sorts participants into groups or is named in `columns`.
    """
    format, out = format.strip().lower(), Path(out).absolute()
    if format not in ("bids", "nwb"):
        raise RuleshiftError(f"The format is {format!r}; expected bids or nwb.")
    if format == "nwb" and find_spec("pynwb") is None:
        raise RuleshiftError('NWB needs pynwb. In ruleshift\'s folder, run: pip install ".[nwb]"')
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise RuleshiftError(f"{out} is not empty. An archive needs a new folder.")
    if format == "bids":
        from ruleshift.participants.archives.bids import write
    else:
        from ruleshift.participants.archives.nwb import write
    contents = Contents(Path(study), pilots, free_text, columns)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out) as draft:  # so that a failure leaves no half of an archive
        write(contents, Path(draft))
        for path in list(Path(draft).iterdir()):
            path.rename(out / path.name)
    return contents.notes
