"""The report's part on the choice of model size."""

from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.analysis.wcst.figures.grid import likelihoods
from ruleshift.analysis.wcst.grid import Grid
from ruleshift.core.wording import count


def grid_section(grid: Grid, agent: Grid) -> Section:
    """The section on the participants' `grid`. `agent` is the same grid for the win-stay lose-shift agent."""
    section = Section("Model size")
    section.findings = _findings(grid)
    section.notes = [note for note in grid.notes if note not in section.findings]
    section.files = {"wcst_cross_validation": grid.table, "wcst_wsls_cross_validation": agent.table}
    section.plates = [
        Plate(
            "wcst_cross_validation",
            likelihoods(grid.table),
            "Likelihood over states and lag, of feature choices (Fig. 2b) and, where layouts are known, of card "
            "choices (Supp. Fig. 2a). Points are participants, and lines their means.",
        ),
        Plate(
            "wcst_wsls_cross_validation",
            likelihoods(agent.table),
            "The same for the win-stay lose-shift agent (Supp. Fig. 3a).",
        ),
    ]
    section.tables = [Table("Mean log-likelihoods", grid.summary, digits=4)]
    section.methods = [
        f"Model sizes were compared by {grid.table['fold'].max()}-fold cross-validation, holding out whole sessions, "
        "or contiguous parts where there were fewer sessions than folds. Each fit was made from "
        f"{grid.table['restart'].max()} independent random starts, whose likelihoods were averaged. Every lag was "
        "scored on the same trials."
    ]
    return section


def _findings(grid: Grid) -> list[str]:
    """The best size in each group, and then the options that fit the best one over all."""
    findings = []
    for group, sizes in grid.summary.groupby("group"):
        best = sizes.loc[sizes["test_loglik"].idxmax()]
        findings.append(
            f"Held-out likelihood in {group} was highest with {count(best['states'], 'state')} at lag {best['lag']}: "
            f"{best['test_loglik']:.4f} nats per feature choice.{grid.differences.sentence(group)}"
        )
    if grid.advice:
        findings.append(grid.advice)
    return findings
