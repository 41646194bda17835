"""A first map for a lab's tables, from their headers and values. A person then checks it."""

import json
import re
from collections.abc import Iterator

import pandas as pd

from ruleshift.participants.cells import MISSING
from ruleshift.participants.importing.conversion import ANY, MARKERS
from ruleshift.participants.importing.maps import plain
from ruleshift.participants.importing.sources import FILE, read_source, source_files
from ruleshift.participants.reader import Paths

# Patterns for their names, with each run of other characters as "_". The first that matches wins.
_SHARED = {
    "participant": [
        "participant(_id)?",
        "sub(j|ject)?(_?(id|name|nr|code))?",
        "monkey|animal|prolific_pid|worker_?id|pid|id",
    ],
    "species": ["species"],
    "session": ["sess(ion)?(_?(id|nr|num|number))?"],
    "trial": ["trial(_?(nr|no|num|number))?", ".*_thisn", "trial_index"],
    "correct": ["(is_?)?correct|acc(uracy)?", ".*_corr", "reward(ed)?|trialerror"],
    "rt_s": ["rt(_m?s)?|re(action|sponse)_?time", ".*_rt"],
}
_ANSWER = ["response|choice|resp|answer|key(_?press)?", ".*_keys", "chosen_?(card|index|position|target)"]
_OWN = {
    "wcst": {"rule": ["rule", ".*rule.*|target(_?feature)?|(relevant|correct)_?feature"], "choice": _ANSWER[::-1]},
    "wpt": {
        "task": ["task", "condition|cond"],
        "schedule": ["schedule"],
        "left_sides": ["left_?(sides|shape|cue|stim)?|.*(sides|shape|cue|stim)_?(left|l|1)"],
        "right_sides": ["right_?(sides|shape|cue|stim)?|.*(sides|shape|cue|stim)_?(right|r|2)"],
        "weather": [".*weather.*", "outcome"],
        "response": _ANSWER,
    },
}
_ALLOWED = {
    "task": ["simple", "complex"],
    "weather": ["sun", "rain"],
    "response": ["sun", "rain"],
    "correct": ["0", "1"],
}
_KEYS = {"up": 1, "down": 2, "left": 3, "right": 4}
_MONKEYLOGIC = {"0": 1, "1": 0, "6": 0}  # TrialError: correct, no response, incorrect. The rest are aborts.


