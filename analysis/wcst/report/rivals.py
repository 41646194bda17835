"""The report's part on rival models of the card-sorting task."""

import pandas as pd

from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.analysis.iohmm.population import is_paper_size
from ruleshift.analysis.rivals.checks import PLAYED
from ruleshift.analysis.rivals.comparison import FOLDS, Comparison
from ruleshift.analysis.stats.bootstrap import bootstrap_t
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.wcst.figures import rivals as figures
from ruleshift.core.seeds import random_stream
from ruleshift.core.wording import count

_SUMMARY_COLUMNS = ["group", "model", "test_loglik", "best_for", "difference", "low", "high"]


def rivals_section(comparison: Comparison, differences: Differences, seed: int) -> Section:
    """The section on a comparison of models. If no one could be compared, it has only notes and empty tables."""
    section = Section("Rival models", notes=comparison.notes)
    section.files = {
        "wcst_model_comparison": comparison.scores,
        "wcst_model_parameters": comparison.parameters,
        "wcst_predictive_checks": comparison.checks,
    }
    if comparison.scores.empty:
        return section
    summary = _summary(comparison, seed)
    for group, ranking in summary.groupby("group", sort=False):
        section.findings.append(_finding(group, ranking) + differences.sentence(group))
    section.tables = [Table("Held-out likelihood, and its difference from the best model's", summary, digits=3)]
    section.plates = [
        Plate(
            "wcst_model_comparison",
            figures.comparison(comparison.scores, comparison.checks),
            "The IOHMM-GLM's object-choice model and its rivals, with a point for each participant. Higher likelihood "
            "is better. In b and c, each participant's fits play the task, beside what the participant did (observed).",
        )
    ]
    section.methods = [_methods(comparison)]
    return section


def _summary(comparison: Comparison, seed: int) -> pd.DataFrame:
    """By group, from the best model down. The interval is that of the paired bootstrap t test against the best."""
    rows = []
    for group, scores in comparison.scores.groupby("group", sort=False):
        logliks = scores.pivot(index="participant", columns="model", values="test_loglik")
        wins = scores.groupby("model")["best"].sum()
        means = logliks.mean().sort_values(ascending=False)
        best_model = means.index[0]
        for model, mean in means.items():
            test = bootstrap_t(logliks[model] - logliks[best_model], None, random_stream(seed, group, model))
            low, high = (test.low, test.high) if test else (None, None)
            rows.append((group, model, mean, wins[model], mean - means[best_model], low, high))
    return pd.DataFrame(rows, columns=_SUMMARY_COLUMNS).astype({"low": float, "high": float})


def _finding(group: str, ranking: pd.DataFrame) -> str:
    """`ranking` has the group's rows of `_summary`."""
    best = ranking.iloc[0]
    logliks = ", ".join(f"{row.model} {row.test_loglik:.3f}" for row in ranking.itertuples())
    finding = (
        f"Held-out card choices in {group} were best predicted by {best['model']}, which led in "
        f"{best['best_for']} of {ranking['best_for'].sum()} (nats a trial: {logliks})."
    )
    others = ranking.iloc[1:]
    # A group that is too small for a test has no interval, and so no reliable lead.
    may_be_as_good = others["high"].isna() | (others["high"] >= 0)
    if may_be_as_good.any():
        finding += f" Its lead over {', '.join(others.loc[may_be_as_good, 'model'])} is not reliable."
    return finding


def _methods(comparison: Comparison) -> str:
    iohmm_fit = "from ordered states"
    if not is_paper_size(comparison.states, comparison.lag):
        iohmm_fit = f"({count(comparison.states, 'state')}, lag {comparison.lag}) {iohmm_fit}"
    text = (
        "The object-choice model was compared with win-stay lose-shift with lapses, feature reinforcement learning "
        "with decay (Niv et al., 2015), and a Bayesian observer with a switch rate and choice noise, by the "
        f"likelihood of the chosen card in {FOLDS}-fold cross-validation. Folds were whole sessions, or contiguous "
        "parts where there were fewer. Every model was fitted to one participant's training trials alone, the "
        f"IOHMM-GLM {iohmm_fit} with no pooled or built-in prior. For predictive checks, each model was fitted "
        f"to all of a participant's trials, and played at least {PLAYED:,} trials in sessions like theirs."
    )
    if comparison.lag > 1:
        text += (
            f" Every model learned from the first {comparison.lag} trials of a session, and none was scored on them."
        )
    return text
