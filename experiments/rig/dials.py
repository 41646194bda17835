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
    """Holds the experimenter's changes until `apply` puts them into `values`, which the other instruments read."""

    def __init__(self, dials: Sequence[Dial], values: dict[str, float]) -> None:
        self._values = values
        self._dials = {dial.name: dial for dial in dials}
        self._wanted = {dial.name: values[dial.name] for dial in dials}
        self._order = cycle([*dials, None])
        self._picked: Dial | None = None

    def start(self) -> None:
        """A resumed session keeps its changes, as far as the present rig allows them."""
        for row in self.journal.earlier_actions:
            name = row["action"]
            if name in self._dials:
                limit = max(self._dials[name].most, self._values[name])
                self._wanted[name] = min(number(row["value"]), limit)

    def apply(self) -> None:
        is_changed = any(self._values[name] != value for name, value in self._wanted.items())
        if is_changed and not self.journal.log.record.get("adjusted"):
            self.journal.log.note(adjusted=True)
        self._values.update(self._wanted)

    def pick_next(self) -> None:
        self._picked = next(self._order)
        if self._picked:
            name = self._picked.name
            self.journal.act("adjusting", name, f"Adjusting {name}, now {self._wanted[name]:g}.")
        else:
            self.journal.act("adjusting", say="No setting is picked now.")

    def turn(self, up: bool) -> None:
        dial = self._picked
        if not dial:
            return
        step = dial.step if up else -dial.step
        value = round(self._wanted[dial.name] + step, 6)
        if value <= 0 or (up and value > dial.most):
            say = f"{dial.name} stays at {self._wanted[dial.name]:g}, which is its limit on this rig."
        else:
            self._wanted[dial.name] = value
            say = f"{dial.name} is {value:g} from the next attempt."
        self.journal.act(dial.name, self._wanted[dial.name], say)
