"""A first map for a lab's tables. It holds what their names and values show, and a "?" for the rest."""

import re

import pandas as pd

from ruleshift.participants.importing.column_names import candidates, card_columns, count_known, matching
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import ANY, MARKERS, is_empty, plain_cells
from ruleshift.participants.importing.sources import FILE, FOLDER, SHEET, Source, read_sources
from ruleshift.participants.importing.suggest_answers import pick_column
from ruleshift.participants.importing.suggest_outcomes import find_outcomes, refuse_unearned_rewards, suggest_outcomes
from ruleshift.participants.reading.other_designs import REWARD_COLUMN, refuse_other_designs
from ruleshift.participants.reading.reader import Paths
from ruleshift.participants.storage.parsing import MISSING
from ruleshift.participants.wcst.import_suggestions import suggest_card_sorting
from ruleshift.participants.wpt.import_suggestions import suggest_weather

_TABLE = "$table"  # The column that tells the pooled tables apart.
_PRACTICE = re.compile(r"(is_?)?(practi[cs]e|prac|training|warm_?up)")
_MOST_CODES = 2000
_SECONDS = (0.1, 20)  # A median response time in one of these ranges shows its unit.
_MILLISECONDS = (100, 20_000)


def suggest_map(paths: Paths) -> str:
    """Suggest a map for other labs' tables.

    Parameters
    ----------
    paths : path or list of paths
        Their files, or folders of them.

    Returns
    -------
    str
        The map as TOML. Whatever the data cannot confirm is "?", which `import_tables` refuses until it is replaced.
    """
    notes: list[str] = []
    sources = list(read_sources(paths, None, notes))
    model = max(sources, key=lambda source: (count_known(source.cells.columns), _is_numbered(source)))
    cells = _pooled(model, sources, notes)
    refuse_other_designs(cells.drop(columns=list(filter(REWARD_COLUMN.fullmatch, cells.columns))), model.where)

    draft = Draft(by_number=_is_numbered(model))
    draft.remark("", f'A map for tables like {model.path.name}. Replace each "?", and check the other lines.')
    task = _task(cells)
    pick_column(draft, cells, "participant", f'a column, or "{FILE}", "{FOLDER}" or "{SHEET}" for that name')
    if task:
        draft.set("", "task", task)
        _suggest_columns(draft, cells, task, model.where)
    else:
        _suggest_blank(draft)
    draft.remark("keep", f'For example: their_column = ["main"], or "{ANY}" for any value.')
    if task:
        draft.last_remark(f"Their columns: {', '.join(model.cells.columns)}")
    else:
        for name in model.cells:
            draft.last_remark(f"Column {name}: {examples(model.column(name))}")
    for note in notes:
        draft.last_remark(note)
    return draft.text()


def _is_numbered(source: Source) -> bool:
    return all(name.isdigit() for name in source.cells.columns)


def _pooled(model: Source, sources: list[Source], notes: list[str]) -> pd.DataFrame:
    """The rows of all tables that are like the `model`, with their values as they are compared."""
    names = list(model.cells.columns)
    tables = []
    for source in sources:
        present = [name for name in names if name in source.cells]
        if 2 * len(present) > len(names) and 2 * count_known(present) >= count_known(names):
            tables.append(pd.DataFrame({name: source.column(name) for name in present} | {_TABLE: source.where}))
        else:
            notes.append(f"Not used for this map: {source.where} has other columns.")
    return pd.concat(tables, ignore_index=True).fillna("").apply(_as_compared)


def _as_compared(column: pd.Series) -> pd.Series:
    """A column of times has too many values to be a code, and it would be slow to parse each."""
    return plain_cells(column) if column.nunique() <= _MOST_CODES else column.str.casefold()


def _task(cells: pd.DataFrame) -> str:
    has_sides = bool(matching(cells.columns, "left_sides"))
    weather = matching(cells.columns, "weather")
    if (weather and has_sides) or any("weather" in name for name in weather):
        return "wpt"
    if matching(cells.columns, "rule") or card_columns(cells.columns)[0]:
        return "wcst"
    return "wpt" if has_sides else ""


