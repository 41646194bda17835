"""The report's part on rival models of the card-sorting task."""

import pandas as pd

from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.analysis.rivals import Comparison
from ruleshift.analysis.rivals.checks import PLAYED
from ruleshift.analysis.rivals.comparison import FOLDS
from ruleshift.analysis.stats.bootstrap import bootstrap_t
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.wcst.figures import rivals as figures
from ruleshift.core.seeds import random_stream


def rivals_section(found: Comparison, differences: Differences, seed: int) -> Section:
    files = {"wcst_model_comparison": found.scores, "wcst_model_parameters": found.parameters}
    section = Section("Rival models", notes=found.notes, files=files | {"wcst_predictive_checks": found.checks})
    if found.scores.empty:
        return section
    summary = _summary(found, seed)
    for group, own in summary.groupby("group", sort=False):
        ranked = ", ".join(f"{row.model} {row.test_loglik:.3f}" for row in own.itertuples())
        close = own["model"][1:][own["high"][1:].fillna(1) >= 0]
        doubt = f" Its lead over {', '.join(close)} is not reliable." if len(close) else ""
        section.findings.append(
            f"Held-out card choices in {group} were best predicted by {own['model'].iloc[0]}, which led in "
            f"{own['best_for'].iloc[0]} of {own['best_for'].sum()} (nats a trial: {ranked}).{doubt}"
            f"{differences.sentence(group)}"
        )
    section.tables = [Table("Held-out likelihood, and its difference from the best model's", summary, 3)]
    section.plates = [
        Plate(
            "wcst_model_comparison",
            figures.comparison(found.scores, found.checks),
            "The IOHMM-GLM's object-choice model and its rivals, with a point for each participant. Higher likelihood "
            "is better. In b and c, each participant's fits play the task, beside what the participant did (observed).",
        )
    ]
    section.methods = [
        "The object-choice model was compared with win-stay lose-shift with lapses, feature reinforcement learning "
        "with decay (Niv et al., 2015), and a Bayesian observer with a switch rate and choice noise, by the "
        f"likelihood of the chosen card in {FOLDS}-fold cross-validation. Folds were whole sessions, or contiguous "
        "parts where there were fewer. Every model was fitted to one participant's training trials alone, the "
        "IOHMM-GLM from ordered states with no pooled or built-in prior. For predictive checks, each model was fitted "
        f"to all of a participant's trials, and played at least {PLAYED:,} trials in sessions like theirs."
    ]
    return section


def _summary(found: Comparison, seed: int) -> pd.DataFrame:
    """By group, from the best model down. The interval is that of the paired bootstrap t test."""
    rows = []
    for group, own in found.scores.groupby("group", sort=False):
        wide = own.pivot(index="participant", columns="model", values="test_loglik")
        means, wins = wide.mean().sort_values(ascending=False), own.groupby("model")["best"].sum()
        for model, mean in means.items():
            test = bootstrap_t(wide[model] - wide[means.index[0]], None, random_stream(seed, group, model))
            rows.append((group, model, mean, wins[model], mean - means.iloc[0], *(test[1:3] if test else (None, None))))
    columns = ["group", "model", "test_loglik", "best_for", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"low": float, "high": float})
