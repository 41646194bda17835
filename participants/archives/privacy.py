"""What is taken out of a session's record and actions, since it could identify a person or a computer."""

import pandas as pd

from ruleshift.participants.sessions.records import Record

# The keys of a record that are exported as they are. Any other may hold a date, a path or a port.
_PUBLIC_KEYS = (
    "ruleshift_format",
    "task",
    "participant",
    "session",
    "source",
    "agent",
    "agent_name",
    "agent_parameters",
    "conditions",
    "seed",
    "settings",
    "timing",
    "versions",
    "ended",
    "trials",
    "reward_ml",
    "reward_commanded_ml",
    "reward_at_most_ml",
    "calibrations",
    "rejected_calibrations",
    "gaze_places_deg",
    "recorded_eye",
    "pupil_unit",
)
_TYPED_REPLIES = "declarations"  # The key under which any task's script records them.
# The value of these actions is a driver's message, which can name paths, ports and hosts.
_ACTIONS_WITH_A_MESSAGE = ("codes_off", "tracker_lost", "calibration_failed")


def public_record(record: Record, free_text: bool) -> Record:
    """The record without dates, paths and ports. What the participant typed stays only with `free_text`."""
    public = {key: record[key] for key in _PUBLIC_KEYS if key in record}
    if free_text and _TYPED_REPLIES in record:
        public[_TYPED_REPLIES] = record[_TYPED_REPLIES]
    for key in ("resumed", "adjusted"):
        if record.get(key):
            public[key] = True  # The record itself lists the dates.
    public["script"] = _without_text(record.get("script", {}))
    public["later_scripts"] = [_without_text(script) for script in record.get("later_scripts", ())]
    public["rig"] = {
        "screen": record["rig"]["screen"],
        "photodiode": record["rig"].get("photodiode", {}),
        "tracker": {"model": record["rig"].get("tracker", {}).get("model")},
    }
    public["timing"] = {key: value for key, value in record["timing"].items() if key != "problems"}
    return public


def _without_text(script: Record) -> Record:
    """A script's name and checksum. Its text may hold paths and people's names."""
    return {key: value for key, value in script.items() if key != "text"}


def public_actions(actions: pd.DataFrame) -> pd.DataFrame:
    """The actions without the messages of drivers.

    A fault is logged as "device: cause", of which only the device stays. Version 0.2.0 logged a sentence, which goes.
    """
    if actions.empty:
        return actions
    values = actions["value"].mask(actions["action"].isin(_ACTIONS_WITH_A_MESSAGE), "")
    device = values.str.extract(r"^([a-z][^:]*)(?::|$)", expand=False).fillna("")
    return actions.assign(value=values.mask(actions["action"] == "fault", device))
