import json
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import iohmm, wcst
from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.figures import catalog, panels
from ruleshift.analysis.wcst.measures import listing
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import RuleshiftError, read_trials

HISTORIES = ["NC-", "NC+", "C-", "C+"]


@pytest.fixture(scope="module")
def authors(data, humans):
    return wcst.analyze_wcst(humans, iohmm.load_models(data / "wcst" / "reference" / "models.json"))


@pytest.fixture(scope="module")
def two_species(tmp_path_factory):
    folder = tmp_path_factory.mktemp("species")
    for species in ("human", "monkey"):
        init_study(folder / species, f"wcst-{species}", {"seed": 1, "sessions": 2, "trials": 450})
        simulate(folder / species, species, 6, make_agent=model_agent(species))
    return wcst.analyze_wcst([folder / "human", folder / "monkey"])


@pytest.fixture(scope="module")
def one(two_species):
    """A simulated monkey, as a plain table with a row a feature and trial; and a way to get its analyses."""
    name = "monkey-001"
    trials = two_species.decoded[name].trials
    long = two_species.states.query("participant == @name").melt(
        ["participant", "session", "trial"], var_name="feature", value_name="state"
    )
    long = long.merge(trials).sort_values(["feature", "session", "trial"])
    long["state"] = long["state"].astype(float)
    long["chosen"] = long.filter(like="chosen_").astype(object).eq(long["feature"], axis=0).any(axis=1)
    long["dimension"] = long["feature"].map(
        {f: d for d in ("color", "shape", "pattern") for f in trials[f"chosen_{d}"].unique()}
    )
    long["outcome"] = [HISTORIES[code] for code in 2 * long["chosen"] + long["correct"]]
    for column in ("state", "chosen", "block"):
        long[f"next_{column}"] = long.groupby(["feature", "session"])[column].shift(-1)
    kept = two_species.blocks.query("participant == @name")
    starts = long.groupby(["session", "block"])["trial"].transform("min")
    long = long.merge(
        kept[["session", "first_trial", "previous_rule"]].assign(kept=True),
        how="left",
        left_on=["session", starts],
        right_on=["session", "first_trial"],
    )
    long["kept"], long["position"] = long["kept"].notna(), long["trial"] - long["first_trial"]
    return long, lambda analysis: analysis(two_species).query("participant == 'monkey-001'")


@pytest.mark.slow
def test_the_authors_statistics_are_reproduced(data, authors):
    summary = json.loads((data / "wcst" / "reference" / "summary.json").read_text())
    for name in authors.decoded:
        by_state, by_history, exploring, stages, exploiting = (
            authors.table(analysis).set_index("participant").loc[[name]]
            for analysis in (
                wcst.choice_by_state,
                wcst.choice_by_history,
                wcst.exploration,
                wcst.category_statistics,
                wcst.exploitation,
            )
        )
        blocks, theirs = summary[name]["blocks"], summary[name]
        # b02 has tied Viterbi paths, which move 190 states between random and avoid.
        close = 0.02 if name == "b02" else 1e-5
        assert by_state["model"].tolist() == pytest.approx(theirs["p_choose_by_state_model"], abs=1e-5)
        assert by_state["counted"].tolist() == pytest.approx(theirs["p_choose_by_state_empirical"], abs=close)
        assert by_history["p_history"].tolist() == pytest.approx(np.ravel(theirs["p_history_given_state"]), abs=1e-5)
        assert by_history["counted"].fillna(0).tolist() == pytest.approx(
            np.ravel(theirs["p_choose_by_state_history_empirical"]), abs=close
        )
        assert exploring["share_exploring"].item() == pytest.approx(theirs["share_of_trials_exploring"], abs=1e-6)
        assert exploiting["p_rule_chosen"].item() == pytest.approx(theirs["p_rule_chosen_in_exploitation"], abs=1e-6)
        assert stages["mean"].sum() == pytest.approx(theirs["mean_block_length"], abs=1e-6)
        assert stages["mean"].tolist() == pytest.approx(theirs["category_mean"], abs=0.0051)
        assert stages["variance"].tolist() == pytest.approx(theirs["category_variance"], abs=0.0051)
        shares = stages["share_of_variance"] * blocks / (blocks - 1)
        assert shares.tolist() == pytest.approx(theirs["category_share_of_variance"], abs=0.00051)


