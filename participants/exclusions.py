"""What the registry's cells `excluded`, `dropout` and `excluded_sessions` say.

Each function raises ValueError, with what it expected, for a cell that it cannot read with certainty.
"""

import re
from collections.abc import Collection

from ruleshift.participants.cells import MISSING, NO, YES, label

_COUNTS = NO | (MISSING - {"#n/a"}) | {"0", "0.0", "0,0", "n", "n.a", "-", "–", "—", "☐"}
_LEFT_OUT = YES | {"1", "1.0", "1,0", "x", "y", "✓", "✔", "☑", "☒"}
_KEEP = (
    r"okay|ok|fine|good|keep|kept|included?|retained|reinstated|valid|usable|eligible|enrolled|active|still\ in"
    r"|completed?|done|finished|nope|nil|never|not\ yet"
)
_DOUBTFUL = re.compile(
    rf"""
    [=\#].* | err:\d+                                   # a formula without a value, or a spreadsheet's error
    | .*\?.*
    | [\W\d]{{1,5}} | [a-z]\d* | [a-z][a-z]                # too short to be a reason
    | 0\ ?[-=:(].* | (yes|y)\ ?/.*
    | (maybe|perhaps|possibly|probably|pending|unsure|unknown|unclear|undecided|tbd|tbc|ask|check|discuss)\b.*
    | (not\ sure|to\ be\ (decided|checked|confirmed|discussed)|under\ review|in\ progress|ongoing|on\ hold)\b.*
    | ({_KEEP})(\s*[^\w\s].*)?
    | (not|did\ not|didn'?t|don'?t|do\ not|never|no\ longer)\ (an?\ )?(exclu|drop|withdr).*
    | (only\ )?(session|day|pilot)s?\ ?\d.* | .*\b(session|day|\d)\ only   # this may mean a session, not the person
    """,
    re.VERBOSE | re.DOTALL,
)
_SESSIONS_EXAMPLE = "sessions with their reasons, as in '2: fell asleep; 4, 5: tracker drifted'"
_AMOUNT = re.compile(  # numbers in a reason that are plainly not sessions
    r"\d+([.:/-]\d+){2}|\d+[.:]\d+|(trial|block|attempt)s? \d+"
    r"|\d+ ?(%|°|(trials?|blocks?|times|min\w*|sec\w*|ms|s|h|hours?|ml|deg\w*)\b)",
    re.IGNORECASE,
)
_MOST_IN_A_RANGE = 10_000


def person_left_out(cell: str) -> str | None:
    """None for someone who counts. Otherwise the reason, which is empty if the cell only says yes."""
    text = cell.strip().casefold()
    if text.rstrip(".!") in _COUNTS:
        return None
    if text.rstrip(".!") in _LEFT_OUT:
        return ""
    opens_with_no = re.split(r"\s*[,;:(.]|\s[-–]", text)[0] in NO  # 'no, but was late'; not 'no show'
    if opens_with_no or _DOUBTFUL.fullmatch(text):
        raise ValueError("yes or a reason to leave them out, and no or nothing to keep them")
    return cell.strip()


def sessions_left_out(cell: str, known: Collection[str]) -> dict[str, str]:
    """The reason for each session that the cell lists. `known` has the participant's sessions, which may be words."""
    if cell.strip().casefold().rstrip(".!") in _COUNTS:
        return {}
    words = [re.escape(session) for session in sorted(known, key=len, reverse=True) if not session.isdigit()]
    name = "|".join([*words, r"pilot\d+", r"\d+(?:[-–]\d+|\.0)?"])
    one = rf"(?:sessions?\s*)?(?:{name})(?!\w)"
    several = rf"{one}(?:(?:\s*[,&+]\s*|,?\s+and\s+){one})*"
    between_entries = rf"[;\n]\s*(?={one}|$)|(?<=[^\d\s])\s*[,.]\s*(?={several}\s*[:(])"
    entry = rf"({several})\.?(?:\s*:\s*(?!\d+\s*$)(.*)|\s*\((.*)\)|\s+[-–]\s+(\D.*)|\s+([^\W\d].*))?"

    reasons: dict[str, str] = {}
    for part in filter(str.strip, re.split(between_entries, cell, flags=re.IGNORECASE)):
        match = re.fullmatch(entry, part.strip(), re.IGNORECASE | re.DOTALL)
        if not match:
            raise ValueError(_SESSIONS_EXAMPLE)
        reason = next(filter(None, match.groups()[1:]), "no reason given")
        if re.match(r"(to|through|until|onwards?|and|or)\b", match[5] or "", re.IGNORECASE) or _is_in_doubt(reason):
            raise ValueError(_SESSIONS_EXAMPLE)
        for listed in re.findall(
            rf"(?:{name})(?!\w)", re.sub(r"(?i)\bsessions?(?=\s*\d)", "", match[1]), re.IGNORECASE
        ):
            reasons |= dict.fromkeys(_expand(listed.casefold(), known), " ".join(reason.split()))
    for reason in set(reasons.values()):
        for number in re.findall(r"\d+", _AMOUNT.sub("", reason)):
            if label(number) in known and label(number) not in reasons:
                raise ValueError(f"{_SESSIONS_EXAMPLE}. If {number} is not a session there, write it in words")
    return reasons


def _is_in_doubt(reason: str) -> bool:
    """As in '1: ok; 2: asleep', where session 1 is listed but is not meant to be left out."""
    text = reason.strip(" .,").casefold()
    return "?" in text or text in NO or bool(re.fullmatch(f"{_KEEP}|maybe|unsure|pending", text))


def _expand(listed: str, known: Collection[str]) -> list[str]:
    """'2-4' is three sessions."""
    match = re.fullmatch(r"(\d+)[-–](\d+)", listed)
    if not match or listed in known:
        return [label(listed)]
    first, last = int(match[1]), int(match[2])
    if not 0 < last - first < _MOST_IN_A_RANGE:
        raise ValueError(_SESSIONS_EXAMPLE)
    return [str(session) for session in range(first, last + 1)]