def suggest_map(paths: Paths) -> str:
    """The text of a map for the first of these tables. What could not be found is left empty, with a comment."""
    cells = read_source(path := source_files(paths)[0])
    found = {task: _columns(cells, _SHARED | own) for task, own in _OWN.items()}
    task = "wpt" if found["wpt"]["weather"] and found["wpt"]["left_sides"] else "wcst"
    columns = found[task] | (dict(_cards(cells)) if task == "wcst" else {})
    trials = cells[~cells[marker].str.casefold().isin(MISSING)] if (marker := columns[MARKERS[task]]) else cells
    if by_code := columns["correct"] == "trialerror":
        trials = trials[trials["trialerror"].map(plain).isin(_MONKEYLOGIC)]
    keep = [f"trialerror = [{', '.join(_MONKEYLOGIC)}]"] * by_code
    if by_code or columns["trial"] == "trial_index":  # these count aborted trials and other screens too
        columns["order"], columns["trial"] = columns["trial"], ""
    elif (counter := columns["trial"]).endswith("thisn") and trials[counter][trials[counter] != ""].duplicated().any():
        keep, columns["trial"] = [f'{_key(counter)} = "{ANY}"'], ""  # a loop within a loop starts again
    columns["participant"] = columns["participant"] or "?"
    in_ms = pd.to_numeric(trials.get(columns["rt_s"], trials[FILE]), errors="coerce").median() > 50
    remarks = {
        "participant": f'or "{FILE}" or "$folder", for its name',
        "session": "if empty, each file is a session",
        "trial": "if empty, the rows are counted",
        "order": "the rows are put in this order",
        "correct": "if empty, it is worked out",
    }

    lines = [f"# A map for tables like {json.dumps(path.name)}. Check each line.", f'task = "{task}"']
    if whole_cards := [name for name in columns if re.fullmatch(r"card\d+|chosen", name)]:
        example = json.dumps(trials[columns[whole_cards[0]]].max())
        lines.append(f'dimensions = ["color", "shape", "pattern"]  # in the order of {example}')
    lines += ["", "[columns]  # ours = theirs"]
    for ours, theirs in columns.items():
        name = "rt_ms" if ours == "rt_s" and in_ms else ours
        remark = remarks.get(ours) or ("" if theirs else "not found")
        lines.append(f"{_key(name)} = {json.dumps(theirs)}" + f"  # {remark}" * bool(remark))
    if task == "wcst" and not any(name.startswith(("card", "chosen")) for name in columns):
        lines.append("# Add chosen_<dimension> for each dimension, or choice with card<n>_<dimension>.")
    lines += ["", "[constants]  # for a column that they lack"]
    lines += [f'species = "{"monkey" if by_code else "human"}"  # or {"human" if by_code else "monkey"}'] * (
        not columns["species"]
    )
    lines += ['# task = "simple"  # or complex'] * (task == "wpt" and not columns["task"])
    for ours, theirs in columns.items():
        if theirs in trials and (pairs := list(_values(ours, theirs, set(trials[theirs].map(plain)) - MISSING))):
            lines += ["", f"[values.{ours}]  # theirs = ours", *pairs]
    lines += ["", f"[keep]  # only rows with these values. Rows without {MARKERS[task]} are never trials"]
    lines += keep or [f'# their_column = ["main"], or "{ANY}" for any value']
    lines += ["# TrialError is read as 0 correct, 1 no response and 6 incorrect. Labs' codes differ."] * by_code
    lines += ["", f"# Their columns: {', '.join(cells.columns[:-2])}"]
    return "\n".join(lines) + "\n"


def _columns(cells: pd.DataFrame, patterns: dict[str, list[str]]) -> dict[str, str]:
    """Of several that match alike, the fullest, since practice and instructions have columns too."""
    fullest = sorted(cells.columns[:-2], key=lambda name: -(cells[name] != "").sum())
    return {
        ours: next(
            (name for pattern in own for name in fullest if re.fullmatch(pattern, re.sub(r"\W+", "_", name))), ""
        )
        for ours, own in patterns.items()
    }


def _cards(cells: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for name in cells.columns:
        words = re.sub(r"\W+", "_", name)
        if match := re.fullmatch(r"(?:card|stim|stimulus|object|obj|image|img)_?([1-9])(?:_?([a-z]+))?", words):
            if match[2] not in ("started", "stopped"):  # Builder's times
                yield "_".join(filter(None, [f"card{match[1]}", match[2]])), name
        elif match := re.fullmatch(r"(colou?r|shape|pattern|number|texture)_?([1-9])", words):
            yield f"card{match[2]}_{match[1]}", name
        elif match := re.fullmatch(r"(?:chosen|selected|picked)_?(?!card|index|position|target)([a-z]+)", words):
            yield f"chosen_{match[1]}", name


def _values(ours: str, theirs: str, seen: set[str]) -> Iterator[str]:
    if theirs == "trialerror":
        yield from (f"{code} = {value}" for code, value in _MONKEYLOGIC.items())
    elif ours == "choice" and "0" in seen and all(map(str.isdigit, seen)):
        yield from (f"{value} = {int(value) + 1}" for value in sorted(seen, key=int))
    elif ours == "choice" and len(seen) <= 12:
        for value in sorted(value for value in seen if not value.isdigit()):
            yield f'{_key(value)} = "{_KEYS.get(value.removeprefix("arrow"), "?")}"  # the number of its card'
    elif ours in _ALLOWED and len(seen) <= 12:
        for value in sorted(seen - {*_ALLOWED[ours], *["true", "false", "yes", "no"] * (ours == "correct")}):
            yield f'{_key(value)} = "?"  # {" or ".join(_ALLOWED[ours])}'


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_]+", name) else json.dumps(name)