@pytest.mark.slow
def test_our_own_fits_predict_the_chosen_card_as_well_as_the_papers(humans):
    cards = wcst.chosen_card(wcst.analyze_wcst(humans)).query("percentile.isna()").groupby("given")["p_chosen"].mean()
    assert 0.61 <= cards["history"] < 0.7 < cards["states"]


@pytest.mark.slow
def test_shares_sum_to_one(two_species):
    def sums(analysis, column, *keys):
        return two_species.table(analysis).groupby(["participant", *keys])[column].sum(min_count=1).dropna()

    for totals in (
        sums(wcst.category_statistics, "share_of_mean"),
        sums(wcst.category_statistics, "share_of_variance"),
        sums(wcst.category_course, "share", "percentile"),
        sums(wcst.transitions, "counted", "history", "from_state"),
        sums(wcst.transitions, "reverse", "history", "to_state"),
        sums(wcst.decision_process, "share", "from_state"),
        sums(wcst.exploration_distributions, "share", "measure"),
        sums(wcst.exploitation_lengths, "share", "kind"),
        sums(wcst.side_bias, "share"),
    ):
        assert len(totals) >= 10
        assert np.allclose(totals, 1)


@pytest.mark.slow
def test_transitions_and_indirect_effects_equal_plain_counts(one):
    long, table_of = one
    steps = long.dropna(subset="next_state")
    ours = table_of(wcst.transitions).set_index(["history", "from_state", "to_state"])["counted"]
    for (outcome, old, new), share in (
        steps.groupby(["outcome", "state"])["next_state"].value_counts(normalize=True).items()
    ):
        assert ours[outcome, iohmm.NAMES[int(old)], iohmm.NAMES[int(new)]] == pytest.approx(share)

    effect = table_of(wcst.indirect_effects).set_index("history").loc["NC-"]
    cases = steps.query("state == 1 and outcome == 'NC-'")
    neighbours = cases.query("next_state == 0").merge(
        steps.query("chosen and state < 3"), on=["session", "trial", "dimension"], suffixes=("", "_b")
    )
    assert effect["p_moves"] == pytest.approx((cases["next_state"] == 0).mean())
    assert effect["p_chosen_moves_too"] == pytest.approx((neighbours["next_state_b"] > neighbours["state_b"]).mean())
    assert effect["choice_change"] == pytest.approx(
        cases["next_chosen"].mean() - long.query("state == 1")["chosen"].mean()
    )


@pytest.mark.slow
def test_exploration_and_perseveration_equal_plain_counts(one):
    long, table_of = one
    kept, row = long[long["kept"]].assign(explored=lambda t: t["state"] < 2), table_of(wcst.exploration).iloc[0]
    at_once = kept.groupby(["session", "trial"])["explored"].sum()
    used = (kept["explored"] & kept["chosen"]).groupby([kept["session"], kept["trial"]]).any()
    runs = [
        len(list(run)) for _, own in kept.groupby(["feature", "session"]) for on, run in groupby(own["explored"]) if on
    ]
    assert row["features_at_once"] == pytest.approx(at_once[at_once > 0].mean())
    assert row["random_choices"] == pytest.approx(1 - used[at_once > 0].mean())
    assert row["run_length"] == pytest.approx(np.mean(runs))
    assert row["features_per_block"] == pytest.approx(
        kept.query("explored").groupby(["session", "block"])["feature"].nunique().mean()
    )

    old = kept[kept["feature"] == kept["previous_rule"]]
    course = table_of(wcst.after_switch)
    assert course["p_chosen"].tolist() == pytest.approx(old.groupby("position")["chosen"].mean()[:10].tolist())
    assert course["p_persist"].tolist() == pytest.approx(
        (old["state"] == 0).groupby(old["position"]).mean()[:10].tolist()
    )
    holding = old[(old["state"] == 0).groupby([old["session"], old["block"]]).cummin()].query("outcome == 'C-'")
    assert table_of(wcst.perseveration)["p_persists_after_error"].item() == pytest.approx(
        (holding["next_state"] == 0).mean()
    )

    avoided = long.assign(
        others=(long["state"] < 2).groupby([long["session"], long["trial"], long["dimension"]]).transform("any")
    )
    assert table_of(wcst.choice_by_state)["beside_explored"].dropna().item() == pytest.approx(
        avoided.query("state == 3")["others"].mean()
    )


