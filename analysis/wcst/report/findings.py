"""What each card-sorting group did, and what the model makes of it, in sentences."""

import pandas as pd

from ruleshift.analysis.interfaces.section import mean_and_sem
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.choices import chosen_card
from ruleshift.analysis.wcst.exploring import exploration
from ruleshift.analysis.wcst.notes import can_be_named
from ruleshift.analysis.wcst.results import Analysis, WcstResults
from ruleshift.analysis.wcst.scores import standard_scores
from ruleshift.analysis.wcst.stages import category_statistics
from ruleshift.core.wording import count


def group_findings(results: WcstResults, group: str) -> list[str]:
    """One finding on the group's behaviour, and one on its models if there is anything to say of them."""
    findings = [_behaviour(results, group)]
    model_sentences = _model_sentences(results, group) if results.has_models else []
    if model_sentences:
        findings.append(" ".join(model_sentences))
    return [finding + results.differences.sentence(group) for finding in findings]


def _behaviour(results: WcstResults, group: str) -> str:
    members = _members(results, group)
    scores = _rows(results, standard_scores, group)
    if members["blocks"].any():
        blocks = count(members["blocks"].sum(), "block")
        with_blocks = count((members["blocks"] > 0).sum(), "participant")
        trials_to_criterion = mean_and_sem(members["mean_trials_to_criterion"], 2)
        learning = f"A rule took {trials_to_criterion} trials to criterion, over {blocks} from {with_blocks}."
    else:
        learning = "No block could be scored."
    return (
        f"Card sorting, {group}: {count(len(members), 'participant')} and {count(members['trials'].sum(), 'trial')}, "
        f"with {mean_and_sem(100 * members['accuracy'], 1, '%')} correct. {learning} Per 100 trials there were "
        f"{scores['perseverative_errors_per_100'].mean():.1f} perseverative and "
        f"{scores['non_perseverative_errors_per_100'].mean():.1f} non-perseverative errors."
    )


def _model_sentences(results: WcstResults, group: str) -> list[str]:
    members = _members(results, group)
    sentences = []
    # Of a size whose states are never named, one note says so, and the findings do not repeat it for each group.
    if any(can_be_named(results.decoded[name].model.states) for name in members["participant"]):
        named = members["states_named"].sum()
        sentences.append(f"The model's states could be named for {named} of {len(members)} in {group}.")

    cards = _rows(results, chosen_card, group)
    if len(cards):
        overall = cards[cards["percentile"].isna() & (cards["given"] == "history")]
        subject = "It" if sentences else f"In {group}, the model"
        sentences.append(
            f"{subject} predicted the chosen card with probability {mean_and_sem(overall['p_chosen'], 2)}, where "
            f"chance is {overall['chance'].mean():.2f}."
        )

    categories = _rows(results, category_statistics, group)
    if len(categories):
        share_exploring = _rows(results, exploration, group)["share_exploring"].mean()
        lengths = categories.groupby("category", sort=False)["mean"].mean()
        parts = ", ".join(f"{length:.1f} of {in_words(category)}" for category, length in lengths.items())
        sentences.append(
            f"Some feature was under exploration on {share_exploring:.1%} of trials. A block's trials were on average "
            f"{parts}."
        )
    return sentences


def _members(results: WcstResults, group: str) -> pd.DataFrame:
    return results.participants[results.participants["group"] == group]


def _rows(results: WcstResults, analysis: Analysis, group: str) -> pd.DataFrame:
    table = results.table(analysis)
    return table[table["group"] == group]
