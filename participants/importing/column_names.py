"""Which of their columns may be which of ours, going by the names that labs use."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.reading.other_designs import REWARD_COLUMN

Patterns = Sequence[str]
"""Regular expressions for their names, as `with_underscores` spells them. Earlier patterns are preferred."""

ANSWER = "response|choice|resp|answer|prediction|key(_?press)?"
BUILDER_KEYS = ".*_keys"  # PsychoPy Builder's name for the keys of any keyboard component
SHARED_NAMES: dict[str, Patterns] = {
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
}
_NEARLY_AS_FULL = 0.8  # of the number of values in the fullest column


def with_underscores(name: str) -> str:
    """The name with each run of other characters than letters and digits as one underscore."""
    return re.sub(r"\W+", "_", name)


def matching(names: Collection[str], patterns: Patterns) -> list[str]:
    """Their names that match the best pattern that any of them matches."""
    for pattern in patterns:
        found = [name for name in names if re.fullmatch(pattern, with_underscores(name))]
        if found:
            return found
    return []


def candidates(cells: pd.DataFrame, patterns: Patterns) -> list[str]:
    """The likeliest of the matching columns. Of two with the same cells, only the first is given.

    Practice and instructions have columns of such names too, but those are emptier or never vary.
    """
    names = matching(cells.columns, patterns)
    values = {name: cells[name][~is_empty(cells[name])] for name in names}
    varying = [name for name in names if values[name].nunique() > 1] or names
    most_values = max((len(values[name]) for name in varying), default=0)
    found: list[str] = []
    for name in varying:
        is_repeat = any(cells[name].equals(cells[earlier]) for earlier in found)
        if len(values[name]) >= _NEARLY_AS_FULL * most_values and not is_repeat:
            found.append(name)
    return found
