"""In what the sessions behind a result differ, so that the report can say it beside that result."""

from collections.abc import Collection, Iterable
from functools import cached_property

import pandas as pd

from ruleshift.core.wording import listing
from ruleshift.participants.sessions.settings_met import CHECKSUM, VARIED, parse_varied

_SESSION_KEYS = ["participant", "session", "group"]
_WHOLE_SECTIONS = {"texts": "the texts", "look": "sizes or colors", "keys": "the keys"}
_FEW = 4  # settings; a sentence gives the values of up to this many, and of a longer list only the first one's


class Differences:
    """The settings in which some sessions differ.

    `sessions` has a row for each session: its `participant`, `session` and `group`, and the reader's
    `varied_settings`. `logged` has each session's value of the settings that the trial table itself holds.
    """

    def __init__(self, sessions: pd.DataFrame, **logged: pd.Series) -> None:
        self._sessions = sessions[_SESSION_KEYS]
        settings = pd.DataFrame(logged, sessions.index).join(_recorded_settings(sessions))
        self._settings = settings[_that_vary(settings)]

    def __repr__(self) -> str:
        return f"<Differences: {', '.join(_in_short(self._settings.columns)) or 'none'}>"

    def among(self, *groups: str) -> str:
        """Say what differs among these groups' sessions. The text is empty if nothing does.

        For one group it is like 'timing.iti_s (1 or 2)', and for two, in their order, 'timing.iti_s (1 against 2)'.
        """
        settings = self._settings[self._sessions["group"].isin(groups)]
        names = _in_short(_that_vary(settings))
        with_values = names if len(names) <= _FEW else names[:1]
        parts = []
        for name in names:
            # A name that is not a column stands for a whole section, which has no one value.
            if name in with_values and name in settings and len(groups) <= 2:
                values = " against ".join(self._values_met(name, group) for group in groups)
                parts.append(f"{name} ({values})")
            else:
                parts.append(name)
        return ", ".join(parts)

    def sentence(self, *groups: str) -> str:
        """Write the end of a finding about these groups, with a space before it. It is empty if nothing differs."""
        differing = self.among(*groups)
        return f" These sessions differ in {differing}." if differing else ""

    def beside(self, table: pd.DataFrame, groups: Iterable[tuple[str, ...]] | None = None) -> pd.DataFrame:
        """Add the column `sessions_differ_in` to a table, if the sessions behind any of its rows differ.

        `groups` has the groups behind each row. By default that is the one in the row's column `group`.
        """
        if self._settings.columns.empty or table.empty:
            return table
        groups_by_row = [(group,) for group in table["group"]] if groups is None else list(groups)
        texts = {row_groups: self.among(*row_groups) for row_groups in set(groups_by_row)}
        if not any(texts.values()):
            return table
        return table.assign(sessions_differ_in=[texts[row_groups] for row_groups in groups_by_row])

    @property
    def caution(self) -> str:
        """A sentence for anything that shows all groups. It is empty if nothing differs."""
        if self._settings.columns.empty:
            return ""
        return f"The sessions differ in {', '.join(_in_short(self._settings.columns))}."

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each `setting` that differs, `value` and `group`, with its `sessions` and `participants`."""
        # The values are named afterwards, because melt refuses a name that one of the settings might have.
        long = self._sessions.join(self._settings).melt(_SESSION_KEYS, var_name="setting", value_name="its value")
        long = long.rename(columns={"its value": "value"})
        participants = long.groupby(["setting", "value", "group"], sort=False)["participant"]
        table = participants.agg(sessions="size", participants=lambda names: listing(list(names.unique())))
        return table.reset_index()

    def _values_met(self, setting: str, group: str) -> str:
        values = self._settings.loc[self._sessions["group"] == group, setting]
        return " or ".join(values.dropna().unique()) or "unknown"


def _recorded_settings(sessions: pd.DataFrame) -> pd.DataFrame:
    """Spread the reader's `varied_settings` over a column for each setting."""
    texts = sessions[VARIED] if VARIED in sessions else [None] * len(sessions)
    settings = pd.DataFrame([parse_varied(text) for text in texts], sessions.index)
    if CHECKSUM not in settings:
        return settings
    # Sessions that were read apart and joined afterwards can differ in more than their tables name. Then the
    # checksums of all their settings differ, although the named settings are equal.
    checksums = settings.pop(CHECKSUM)
    named = pd.Series([repr(values) for values in settings.to_numpy().tolist()], sessions.index)
    if checksums.groupby(named).nunique().max() > 1:
        settings["other settings"] = checksums
    return settings


def _that_vary(settings: pd.DataFrame) -> pd.Index:
    return settings.columns[settings.nunique() > 1]


def _in_short(settings: Collection[str]) -> list[str]:
    """Name the settings. Those of a section such as [texts] count as one, and in a long list so do any section's."""
    names = []
    whole_sections = []
    for setting in settings:
        section = setting.partition(".")[0]
        in_same_section = sum(other.startswith(f"{section}.") for other in settings)
        if section in _WHOLE_SECTIONS:
            whole_sections.append(_WHOLE_SECTIONS[section])
        elif len(settings) > _FEW and in_same_section > 1:
            names.append(section)
        else:
            names.append(setting)
    return list(dict.fromkeys(names + whole_sections))
