"""A lab in miniature: `run` on a stand-in rig, kills that are real, and a spreadsheet's ways of saving."""

import csv
import io
import os
import random
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from ruleshift.experiments import init_study, launch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.rig.assembly import assemble
from ruleshift.experiments.rig.equipment import Equipment
from ruleshift.stimuli.scene import Picture

from support.child_process import call_in_child
from support.stand_ins import BARE, GEOMETRY, QUALITY, StandIn

QUICK = BARE | {"fixation_s": 0.02, "decision_s": 0.5, "feedback_s": 0.02, "trials": 6}
REPLY = "equal sides mean sun"


def new_study(folder, protocol="wpt", **changes):
    task_settings = {"answer_s": 0.01, "next_task": ""} if protocol == "wpt" else {"iti_s": 0.01}
    return init_study(folder, protocol, QUICK | task_settings | changes).folder


class Person(StandIn):
    """Answers at random and types `REPLY`, a key a frame. `at_frame(self)` runs before each flip."""

    def __init__(self, seed, keys, at_frame):
        super().__init__(on_flip=self.look)
        self.rng = random.Random(seed)
        self.keys = keys
        self.at_frame = at_frame
        self.feedbacks = 0
        self.reply_shown = None
        self._epoch = None

    def look(self, items):
        epochs = self.display.epochs if hasattr(self, "display") else []
        if epochs and epochs[-1] is not self._epoch:
            self._epoch = epochs[-1]
            if self._epoch.name in ("correct", "incorrect", "no_choice"):
                self.feedbacks += 1
        line = next((item.text[:-1] for item in items if getattr(item, "text", "").endswith("|")), None)
        self.reply_shown = line
        self.at_frame(self)
        if line is not None:
            self.typed = REPLY[len(line) : len(line) + 1] or "\r"
        elif sum(isinstance(item, Picture) for item in items) == 4 and self.rng.random() < 0.3:
            self.press(self.rng.choice(self.keys))


def run(study, name, at_frame=lambda person: None, seed=None, **options):
    """`ruleshift run`, with a `Person` at a stand-in screen. Returns the log, with what was `warned`."""

    @contextmanager
    def open_rig(loaded, screens, findings, say):
        person = Person(
            seed or f"{study.name}{name}{len(list(study.glob('data/*/*')))}", loaded.settings.keys.names, at_frame
        )
        person.display = FrameDisplay(person, person.presses, 100)
        person.display.prepare(screens.items)
        yield assemble(loaded, screens, person.display, GEOMETRY, Equipment(None, None, None), QUALITY, say), None

    warned = []
    with patch.object(launch, "open_rig", open_rig), patch.object(launch, "need_psychopy"):
        log = launch.run(study, name, warn=warned.append, **options)
    log.warned = warned
    return log


def run_and_kill(study, name, when, **options):
    """Run in a child process, which dies without any clean-up at the first frame where `when(person)` holds.

    Returns the number of feedbacks that the person had seen and the reply on the screen, or None if it never held.
    """
    with TemporaryDirectory(dir=study.parent) as folder:
        seen = Path(folder) / "seen.txt"
        seen.touch()

        def at_frame(person):
            if when(person):
                seen.write_text(f"{person.feedbacks} {person.reply_shown or ''}", "utf-8")
                os._exit(0)

        assert call_in_child(lambda: run(study, name, at_frame, **options)) == 0, "the session failed"
        feedbacks, _, reply = seen.read_text("utf-8").partition(" ")
    return (int(feedbacks), reply) if feedbacks else None


def rows_of(path):
    text = path.read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=";" if ";" in text.partition("\n")[0] else ","))


def save_rows(path, rows, style="plain"):
    """As a spreadsheet would: in the `excel` style with a BOM and CRLF, and the `french` with ; and decimal commas."""

    def respelt(cell):
        if style == "plain" or not cell.replace(".", "", 1).replace("e-", "", 1).isdigit():
            return cell
        return f"{float(cell):.10G}".replace(".", "," if style == "french" else ".")

    columns = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8" if style == "plain" else "utf-8-sig", newline="") as file:
        writer = csv.writer(
            file, delimiter=";" if style == "french" else ",", lineterminator="\n" if style == "plain" else "\r\n"
        )
        writer.writerows([columns, *([respelt(row.get(name) or "") for name in columns] for row in rows)])


def set_cells(study, name, /, **cells):
    """Type in the registry, in the participant's row or a new one."""
    path = study / "participants.csv"
    rows = rows_of(path)
    name = next((row["participant"] for row in rows if row["participant"] == name.lstrip("0")), name)
    if name not in [row["participant"] for row in rows]:
        rows.append(dict.fromkeys(path.read_text("utf-8-sig").splitlines()[0].replace(";", ",").split(","), ""))
        rows[-1]["participant"] = name
    save_rows(path, [row | cells if row["participant"] == name else row for row in rows])


def copy_log(log, name=None):
    return shutil.copy(log, name or log.with_name(f"{log.stem} - Copy.csv"))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def without_figures():
    """Drawing takes most of an analysis. Each figure becomes a small file instead."""

    def save(figure, stem):
        for kind in (".png", ".pdf"):
            stem.with_suffix(kind).write_bytes(os.urandom(8))

    report = "ruleshift.analysis.wpt.report"
    with patch("ruleshift.analysis.pipeline.save", save), patch(f"{report}.figures"), patch(f"{report}.wpt_runs"):
        yield