@pytest.mark.slow
def test_continued_exploration_is_counted_within_a_category_and_decomposes(one, two_species):
    long, table_of = one
    own = two_species.decoded["monkey-001"]
    category = own.data.trials[["session", "trial"]].assign(now=own.category, then=np.roll(own.category, -1))
    category = category[category["now"] == CATEGORIES.index("rule_favored_exploration")]
    cases = long.merge(category).query("now == then and block == next_block and state < 2 and feature != rule")
    table = table_of(wcst.continued_exploration).query("category == 'rule_favored_exploration'").set_index("history")
    assert table["p_continues"]["all"] == pytest.approx((cases["next_state"] < 2).mean())
    assert table["p_continues"]["C-"] == pytest.approx((cases.query("outcome == 'C-'")["next_state"] < 2).mean())
    assert table["joint"][HISTORIES].sum() == pytest.approx(table["joint"]["all"])


@pytest.mark.slow
def test_agents_with_a_persons_accuracy_take_as_long_to_finish(authors):
    table = wcst.exploitation_lengths(authors)
    means = (table["length"] * table["share"]).groupby([table["kind"], table["participant"]]).sum()
    assert means["simulated"].mean() == pytest.approx(means["observed"].mean(), rel=0.2)


def test_the_classic_scores_follow_their_definitions(tmp_path):
    # Each letter is a card: r, g, b are colors with a star, R, G, B the same with a ring, and - is no choice.
    blocks = [("red", "grrrrrrrr"), ("green", "rr-rbgggbgggggggg"), ("ring", "gRGBRGBRG"), ("star", "Rr")]
    colors, rows = {"r": "red", "g": "green", "b": "blue"}, []
    for rule, cards in blocks:
        for place, card in enumerate(cards):
            chosen = ["", ""] if card == "-" else [colors[card.lower()], "star" if card.islower() else "ring"]
            rows.append(
                ["p", "monkey", 1, len(rows) + 1, rule, *chosen, int(rule in chosen), place + 1, 1 if rows else 2]
            )
    columns = "participant species session trial rule chosen_color chosen_shape correct rt_s choice"
    pd.DataFrame(rows, columns=columns.split()).assign(criterion="6 or 16 of 20").to_csv(
        tmp_path / "t.csv", index=False
    )
    results = wcst.analyze_wcst(tmp_path / "t.csv")
    expected = {
        "rules_completed": 3,
        "switch_errors": 3,
        "perseverative_errors": 2,
        "non_perseverative_errors": 3,
        "missed_trials": 1,
        "failures_to_maintain_set": 1,
    }
    assert wcst.standard_scores(results).iloc[0][list(expected)].to_dict() == expected
    speed = wcst.learning_speed(results).iloc[0]
    assert speed[["intradimensional", "extradimensional", "shift_cost"]].tolist() == [11, 3, -8]
    assert speed["under_human_criterion"] == (4 + 1) / 2  # 8 of 10 at trial 14, and 5 in a row at trial 6
    times = wcst.response_times(results).set_index("trial")["rt_s"]
    assert times[[0, 1, 9, 10]].tolist() == [(9 + 17) / 2, 1, 9, 10]
    assert wcst.side_bias(results)["share"][0] == 36 / 37


