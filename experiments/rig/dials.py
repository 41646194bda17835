"""The settings that the experimenter can change during a session."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.participants.storage.parsing import number


@dataclass
class Dial:
    """A setting that changes by `step`, from one step up to `most`."""

    name: str
    step: float
    most: float


class Dials(Instrument):
    """`values` is what the other instruments read. A change reaches it at `apply`, between attempts."""

    def __init__(self, dials: Sequence[Dial], values: dict[str, float]) -> None:
        self._values = values
        self._dials = {dial.name: dial for dial in dials}
        self._wanted = {dial.name: values[dial.name] for dial in dials}
        self._order = cycle([*dials, None])
        self._picked: Dial | None = None

    def start(self) -> None:
        """A resumed session keeps its changes, as far as the present rig allows them."""
        for row in self.journal.earlier_actions:
            if dial := self._dials.get(row["action"]):
                self._wanted[dial.name] = min(number(row["value"]), max(dial.most, self._values[dial.name]))

    def apply(self) -> None:
        is_changed = any(self._values[name] != value for name, value in self._wanted.items())
        if is_changed and not self.journal.log.record.get("adjusted"):
            self.journal.log.note(adjusted=True)
        self._values.update(self._wanted)

    def pick_next(self) -> None:
        self._picked = next(self._order)
        if dial := self._picked:
            self.journal.act("adjusting", dial.name, f"Adjusting {dial.name}, now {self._wanted[dial.name]:g}.")
        else:
            self.journal.act("adjusting", say="No setting is picked now.")

    def turn(self, up: bool) -> None:
        if not (dial := self._picked):
            return
        value = round(self._wanted[dial.name] + (dial.step if up else -dial.step), 6)
        if value > 0 and (value <= dial.most or not up):
            self._wanted[dial.name] = value
            say = f"{dial.name} is {value:g} from the next attempt."
        else:
            say = f"{dial.name} stays at {self._wanted[dial.name]:g}, which is its limit on this rig."
        self.journal.act(dial.name, self._wanted[dial.name], say)
