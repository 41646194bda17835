"""How a result shows itself: in one line at the prompt, and with a small table in a notebook."""

from html import escape

import pandas as pd

_ROWS_IN_A_NOTEBOOK = 16


class Summarised:
    """A base class that gives a short `repr` and a notebook's view. A dataclass must pass ``repr=False``."""

    def _summary(self) -> str:
        """One line about the object."""
        raise NotImplementedError

    def _overview(self) -> pd.DataFrame:
        """The table that a notebook shows. Its index is left out."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary()}>"

    def _repr_html_(self) -> str:
        overview = self._overview().to_html(index=False, max_rows=_ROWS_IN_A_NOTEBOOK, na_rep="", border=0)
        return f"<p><b>{escape(type(self).__name__)}</b>: {escape(self._summary())}</p>{overview}"
