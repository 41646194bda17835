"""A first map for a lab's tables. It holds what their names and values show, and a "?" for the rest."""

import re
from collections.abc import Collection

import pandas as pd

from ruleshift.participants.importing.cells import is_empty, marks_a_trial, plain_cells
from ruleshift.participants.importing.column_names import SHARED_NAMES, candidates, matching
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.importer import Importer, Resemblance
from ruleshift.participants.importing.importers import built_in_importers, labs_importers, refuse_related_designs
from ruleshift.participants.importing.maps import ANY, FILE, FOLDER, SHEET
from ruleshift.participants.importing.sources import Source, read_sources
from ruleshift.participants.importing.suggest_answers import pick_column
from ruleshift.participants.reading.reader import Paths

_TABLE = "$table"  # The column that tells the pooled tables apart.
_PRACTICE = re.compile(r"(is_?)?(practi[cs]e|prac|training|warm_?up)")
_MOST_CODES = 2000
_SECONDS = (0.1, 20)  # A median response time in one of these ranges shows its unit.
_MILLISECONDS = (100, 20_000)


def suggest_map(paths: Paths) -> str:
    """Suggest a map for other labs' tables.

    The task and the columns are found by their names, and the meaning of codes from the data. A lab's own task is
    found only if its columns have the names that its schema gives them.

    Parameters
    ----------
    paths : str, path or list of them
        Their files, or folders of them. Subfolders are read too.

    Returns
    -------
    str
        The map as TOML. Whatever the data cannot confirm is "?", which `import_tables` refuses until it is replaced.

    Raises
    ------
    RuleshiftError
        If no file holds a table, or if the tables come from a related design that is not supported.

    Examples
    --------
    >>> Path("their-map.toml").write_text(suggest_map("their-files"), "utf-8")  # doctest: +SKIP
    """
    notes: list[str] = []
    sources = list(read_sources(paths, None, notes))
    # Where no table has a known name, one without a header is likelier to hold trials than one with.
    typical = max(sources, key=lambda source: (_count_known(source.cells.columns), _is_numbered(source)))
    cells = _pooled(typical, sources, notes)
    failures: list[str] = []
    importers = [*built_in_importers(), *labs_importers(failures)]
    importer = _likeliest(importers, cells.columns)
    refuse_related_designs(cells, typical.where, importer.schema.name if importer else None)

    draft = Draft(by_number=_is_numbered(typical))
    draft.remark("", f'A map for tables like {typical.path.name}. Replace each "?", and check the other lines.')
    question = f'a column, or "{FILE}", "{FOLDER}" or "{SHEET}" for that name'
    pick_column(draft, cells, "participant", SHARED_NAMES["participant"], question)
    if importer:
        draft.set("", "task", importer.schema.name)
        _suggest_columns(draft, cells, importer, typical.where)
        draft.last_remark(f"Their columns: {', '.join(typical.cells.columns)}")
    else:
        _explain_tasks(draft, importers)
        for name in typical.cells:
            draft.last_remark(f"Column {name}: {examples(typical.column(name))}")
        notes += failures
    draft.remark("keep", f'For example: their_column = ["main"], or "{ANY}" for any value.')
    for note in notes:
        draft.last_remark(note)
    return draft.text()


def _count_known(names: Collection[str]) -> int:
    """How many of our columns have one of their usual names among these."""
    usual_names = dict(SHARED_NAMES)
    for importer in built_in_importers():
        usual_names.update(importer.usual_names)
    return len([ours for ours, patterns in usual_names.items() if matching(names, patterns)])


def _is_numbered(source: Source) -> bool:
    return all(name.isdigit() for name in source.cells.columns)


def _pooled(typical: Source, sources: list[Source], notes: list[str]) -> pd.DataFrame:
    """The rows of all tables that are like the `typical` one, with their values as they are compared."""
    names = list(typical.cells.columns)
    known = _count_known(names)
    tables = []
    for source in sources:
        present = [name for name in names if name in source.cells]
        if len(present) > len(names) / 2 and _count_known(present) >= known / 2:
            columns = {name: source.column(name) for name in present}
            tables.append(pd.DataFrame(columns | {_TABLE: source.where}))
        else:
            notes.append(f"Not used for this map: {source.where} has other columns.")
    return pd.concat(tables, ignore_index=True).fillna("").apply(_as_compared)


def _as_compared(column: pd.Series) -> pd.Series:
    """A column of times has too many values to be a code, and it would be slow to parse each."""
    return plain_cells(column) if column.nunique() <= _MOST_CODES else column.str.casefold()


def _likeliest(importers: list[Importer], names: Collection[str]) -> Importer | None:
    """The importer of the task that these columns suggest most. Of equals, the first is taken."""
    best = max(importers, key=lambda importer: importer.resemblance(names))
    return None if best.resemblance(names) == Resemblance.NONE else best