def _suggest_blank(draft: Draft) -> None:
    draft.ask("", "task", "wcst for card sorting, or wpt for weather prediction")
    draft.remark("columns", "Give each column by its name or, if there is no header, by its number, as in rule = 2.")
    draft.remark("columns", "For wcst: rule, and chosen_color, chosen_shape and so on. Optional: trial, correct, rt_s.")
    draft.remark("columns", "For wpt: left_sides, right_sides, weather and response. Optional: trial, correct, rt_s.")
    draft.remark("constants", 'For wcst: species = "human" or "monkey". For wpt: task = "simple" or "complex".')


def _suggest_columns(draft: Draft, cells: pd.DataFrame, task: str, where: str) -> None:
    markers = candidates(cells, MARKERS[task])
    trials = cells[~cells[markers[0]].isin(MISSING - {"none"})] if markers else cells
    if matching(trials.columns, "species"):
        pick_column(draft, trials, "species", "the column with the species")
    elif task == "wcst":
        draft.ask("constants", "species", "human or monkey")
    if matching(trials.columns, "session"):
        pick_column(draft, trials, "session", "the column with the session")
    else:
        draft.column("session", "", "if empty, each table is a session")
    # An outer loop has a counter too, with fewer values.
    counter = max(candidates(trials, "trial"), key=lambda name: trials[name].nunique(), default="")
    draft.column("trial", counter, "" if counter else "if empty, the rows are counted")
    if counter.endswith("thisn"):
        trials = trials[~is_empty(trials[counter])]
    _ask_about_practice(draft, trials)

    outcomes = find_outcomes(trials)
    suggest_task = suggest_card_sorting if task == "wcst" else suggest_weather
    answers = suggest_task(draft, trials, outcomes, where)
    if task == "wcst" or len(answers.was_right):  # Otherwise their feedback may be a code for the weather.
        refuse_unearned_rewards(trials[answers.answered], answers.was_right, outcomes, where)
    has_aborts = suggest_outcomes(draft, outcomes, answers.was_right, answers.answered)
    if counter and (has_aborts or counter == "trial_index"):
        draft.column("trial", "", "the rows that are kept are counted")
        draft.column("order", counter, "it also counts rows that are not trials")
    elif counter.endswith("thisn") and trials.duplicated([_TABLE, counter]).any():
        draft.column("trial", "", f"the rows are counted, since {counter} starts again in each outer loop")
        draft.set("keep", counter, ANY, "this leaves out the rows of other loops")
    _suggest_response_time(draft, trials)


def _ask_about_practice(draft: Draft, trials: pd.DataFrame) -> None:
    for name in trials:
        values = set(trials[name].unique())
        if len(values) > 1 and (_PRACTICE.fullmatch(name) or any(map(_PRACTICE.fullmatch, values))):
            draft.ask("keep", name, f"a list of its values on main trials, and not practice: {examples(values)}")


def _suggest_response_time(draft: Draft, trials: pd.DataFrame) -> None:
    found = candidates(trials, "rt")
    if not found:
        draft.column("rt_s", "", "the response time, if they have it; write rt_ms for milliseconds")
        return
    if len(found) > 1:
        draft.ask("columns", "rt_s", f"the response time: {' or '.join(found)}; write rt_ms for milliseconds")
        return
    name = found[0]
    times = pd.to_numeric(trials[name].str.replace(",", "."), errors="coerce")
    median = times[times > 0].median()
    named_ms = bool(re.search(r"ms(ec)?$", name))
    named_s = bool(re.search(r"(?<!m)s(ec)?$", name))
    if _SECONDS[0] <= median <= _SECONDS[1] and not named_ms:
        draft.column("rt_s", name, f"in seconds, since the median is {median:.4g}")
    elif _MILLISECONDS[0] <= median <= _MILLISECONDS[1] and not named_s:
        draft.column("rt_ms", name, f"in milliseconds, since the median is {median:.5g}")
    else:
        draft.ask("columns", "rt_s", f'"{name}" if its median of {median:.5g} is seconds; or else rt_ms = "{name}"')
