"""In what the sessions behind a result differ, so that the report can say it beside that result."""

from collections.abc import Collection, Iterable
from functools import cached_property

import pandas as pd

from ruleshift.core.wording import listing
from ruleshift.participants.sessions.settings_met import CHECKSUM, VARIED, parse_varied

_SESSION = ["participant", "session"]
_WHOLE_SECTIONS = {"texts": "the texts", "look": "sizes or colors", "keys": "the keys"}
_SPELT_OUT = 4  # settings whose values a sentence gives; of more, it gives those of the first


class Differences:
    """`sessions` has a row a session: its `participant`, `session` and `group`, and the reader's `varied_settings`.

    `logged` has each session's value of the settings that the trial table itself holds, such as the criterion.
    """

    def __init__(self, sessions: pd.DataFrame, **logged: pd.Series) -> None:
        texts = sessions[VARIED] if VARIED in sessions else [None] * len(sessions)
        recorded = pd.DataFrame(list(map(parse_varied, texts)), sessions.index)
        checksums = recorded.pop(CHECKSUM) if CHECKSUM in recorded else pd.Series(None, sessions.index, dtype=object)
        named = pd.Series([repr(values) for values in recorded.to_numpy().tolist()], sessions.index)
        # Sessions that were read apart and joined afterwards can differ in more than their tables name.
        if checksums.groupby(named).nunique().max() > 1:
            recorded["other settings"] = checksums
        met = pd.DataFrame(logged, sessions.index).join(recorded)
        self._sessions = sessions[[*_SESSION, "group"]]
        self._met = met[met.columns[met.nunique() > 1]]

    def among(self, *groups: str) -> str:
        """What differs among these groups' sessions; empty if nothing does.

        For one group that is like 'timing.iti_s (1 or 2)', and for two, in their order, 'timing.iti_s (1 against 2)'.
        """
        chosen = self._sessions["group"].isin(groups)
        met, group = self._met[chosen], self._sessions["group"][chosen]
        parts = _in_short(met.columns[met.nunique() > 1])
        for index, setting in enumerate(parts if len(parts) <= _SPELT_OUT else parts[:1]):
            if setting in met and len(groups) <= 2:
                values = [" or ".join(met[setting][group == name].dropna().unique()) for name in groups]
                parts[index] += f" ({' against '.join(text or 'unknown' for text in values)})"
        return ", ".join(parts)

    def sentence(self, *groups: str) -> str:
        """For the end of a finding about these groups, with a space before it. Empty if nothing differs."""
        differing = self.among(*groups)
        return f" These sessions differ in {differing}." if differing else ""

    def beside(self, table: pd.DataFrame, groups: Iterable[tuple[str, ...]] | None = None) -> pd.DataFrame:
        """The table with a column `sessions_differ_in`, if any do. `groups` has each row's; by default its `group`."""
        if self._met.columns.empty or table.empty:
            return table
        rows = list(zip(table["group"], strict=True) if groups is None else groups)
        texts = {row: self.among(*row) for row in set(rows)}
        return table.assign(sessions_differ_in=[texts[row] for row in rows]) if any(texts.values()) else table

    @property
    def caution(self) -> str:
        """For a figure or table of all groups. Empty if nothing differs."""
        return f"The sessions differ in {', '.join(_in_short(self._met.columns))}." if len(self._met.columns) else ""

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each `setting` that differs, `value` and `group`, with its `sessions` and `participants`."""
        long = self._sessions.join(self._met).melt([*_SESSION, "group"], var_name="setting", value_name="its value")
        parts = long.rename(columns={"its value": "value"}).groupby(["setting", "value", "group"], sort=False)
        return (
            parts["participant"]
            .agg(sessions="size", participants=lambda names: listing(list(names.unique())))
            .reset_index()
        )


def _in_short(settings: Collection[str]) -> list[str]:
    """The names. Those of a section such as [texts] count as one, and in a long list so do those of any section."""
    names = []
    for setting in settings:
        section = setting.partition(".")[0]
        is_one_of_many = len(settings) > _SPELT_OUT and sum(name.startswith(f"{section}.") for name in settings) > 1
        names.append(_WHOLE_SECTIONS.get(section, section if is_one_of_many else setting))
    return sorted(dict.fromkeys(names), key=lambda name: name in _WHOLE_SECTIONS.values())
