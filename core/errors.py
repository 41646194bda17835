"""The one error that users are meant to read."""


class RuleshiftError(ValueError):
    """Something that the user can put right. The message names the cause; the command shows no traceback."""
