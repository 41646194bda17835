"""What the registry's cells `excluded`, `dropout` and `excluded_sessions` say.

Each function raises ValueError, with what it expected, for a cell that it cannot read with certainty.
"""

import re
from collections.abc import Collection

from ruleshift.participants.storage.parsing import MISSING, NO, YES, label

_MEANS_KEEP = NO | (MISSING - {"#n/a"}) | {"0", "0.0", "0,0", "n", "n.a", "-", "–", "—", "☐"}
_MEANS_LEAVE_OUT = YES | {"1", "1.0", "1,0", "x", "y", "✓", "✔", "☑", "☒"}
_APPROVING_WORDS = (
    r"okay|ok|fine|good|keep|kept|included?|retained|reinstated|valid|usable|eligible|enrolled|active|still\ in"
    r"|completed?|done|finished|nope|nil|never|not\ yet"
)
# Any other text is taken for a reason to leave someone out, unless it matches this.
_DOUBTFUL = re.compile(
    rf"""
    [=\#].* | err:\d+                                   # a formula without a value, or a spreadsheet's error
    | .*\?.*                                            # a question
    | [\W\d]{{1,5}} | [a-z]\d* | [a-z][a-z]                # too short to be a reason
    | 0\ ?[-=:(].* | (yes|y)\ ?/.*                    # a legend, as in '0 = no' or 'yes/no'
    | (maybe|perhaps|possibly|probably|pending|unsure|unknown|unclear|undecided|tbd|tbc|ask|check|discuss)\b.*
    | (not\ sure|to\ be\ (decided|checked|confirmed|discussed)|under\ review|in\ progress|ongoing|on\ hold)\b.*
    | ({_APPROVING_WORDS})(\s*[^\w\s].*)?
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
_NUMBERED_SESSION = r"pilot\d+|\d+(?:[-–]\d+|\.0)?"
_CONTINUES_A_LIST = re.compile(r"(to|through|until|onwards?|and|or)\b", re.IGNORECASE)
_MOST_IN_A_RANGE = 10_000


def person_left_out(cell: str) -> str | None:
    """None for someone who counts. Otherwise the reason, which is empty if the cell only says yes."""
    text = " ".join(cell.casefold().split())
    if text.rstrip(".!") in _MEANS_KEEP:
        return None
    if text.rstrip(".!") in _MEANS_LEAVE_OUT:
        return ""
    first_clause = re.split(r"\s*[,;:(.]|\s[-–]", text)[0]  # 'no' in 'no, but was late', but all of 'no show'
    if first_clause in NO or _DOUBTFUL.fullmatch(text):
        raise ValueError("yes or a reason to leave them out, and no or nothing to keep them")
    return cell.strip()


def sessions_left_out(cell: str, known: Collection[str]) -> dict[str, str]:
    """The reason for each session that the cell lists. `known` has the participant's sessions, which may be words."""
    if cell.strip().casefold().rstrip(".!") in _MEANS_KEEP:
        return {}
    session_pattern = _pattern_for_one(known)
    reasons: dict[str, str] = {}
    for entry in _split_entries(cell, session_pattern):
        listed, reason = _read_entry(entry, session_pattern, cell_has_colons=":" in cell)
        for session_or_range in listed:
            for session in _expand(session_or_range, known):
                reasons[session] = reason

    # A reason that names another of their sessions, as in '2: asleep, also 3', may be meant to leave that out too.
    for reason in reasons.values():
        for number in re.findall(r"\d+", _AMOUNT.sub("", reason)):
            if label(number) in known and label(number) not in reasons:
                raise ValueError(f"{_SESSIONS_EXAMPLE}. If {number} is not a session there, write it in words")
    return reasons


def _pattern_for_one(known: Collection[str]) -> str:
    """A regular expression for one session or range: a number, or one of the `known` sessions that has a name."""
    names = [session for session in known if not re.fullmatch(_NUMBERED_SESSION, session)]
    longest_first = sorted(names, key=len, reverse=True)  # so that 'day12' is not read as 'day1'
    return "|".join([*map(re.escape, longest_first), _NUMBERED_SESSION])


def _pattern_for_a_list(session_pattern: str) -> str:
    """A regular expression for a list such as '1, 3 and session 4'."""
    one = rf"(?:sessions? ?)?(?:{session_pattern})(?!\w)"
    between = r"(?: ?[,&+] ?|,? and )"
    return rf"{one}(?:{between}{one})*"


def _split_entries(cell: str, session_pattern: str) -> list[str]:
    """An entry ends at a semicolon or line end before a session, or at a comma or full stop before one like '3:'."""
    lines = [" ".join(line.split()) for line in cell.splitlines() if line.strip()]
    sessions = _pattern_for_a_list(session_pattern)
    at_a_semicolon = rf"; ?(?={sessions}|;|$)"
    at_a_comma_or_full_stop = rf"(?<=[^\d\s]) ?[,.] ?(?={sessions} ?[:(])"
    entries = re.split(f"{at_a_semicolon}|{at_a_comma_or_full_stop}", ";".join(lines), flags=re.IGNORECASE)
    return [entry.strip() for entry in entries if entry.strip()]


def _read_entry(entry: str, session_pattern: str, cell_has_colons: bool) -> tuple[list[str], str]:
    """The sessions that open an entry, and the reason that follows them."""
    opening = re.match(_pattern_for_a_list(session_pattern), entry, re.IGNORECASE)
    if not opening:
        raise ValueError(_SESSIONS_EXAMPLE)
    listed = re.findall(rf"(?:sessions? ?)??({session_pattern})(?!\w)", opening[0].casefold())
    rest = entry[opening.end() :]
    is_in_brackets = rest.lstrip().startswith("(")
    reason = rest.strip(" .()") if is_in_brackets else rest.strip(" .:-–")
    if not reason:
        return listed, "no reason given"

    follows_punctuation = re.match(r"\.? ?(:|\(|[-–] )", rest) and not reason.isdigit()
    follows_a_space = re.match(r" [^\W\d]", rest)
    # With only a space between them, the number may belong to the words: '2 trials lost', or '2 to 4'.
    number_may_be_in_the_words = cell_has_colons or _AMOUNT.match(entry) or _CONTINUES_A_LIST.match(reason)
    is_clearly_a_reason = follows_punctuation or (follows_a_space and not number_may_be_in_the_words)
    if not is_clearly_a_reason or _is_in_doubt(reason):
        raise ValueError(_SESSIONS_EXAMPLE)
    return listed, reason


def _is_in_doubt(reason: str) -> bool:
    """As in '1: ok; 2: asleep', where session 1 is listed but is not meant to be left out."""
    text = reason.strip(" .,").casefold()
    return "?" in text or text in NO or bool(re.fullmatch(f"{_APPROVING_WORDS}|maybe|unsure|pending", text))


def _expand(listed: str, known: Collection[str]) -> list[str]:
    """'2-4' is three sessions."""
    match = re.fullmatch(r"(\d+)[-–](\d+)", listed)
    if not match or listed in known:
        return [label(listed)]
    first, last = map(int, match.groups())
    if not 0 < last - first < _MOST_IN_A_RANGE:
        raise ValueError(_SESSIONS_EXAMPLE)
    return [str(session) for session in range(first, last + 1)]