@pytest.mark.slow
def test_differences_built_into_two_species_are_found(two_species):
    tests = wcst.group_comparisons(two_species).set_index("measure")
    assert set(zip(tests["group"], tests["other"], strict=True)) == {("human (simulated)", "monkey (simulated)")}
    for measure, sign in {
        "Under the human criterion": -1,
        "Mean length, perseveration": -1,
        "Random choices": -1,
        "Chosen, by the model, persist": 1,
    }.items():
        assert (np.sign(tests["difference"][measure]), tests["p_fdr"][measure] < 0.05) == (sign, True), measure
    assert tests["p_fdr"]["Shift cost"] > 0.05
    assert (tests["p_fdr"] >= tests["p"]).all()
    pd.testing.assert_frame_equal(wcst.group_comparisons(two_species).set_index("measure"), tests)


@pytest.mark.slow
def test_a_figures_title_changes_no_test(two_species, monkeypatch):
    before = wcst.group_comparisons(two_species)
    for name, layout in catalog.PLATES.items():
        renamed = [panel._replace(title="Another title") for panel in layout.panels]
        monkeypatch.setitem(catalog.PLATES, name, layout._replace(panels=renamed))
    assert panels.plate(two_species, "learning_speed").axes[0].get_title("left") == "a  Another title"
    pd.testing.assert_frame_equal(wcst.group_comparisons(two_species), before)


@pytest.mark.slow
def test_a_measures_name_changes_neither_its_p_nor_the_wording_that_scripts_filter_on(two_species, monkeypatch):
    before = wcst.group_comparisons(two_species)
    renamed = [replace(measure, name="Another name") for measure in listing.measures_of(two_species)]
    monkeypatch.setattr("ruleshift.analysis.wcst.comparisons.measures_of", lambda results: renamed)
    pd.testing.assert_frame_equal(wcst.group_comparisons(two_species), before)


@pytest.mark.slow
def test_every_panel_finds_its_measures_and_every_tested_measure_is_drawn(two_species):
    drawn = set()
    for layout in catalog.PLATES.values():
        for panel in layout.panels:
            assert len(panel.rows(two_species)), (layout.name, panel.title)
            if isinstance(panel, catalog.Points):
                drawn.update(panel.ids.split())
    for measure in listing.measures_of(two_species):
        assert not measure.tested or any(fnmatchcase(measure.id, pattern) for pattern in drawn), measure.id


@pytest.mark.slow
def test_groups_come_from_any_registry_column_and_alike_groups_do_not_differ(tmp_path):
    init_study(tmp_path, "wcst-human", {"seed": 1, "sessions": 1})
    simulate(tmp_path, "human", 13, make_agent=model_agent("human"))
    registry = pd.read_csv(tmp_path / "participants.csv").assign(Drug=["Placebo", "active "] * 6 + [""])
    registry.to_csv(tmp_path / "participants.csv", sep=";", index=False)
    results = wcst.analyze_wcst(read_trials(tmp_path, group="drug").wcst)
    tests = wcst.group_comparisons(results)
    assert results.groups == ["placebo (simulated)", "active (simulated)", "unknown (simulated)"]
    assert len(tests) > 30
    assert tests["p_fdr"].min() > 0.05
    with pytest.raises(RuleshiftError, match="--group dose"):
        read_trials(tmp_path, group="dose")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_wsls_strategy_is_recovered(seed):
    agent = wcst.wsls_agent(seed)
    states = wcst.choice_by_state(agent).set_index("state")["model"].dropna()
    assert states.to_dict() == pytest.approx({"persist": 1, "random": 0.25, "avoid": 0}, abs=0.06)
    assert wcst.wsls_recovery(agent)["held_in_persist"].item() == pytest.approx(0.576, abs=0.1)
    moves = wcst.decision_process(agent).set_index(["history", "from_state", "to_state"])["probability"]
    assert moves["C+", "persist", "persist"] > 0.95
    assert moves["C-", "persist", "random/avoid"] > 0.8