def _explain_tasks(draft: Draft, importers: list[Importer]) -> None:
    """The names of their columns suggest no task, so the map says what each task needs."""
    tasks = [f"{importer.schema.name} for {importer.schema.title.lower()}" for importer in importers]
    draft.ask("", "task", ", or ".join(tasks))
    draft.remark("columns", "Give each column by its name or, if there is no header, by its number, as in rule = 2.")
    constants = []
    for importer in importers:
        draft.remark("columns", f"For {importer.schema.name}: {importer.columns_hint}.")
        if importer.constants_hint:
            constants.append(f"For {importer.schema.name}: {importer.constants_hint}.")
    draft.remark("constants", " ".join(constants))


def _suggest_columns(draft: Draft, cells: pd.DataFrame, importer: Importer, where: str) -> None:
    trials = _marked_rows(cells, importer)
    _suggest_species_and_session(draft, trials, importer)
    counter = _suggest_counter(draft, trials)
    is_builders_loop = counter.endswith("thisn")
    if is_builders_loop:
        trials = trials[~is_empty(trials[counter])]
    _ask_about_practice(draft, trials)

    has_aborts = importer.suggest(draft, trials, where)
    if counter and (has_aborts or counter == "trial_index"):  # jsPsych's trial_index counts every screen.
        draft.column("trial", "", "the rows that are kept are counted")
        draft.column("order", counter, "it also counts rows that are not trials")
    elif is_builders_loop and trials.duplicated([_TABLE, counter]).any():
        draft.column("trial", "", f"the rows are counted, since {counter} starts again in each outer loop")
        draft.set("keep", counter, ANY, "this leaves out the rows of other loops")
    _suggest_response_time(draft, trials)


def _marked_rows(cells: pd.DataFrame, importer: Importer) -> pd.DataFrame:
    """The rows that have a value in the column that marks a trial, or all rows if no such column is found."""
    patterns = importer.usual_names.get(importer.marker, [re.escape(importer.marker)])
    markers = candidates(cells, patterns)
    return cells[marks_a_trial(cells[markers[0]])] if markers else cells


def _suggest_species_and_session(draft: Draft, trials: pd.DataFrame, importer: Importer) -> None:
    if matching(trials.columns, SHARED_NAMES["species"]):
        pick_column(draft, trials, "species", SHARED_NAMES["species"], "the column with the species")
    elif "species" in importer.schema.required:
        draft.ask("constants", "species", "human or monkey")
    if matching(trials.columns, SHARED_NAMES["session"]):
        pick_column(draft, trials, "session", SHARED_NAMES["session"], "the column with the session")
    else:
        draft.column("session", "", "if empty, each table is a session")


def _suggest_counter(draft: Draft, trials: pd.DataFrame) -> str:
    """Write the line for `trial`, and return their column for it, or "" if they have none."""
    counters = candidates(trials, SHARED_NAMES["trial"])
    if not counters:
        draft.column("trial", "", "if empty, the rows are counted")
        return ""
    # An outer loop has a counter too, with fewer values.
    counter = max(counters, key=lambda name: trials[name].nunique())
    draft.column("trial", counter)
    return counter


def _ask_about_practice(draft: Draft, trials: pd.DataFrame) -> None:
    for name in trials:
        values = set(trials[name].unique())
        mentions_practice = any(_PRACTICE.fullmatch(word) for word in (name, *values))
        if mentions_practice and len(values) > 1:
            draft.ask("keep", name, f"a list of its values on main trials, and not practice: {examples(values)}")


def _suggest_response_time(draft: Draft, trials: pd.DataFrame) -> None:
    found = candidates(trials, SHARED_NAMES["rt"])
    if not found:
        draft.column("rt_s", "", "the response time, if they have it; write rt_ms for milliseconds")
        return
    if len(found) > 1:
        draft.ask("columns", "rt_s", f"the response time: {' or '.join(found)}; write rt_ms for milliseconds")
        return
    name = found[0]
    times = pd.to_numeric(trials[name].str.replace(",", "."), errors="coerce")
    median = times[times > 0].median()
    is_named_milliseconds = name.endswith(("ms", "msec"))
    is_named_seconds = name.endswith(("s", "sec")) and not is_named_milliseconds
    if _SECONDS[0] <= median <= _SECONDS[1] and not is_named_milliseconds:
        draft.column("rt_s", name, f"in seconds, since the median is {median:.4g}")
    elif _MILLISECONDS[0] <= median <= _MILLISECONDS[1] and not is_named_seconds:
        draft.column("rt_ms", name, f"in milliseconds, since the median is {median:.5g}")
    else:
        draft.ask("columns", "rt_s", f'"{name}" if its median of {median:.5g} is seconds; or else rt_ms = "{name}"')
