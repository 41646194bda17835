"""The dialogue of `ruleshift score`."""

from pathlib import Path

import typer

from ruleshift.experiments.wpt.rules import VERBAL_RULES
from ruleshift.participants.declarations import replies, save_scores


def score_replies(study: Path, again: bool) -> None:
    """Show each reply with its task's rule and nothing else, and save each score as it is given."""
    waiting = replies(study, scored_too=again)
    scored = 0
    for number, reply in enumerate(waiting, start=1):
        text = "".join(char if char.isprintable() else " " for char in reply.text).strip()
        print(f"\nReply {number} of {len(waiting)}. The rule: {VERBAL_RULES[reply.task]}")
        print(f"\n    {text or '(nothing was typed)'}\n")
        answer = ""
        while answer not in ("y", "yes", "n", "no", "s", "skip", "q", "quit"):
            answer = typer.prompt("Does it state the rule? y(es), n(o), s(kip), q(uit)").strip().lower()
        if answer[0] == "q":
            break
        if answer[0] != "s":
            save_scores(study, {(reply.log, reply.task): int(answer[0] == "y")}, shown=[reply])
            scored += 1
    left = len(replies(study)) if again else len(waiting) - scored
    print(f"Replies scored: {scored}. Still to score: {left}.")
