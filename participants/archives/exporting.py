"""An export from start to end."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ruleshift.participants.archives.contents import Contents
from ruleshift.participants.archives.formats import writer_for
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
    """Write a study as a standard archive.

    The archive holds the sessions that an analysis would read. If the export is refused, nothing is written.

    Parameters
    ----------
    study : str or path
        The study's folder.
    format : {"bids", "nwb"}
        The kind of archive. NWB needs the package pynwb.
    out : str or path
        The folder to write, which must be new or empty.
    pilots : bool
        Whether to include pilot sessions.
    free_text : bool
        Whether to include typed replies, and the registry's notes and reasons. These can identify a person.
    columns : sequence of str
        Columns that the lab has added to the registry or the logs. Such a column is left out unless it is named here.

    Returns
    -------
    list of str
        Notes on which sessions and columns went into the archive, and which did not.

    Raises
    ------
    RuleshiftError
        If `out` is not empty, if an analysis would refuse the study, or if a sex or an age in the registry is unclear.

    Examples
    --------
    >>> notes = export("study", "bids", "study-bids", columns=["drug"])  # doctest: +SKIP
    """
    write = writer_for(format.strip().lower())
    folder = Path(out).absolute()
    check_empty(folder)
    contents = Contents(Path(study), pilots, free_text, columns)
    with filling(folder) as draft:
        write(contents, draft)
        # This can still refuse a column that was asked for, so it comes before the draft is put in place.
        return [*contents.notes, *contents.describe_exported(), *contents.describe_left_out()]
