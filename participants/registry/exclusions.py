"""What the registry's cells `excluded`, `dropout` and `excluded_sessions` say.

Each function raises ValueError, with what it expected, for a cell that it cannot read with certainty.
"""

import re
from collections.abc import Collection

from ruleshift.participants.storage.parsing import MISSING, NO, YES, label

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
    | (okay|ok|fine|keep|kept|included?|retained|usable|completed\ all)\ .*
    | no\ (issue|problem|concern|exclu|drop|reason\ to).* | not\ applicable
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
_NUMBERED = r"pilot\d+|\d+(?:[-–]\d+|\.0)?"
_GOES_ON = re.compile(r"(to|through|until|onwards?|and|or)\b", re.IGNORECASE)
_MOST_IN_A_RANGE = 10_000


def person_left_out(cell: str) -> str | None:
    """None for someone who counts. Otherwise the reason, which is empty if the cell only says yes."""
    text = " ".join(cell.casefold().split())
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
    names = sorted((session for session in known if not re.fullmatch(_NUMBERED, session)), key=len, reverse=True)
    session = "|".join([*map(re.escape, names), _NUMBERED])
    reasons: dict[str, str] = {}
    for entry in _entries(cell, session):
        listed, reason = _read_entry(entry, session, colons_used=":" in cell)
        for name in listed:
            reasons |= dict.fromkeys(_expand(name, known), reason)
    for reason in set(reasons.values()):
        for number in re.findall(r"\d+", _AMOUNT.sub("", reason)):
            if label(number) in known and label(number) not in reasons:
                raise ValueError(f"{_SESSIONS_EXAMPLE}. If {number} is not a session there, write it in words")
    return reasons


def _list_of(session: str) -> str:
    """A pattern for '1, 3 and session 4', given the pattern for one `session`."""
    one = rf"(?:sessions? ?)?(?:{session})(?!\w)"
    return rf"{one}(?:(?: ?[,&+] ?|,? and ){one})*"


def _entries(cell: str, session: str) -> list[str]:
    """An entry ends at a semicolon or line end before a session, or at a comma or full stop before one like '3:'."""
    text = ";".join(" ".join(line.split()) for line in cell.splitlines() if line.strip())
    sessions = _list_of(session)
    ends = rf"; ?(?={sessions}|;|$)|(?<=[^\d\s]) ?[,.] ?(?={sessions} ?[:(])"
    return [entry.strip() for entry in re.split(ends, text, flags=re.IGNORECASE) if entry.strip()]


def _read_entry(entry: str, session: str, colons_used: bool) -> tuple[list[str], str]:
    """The sessions that open an entry, and the reason that follows them."""
    opening = re.match(_list_of(session), entry, re.IGNORECASE)
    if not opening:
        raise ValueError(_SESSIONS_EXAMPLE)
    listed = re.findall(rf"(?:sessions? ?)??({session})(?!\w)", opening[0].casefold())
    rest = entry[opening.end() :]
    reason = rest.strip(" .:-–") if not rest.lstrip().startswith("(") else rest.strip(" .()")
    is_set_apart = re.match(r"\.? ?(:|\(|[-–] )", rest) and not reason.isdigit()
    # With nothing between them, the number may belong to the words: '2 trials lost', or '2 to 4'.
    is_plain = re.match(r" [^\W\d]", rest) and not (colons_used or _AMOUNT.match(entry) or _GOES_ON.match(reason))
    if (reason and not (is_set_apart or is_plain)) or _is_in_doubt(reason):
        raise ValueError(_SESSIONS_EXAMPLE)
    return listed, reason or "no reason given"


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
