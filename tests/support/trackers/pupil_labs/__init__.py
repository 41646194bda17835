"""Empty stand-ins for Neon's libraries. ioHub imports every installed plugin, Neon's too, when it looks for one."""

import sys
from unittest.mock import MagicMock

for name in (
    "pupil_labs.real_time_screen_gaze.gaze_mapper",
    "pupil_labs.realtime_api",
    "pupil_labs.realtime_api.time_echo",
):
    sys.modules[name] = MagicMock()
