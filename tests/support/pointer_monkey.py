"""A monkey in a real window, with the pointer for an eye."""

import math
import time

from ruleshift.experiments.devices.codes import CODES

from support.virtual_screen import SIZE, wait_for

CARDS = [(0, 9), (0, -9), (-9, 0), (9, 0)]
AWAY = (-15, 11)


class Monkey:
    """Follows the session by its event codes. The pointer is off by a gain and an offset, as an eye tracker is."""

    def __init__(self, screen, codes, folder):
        self.screen, self.codes, self.folder, self._heard = screen, codes, folder, 0

    def look(self, x_deg, y_deg):
        x, y = (0.8 * 60 * math.tan(math.radians(angle)) * SIZE[0] / 53.1 for angle in (x_deg, y_deg))
        self.screen.xdotool("mousemove", str(round(SIZE[0] / 2 + x + 70)), str(round(SIZE[1] / 2 - y - 30)))

    def until(self, name):
        def heard():
            assert self.screen.processes[-1].poll() is None, self.screen.output
            return CODES[name] in self.codes.bytes[self._heard :]

        wait_for(heard, name)
        self._heard = self.codes.bytes.index(CODES[name], self._heard) + 1

    def actions(self, name):
        paths = list(self.folder.glob("data/*/*_actions.tsv"))
        rows = [line.split("\t") for line in paths[0].read_text().splitlines()] if paths else []
        return [row[-1] for row in rows if row[1:2] == [name] and row[-1]]

    def calibrate(self):
        for count in range(18):
            wait_for(lambda count=count: len(self.actions("target")) > count, "a target")
            self.look(*(float(part[2:]) for part in self.actions("target")[-1].split()))
            time.sleep(0.5)
            self.screen.xdotool("key", "space")

    def choose(self, place, outcome):
        self.look(0, 0)
        self.until("stimulus")
        time.sleep(0.1)
        self.look(*place)
        self.until(outcome)
        self.look(*AWAY)
