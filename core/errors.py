"""The one error that users are meant to read."""


class RuleshiftError(ValueError):
    """Something that the user can put right, such as a wrong setting, a damaged table or a missing device.

    The message names the cause, and where it applies the file, the row and the allowed values. A command prints it
    without a traceback. It is a `ValueError`, so code that catches those catches it too.

    Examples
    --------
    >>> from ruleshift.participants import RuleshiftError, read_trials
    >>> try:
    ...     read_trials("typo.csv")
    ... except RuleshiftError as error:
    ...     print(error)
    typo.csv: no such file or folder.
    """
