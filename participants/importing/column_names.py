"""Which of their columns may be which of ours, going by the names that labs use."""

import re
from collections.abc import Iterable

import pandas as pd

from ruleshift.participants.importing.maps import is_empty
from ruleshift.participants.reading.other_designs import REWARD_COLUMN

_ANSWERS = ["response|choice|resp|answer|prediction|key(_?press)?", ".*_keys"]
_PICKED = "(chosen|selected|picked)"
_CARD = "(card|stim|stimulus|object|obj|image|img|item|option)"
_PLACE = f"({_CARD}|index|position|target)"
# These are matched against their names, with each run of other characters as "_". Earlier patterns are preferred.
_PATTERNS = {
    "participant": [
        "participant(_?id)?",
        "sub(j|ject)?(_?(id|name|nr|code))?",
        "monkey|animal|prolific_pid|worker_?id|pid",
    ],
    "species": ["species"],
    "session": ["sess(ion)?(_?(id|nr|num|number))?"],
    "trial": ["trial(_?(nr|no|num|number))?", ".*_thisn", "trial_index"],
    "correct": ["(is_?)?correct|acc(uracy)?", ".*_corr", "trial_?error", REWARD_COLUMN.pattern],
    "rt": ["(rt|re(action|sponse)_?time|latency)(_?(m?s|m?sec))?", ".*_rt"],
    "timeout": [
        "(.*_)?(status|time_?out|timed_?out|miss(ed)?|(too_?)?(late|slow)|no_?(resp(onse)?|answer)|omission|omitted"
        "|responded|answered|valid|abort(ed)?)"
    ],
    "rule": [
        "(current_?)?rule",
        "(?!.*(last|prev|next|old|dim)).*rule.*|target(_?feature)?|(relevant|correct|rewarded)_?feature",
    ],
    "rule_dimension": ["(rule|relevant|target)?_?dim(ension)?"],
    "choice": [f"{_PICKED}(_?{_PLACE})?|{_PLACE}_?{_PICKED}", ".*_keys", _ANSWERS[0]],
    "task": ["task", "condition|cond"],
    "schedule": ["schedule"],
    "left_sides": ["left_?(sides|shape|cue|stim)?|.*(sides|shape|cue|stim)_?(left|l)"],
    "right_sides": ["right_?(sides|shape|cue|stim)|.*(sides|shape|cue|stim)_?(right|r)", "right"],
    "weather": [".*weather(?!_map).*", "outcome"],
    "response": _ANSWERS,
}
_NOT_DIMENSIONS = re.compile(f"started|stopped|on(set)?|x|y|pos|loc(ation)?|rt|time|id|file|name|{_PLACE}")


def words(name: str) -> str:
    return re.sub(r"\W+", "_", name)


def matching(names: Iterable[str], ours: str) -> list[str]:
    """Their names that match the best pattern that any of them matches."""
    names = list(names)
    for pattern in _PATTERNS[ours]:
        found = [name for name in names if re.fullmatch(pattern, words(name))]
        if found:
            return found
    return []


def candidates(cells: pd.DataFrame, ours: str) -> list[str]:
    """The likeliest columns. Practice and instructions have columns too, which are emptier or never vary."""
    names = matching(cells.columns, ours)
    filled = {name: (~is_empty(cells[name])).sum() for name in names}
    varying = [name for name in names if cells[name][~is_empty(cells[name])].nunique() > 1] or names
    most = max((filled[name] for name in varying), default=0)
    found: list[str] = []
    for name in varying:
        if filled[name] >= 0.8 * most and not any(cells[name].equals(cells[other]) for other in found):
            found.append(name)
    return found


def count_known(names: Iterable[str]) -> int:
    names = list(names)
    return sum(bool(matching(names, ours)) for ours in _PATTERNS)


def card_columns(names: Iterable[str]) -> tuple[dict[str, str], bool]:
    """Our names for their cards and chosen features, and whether they number their cards from 0."""
    cards: dict[tuple[int, str], str] = {}
    chosen: dict[str, str] = {}
    for name in names:
        card_first = re.fullmatch(rf"{_CARD}_?(?P<number>\d)(_?(?P<dimension>[a-z]+))?", words(name))
        dimension_first = re.fullmatch(r"(?P<dimension>colou?r|shape|pattern|number|texture)_?(?P<number>\d)", name)
        picked = re.fullmatch(rf"{_PICKED}_?(?P<dimension>[a-z]+)", words(name))
        match = card_first or dimension_first or picked
        if not match or _NOT_DIMENSIONS.fullmatch(match["dimension"] or ""):
            continue
        if picked:
            chosen[match["dimension"]] = name
        else:
            cards[int(match["number"]), match["dimension"] or ""] = name
    dimensions = {dimension for _, dimension in cards} - {""}
    from_zero = any(number == 0 for number, _ in cards)
    columns = {}
    for (number, dimension), name in sorted(cards.items(), key=lambda item: item[0][0]):
        card = f"card{number + 1 if from_zero else number}"
        if dimension:
            columns[f"{card}_{dimension}"] = name
        elif not dimensions:
            columns[card] = name
    for dimension, name in chosen.items():
        if dimension in dimensions or not dimensions:
            columns[f"chosen_{dimension}"] = name
    return columns, from_zero
