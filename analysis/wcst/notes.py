"""What a reader must know about the card-sorting results: blocks left out, doubtful scores and doubtful fits."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from ruleshift.core.wording import count, listing

if TYPE_CHECKING:
    from ruleshift.analysis.wcst.results import WcstResults

_NAMEABLE_SIZES = {3: "three", 4: "four"}
_OFTEN_CUT_OFF = 0.1  # as a share of the participant's kept blocks


def result_notes(results: "WcstResults") -> list[str]:
    """The notes on the scores, and then those on the models."""
    notes = _score_notes(results)
    if results.has_models:
        notes += _naming_notes(results)
        notes += _fit_notes(results)
    return notes


def can_be_named(states: int) -> bool:
    """Whether a model with this number of states can have names for them."""
    return states in _NAMEABLE_SIZES


def _score_notes(results: "WcstResults") -> list[str]:
    status = results.all_blocks["status"].value_counts()
    notes = [
        f"WCST blocks: {status.get('kept', 0)} kept. Left out were {status.get('first', 0)} that open a session, "
        f"and {status.get('unfinished', 0)} that end short of the criterion."
    ]
    if results.differences.caution:
        notes.append(f"Card sorting: {results.differences.caution}")

    people = results.participants.set_index("participant")
    mixed = people.index[people["criterion"].str.contains(" and ")]
    notes += _remark("Scores mix sessions with different criteria (--criterion sets one)", mixed)
    notes += _remark("No block was kept, so there is no score", people.index[people["blocks"] == 0])
    cut_off = _blocks_cut_off(results.all_blocks).reindex(people.index)
    often = people.index[cut_off > _OFTEN_CUT_OFF * people["blocks"]]
    notes += _remark("The rule often changed before the criterion was met, so block scores are doubtful", often)
    return notes


def _blocks_cut_off(blocks: pd.DataFrame) -> pd.Series:
    """Each participant's number of blocks that ended short of the criterion although their session went on."""
    ends_session = blocks["status"].shift(-1, fill_value="first") == "first"
    is_cut_off = (blocks["status"] == "unfinished") & ~ends_session
    return is_cut_off.groupby(blocks["participant"]).sum()


def _naming_notes(results: "WcstResults") -> list[str]:
    unnamed_by_size: dict[int, list[str]] = {}
    for participant, model in results.models.items():
        if not model.names:
            unnamed_by_size.setdefault(model.states, []).append(participant)

    notes = []
    for states, participants in unnamed_by_size.items():
        if can_be_named(states):
            remark = f"The fit does not support the {_NAMEABLE_SIZES[states]} state names, so states are not analysed"
            notes += _remark(remark, participants)
        else:
            whom = "anyone" if len(participants) == len(results.scored) else listing(participants)
            notes.append(
                f"A model with {count(states, 'state')} has no state names, which need three or four states, so "
                f"states are not analysed for {whom}."
            )
    return notes


def _fit_notes(results: "WcstResults") -> list[str]:
    from ruleshift.analysis.iohmm.sequences import LAPSE

    notes = []
    # Only the pooled procedure leaves such runs out.
    if results.fitting and not results.fitting.restarts:
        lapsed = [name for name, decoded in results.decoded.items() if decoded.data.lapsed.any()]
        remark = f"Runs of {LAPSE} or more missed trials were left out of the fit, though not of the scores,"
        notes += _remark(remark, lapsed)
    unconverged = [name for name, model in results.models.items() if not model.converged]
    return notes + _remark("The fit did not converge", unconverged)


def _remark(remark: str, participants: Iterable[str]) -> list[str]:
    """One note that names these participants, or no note if there are none."""
    names = list(participants)
    return [f"{remark} for {listing(names)}."] if names else []
