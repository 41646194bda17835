"""The commands for other labs' files and for archives."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ruleshift.cli.console import warn
from ruleshift.cli.options import Out, Pilots, StudyFolder

MapFile = Annotated[Path, Option(metavar="FILE", help="If it does not exist, one is suggested there.")]


def import_(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Their tables, or folders of them.")],
    map: MapFile = Path("map.toml"),
    out: Annotated[Path, Option(metavar="FILE", help="The trial table to write.")] = Path("trials.csv"),
) -> None:
    """Convert other labs' tables by a map of columns and values."""
    from ruleshift.participants import import_tables, suggest_map

    if not map.exists():
        suggestion = suggest_map(paths)
        map.parent.mkdir(parents=True, exist_ok=True)
        map.write_text(suggestion, encoding="utf-8")
        print(suggestion)
        print(f'Nothing is imported yet. Check this map in {map}, replace each "?", and run the command again.')
        return
    trials = import_tables(paths, map, out)
    for note in trials.notes:
        warn(f"note: {note}")
    table = next(iter(trials.tables.values()))  # A map names one task.
    print(f"Participants: {table['participant'].nunique()}. Trials: {len(table)}.")
    print(out)


def export(
    study: StudyFolder,
    format: Annotated[str, Option(metavar="NAME", help="bids or nwb.")],
    out: Out,
    pilots: Pilots = False,
    free_text: Annotated[bool, Option("--free-text", help="Include typed replies and notes.")] = False,
    column: Annotated[list[str] | None, Option(metavar="NAME", help="Include this column of your own.")] = None,
) -> None:
    """Write a study as a standard archive."""
    from ruleshift.participants import export

    for note in export(study, format, out, pilots=pilots, free_text=free_text, columns=column or ()):
        warn(f"note: {note}")
    print(out)
