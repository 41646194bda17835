"""Small pieces of the sentences that users read."""


def listing(names: list[str], most: int = 8) -> str:
    """The first `most` names with commas between them, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def count(number: int, noun: str) -> str:
    """As in '1 trial' and '1,200 trials'."""
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"
