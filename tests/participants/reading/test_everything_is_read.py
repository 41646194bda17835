"""What is given is read or named; nothing counts twice; and a DataFrame is checked as a file is."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze_wcst, analyze_wpt, cross_validate, dlr, iohmm, rivals, score_blocks, wcst, wpt
from ruleshift.experiments.wpt import rules
from ruleshift.experiments.wpt.rules import PRESETS, draw_patterns, forecasts
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.schema import SCHEMAS

from support.command import ruleshift
from support.small_lab import copy_log, new_study, run, set_cells


def weather(name, task="simple", trials=40, preset="banded", seed=None):
    rng = np.random.default_rng(seed if seed is not None else list(f"{name}{task}".encode()))
    days = pd.DataFrame(forecasts(task, preset, draw_patterns("uniform", trials, rng), rng))
    table = days.rename(columns={"left": "left_sides", "right": "right_sides"}).drop(columns="p_sun")
    table = table.assign(
        participant=name, task=task, trial=table.index + 1, response=rng.choice(["sun", "rain"], trials)
    )
    return table.assign(
        correct=(table["response"] == table["weather"]).astype(int), rt_s=rng.uniform(0.3, 2, trials).round(3)
    )


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def cards(simulated):
    study = simulated("wcst-human", "wsls", 2, sessions=2, trials=60)
    return pd.concat(map(pd.read_csv, sorted(study.glob("data/*/*.csv"))))


def test_every_format_subfolder_and_sheet_is_read_or_named(tmp_path):
    save(weather("a"), tmp_path / "a.csv")
    save(weather("b"), tmp_path / "site2" / "day1" / "b.CSV")
    weather("c").to_csv(tmp_path / "c.txt", sep="\t", index=False)
    with pd.ExcelWriter(tmp_path / "d.xlsx") as book:
        pd.DataFrame({"about": ["our study"]}).to_excel(book, sheet_name="Read me")
        for name in "de":
            weather(name).to_excel(book, sheet_name=name, index=False)
    (tmp_path / "f.ods").touch()
    (tmp_path / "ages.csv").write_text("participant,age\na,30\n")
    (tmp_path / "g.txt").write_bytes(b"MATLAB\0\1\2")
    (tmp_path / "site2" / "again").symlink_to(tmp_path)
    trials = read_trials(tmp_path)
    assert trials.wpt.groupby("participant").size().to_dict() == dict.fromkeys("abcde", 40)
    for name in ("f.ods", "ages.csv", "g.txt is not a table", "Read me"):
        assert [note for note in trials.notes if note.startswith("Not read") and name in note]


def test_an_error_in_a_workbook_names_its_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        weather("a").to_excel(book, sheet_name="first", index=False)
        weather("b").assign(left_sides=9).to_excel(book, sheet_name="second", index=False)
    with pytest.raises(RuleshiftError, match=r"t\.xlsx, sheet second, row 2: left_sides"):
        read_trials(tmp_path)


def test_a_study_reads_all_of_its_data_folder_and_names_the_tables_outside(tmp_path):
    study = new_study(tmp_path)
    run(study, "p1")
    save(weather("p2"), study / "data" / "by hand.csv")
    shutil.copy(study / "participants.csv", study / "participants (conflicted copy).csv")
    trials = read_trials(study)
    assert set(trials.wpt["participant"]) == {"p1", "p2"}
    assert [note for note in trials.notes if "Not read" in note] == [trials.notes[0]]
    assert ": participants (conflicted copy).csv. Trials" in trials.notes[0]


@pytest.mark.parametrize(
    "again",
    [
        lambda table: table.assign(session=2),
        lambda table: table.assign(session=2).drop(columns="rt_s"),
        lambda table: table.assign(session=2)[:12],
        lambda table: table.assign(participant="a - Copy"),
    ],
    ids=["another session", "without times", "its start", "another ID"],
)
def test_the_same_trials_twice_are_refused(tmp_path, again):
    save(weather("a"), tmp_path / "one.csv")
    save(again(weather("a")), tmp_path / "two.csv")
    with pytest.raises(RuleshiftError, match=r"same trials are there twice.*(one|two)\.csv.*(one|two)\.csv"):
        read_trials(tmp_path)


@pytest.mark.parametrize("real", [True, False])
def test_a_study_with_its_own_export_backup_or_copied_log_is_refused(simulated, tmp_path, real):
    if real:
        study = new_study(tmp_path / "study")
        run(study, "p1")
    else:
        study = shutil.copytree(simulated("wcst-human", "wsls", trials=10), tmp_path / "study")
    export(study, "bids", tmp_path / "bids")
    log = next(study.glob("data/*/*.csv"))
    for other in (tmp_path / "bids", shutil.copytree(study, tmp_path / "backup"), copy_log(log, tmp_path / "t.csv")):
        with pytest.raises(RuleshiftError, match="same trials are there twice"):
            read_trials([study, other])
    copy_log(log)
    with pytest.raises(RuleshiftError, match=r"is also in.*Copy|Copy.*is also in"):
        read_trials(study)


def test_a_copy_whose_id_has_lost_its_zero_is_not_another_person(tmp_path):
    study = new_study(tmp_path, trials=2)
    log = run(study, "0506").path
    pd.read_csv(log).to_csv(log.with_name(f"{log.stem} - Copy.csv"), index=False)
    with pytest.raises(RuleshiftError, match=r"participant 0506, session 1.*is also in"):
        read_trials(study)


def test_people_who_give_the_same_answers_to_a_fixed_sequence_are_not_taken_for_copies(tmp_path):
    first = weather("a")
    both = pd.concat([first, first.assign(participant="b", rt_s=first["rt_s"] + 0.1)])
    assert read_trials(save(both, tmp_path / "t.csv")).notes == []
    (note,) = read_trials(save(both.drop(columns="rt_s"), tmp_path / "t.csv")).notes
    assert "one may be a copy: a and b" in note


@pytest.mark.slow
def test_the_same_id_in_two_studies_is_two_people_unless_the_lab_says_otherwise(tmp_path):
    studies = [new_study(tmp_path / task / "study", tasks=[task]) for task in ("simple", "complex")]
    for study in studies:
        for number in range(1, 5):
            run(study, f"p0{number}", seed=f"{study}{number}")
    results = analyze_wpt(studies)
    assert sorted(set(results.runs["participant"]))[::4] == ["complex/study/p01", "simple/study/p01"]
    assert "paired t" not in set(wpt.statistical_tests(results)["test"])
    assert any("count as different people: p01, p02" in note for note in results.notes)
    assert read_trials(studies, same_people=True).wpt["participant"].nunique() == 4


def test_an_id_in_several_bare_tables_is_one_person_and_a_note_says_so(tmp_path):
    for task in ("simple", "complex"):
        save(weather("a", task), tmp_path / task / "t.csv")
    assert read_trials(tmp_path).notes == ["These IDs are in more than one table, and each counts as one person: a."]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("task", "other"), [("simple", "complex"), ("complex", "simple")])
def test_weather_that_follows_the_other_tasks_rule_is_refused(tmp_path, preset, task, other):
    table = weather("a", task, 250, preset)
    assert len(read_trials(save(table, tmp_path / "t.csv")).wpt) == 250
    with pytest.raises(RuleshiftError, match=f"task is {other}, but the weather of a follows the {task} task's rule"):
        read_trials(save(table.assign(task=other), tmp_path / "t.csv"))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("task", ["simple", "complex"])
def test_a_broken_off_run_of_the_interval_schedule_is_never_refused(preset, task):
    rng = np.random.default_rng(0)
    runs = []
    for number in range(100):
        patterns = rules.draw_patterns("interval", 250, rng)[: rng.integers(20, 150)]
        is_sunny = rng.random(len(patterns)) < rules.p_sun(task, preset)[patterns]
        run = {"left_sides": rules.LEFT[patterns], "right_sides": rules.RIGHT[patterns], "trial": range(len(patterns))}
        runs.append(pd.DataFrame(run).assign(participant=f"p{number}", weather=np.where(is_sunny, "sun", "rain")))
    table = pd.concat(runs).assign(task=task, response="", correct=0)
    assert len(SCHEMAS["wpt"].check(table)) == len(table)


@pytest.mark.slow
def test_weather_with_no_rule_is_never_refused(tmp_path):
    table = pd.concat(weather(f"p{number}", trials=30) for number in range(300)).assign(response="", correct=0)
    table["weather"] = np.random.default_rng(0).choice(["sun", "rain"], len(table))
    assert len(read_trials(save(table, tmp_path / "t.csv")).wpt) == 9000


def test_weather_that_contradicts_its_probability_is_refused(tmp_path):
    table = weather("a")
    with pytest.raises(RuleshiftError, match="sun and rain swapped"):
        read_trials(save(table.assign(p_sun=np.where(table["weather"] == "sun", 0.1, 0.9)), tmp_path / "t.csv"))


def test_placeholders_and_milliseconds_are_not_response_times(tmp_path):
    table = weather("a")
    table.loc[0, ["response", "correct", "rt_s"]] = "", 0, 2.5
    table.loc[1:3, "rt_s"] = -3, np.inf, 9999
    in_ms = weather("b").assign(rt_s=lambda table: 1000 * table["rt_s"])
    trials = read_trials(save(pd.concat([table, in_ms]), tmp_path / "t.csv"))
    assert trials.wpt["rt_s"].dropna().tolist() == table["rt_s"][4:].tolist()
    assert "left out: 40. A session's median rt_s is over 50, so these may be milliseconds" in trials.notes[0]
    assert "left out: 3. rt_s is negative or over 600 seconds, as in t.csv, row 3: -3" in trials.notes[1]


def test_true_and_false_are_read_in_a_spreadsheets_language(tmp_path):
    table = weather("a")
    french = table.assign(correct=table["correct"].map({1: "VRAI", 0: "FAUX"}))
    assert read_trials(save(french, tmp_path / "t.csv")).wpt["correct"].tolist() == table["correct"].tolist()


def test_the_classic_card_sorting_test_is_recognised_in_a_file_and_a_dataframe(cards, tmp_path):
    classic = cards.assign(rule="color")[:20]
    for source in (classic, save(classic, tmp_path / "t.csv")):
        with pytest.raises(RuleshiftError, match="classic"):
            analyze_wcst(source)


def test_a_dataframe_gives_what_its_file_gives(cards, tmp_path):
    path = save(cards, tmp_path / "t.csv")
    frame = cards.sample(frac=1, random_state=0).rename(columns=str.title).set_index("Participant")
    from_file = analyze_wcst(path)
    from_frame = analyze_wcst(frame)
    pd.testing.assert_frame_equal(from_frame.participants, from_file.participants)
    pd.testing.assert_frame_equal(score_blocks(cards), from_file.all_blocks, check_dtype=False)
    one = read_trials(path).wcst.query("participant == 'wsls-001'")
    raw = cards.query("participant == 'wsls-001'")
    assert iohmm.fit(raw).score(raw) == iohmm.fit(one).score(one)
    table = weather("a")
    assert (
        dlr.fit_run(table.assign(looks=[[1, 2]] * 40)).best_model
        == analyze_wpt(save(table, path)).runs["best_model"][0]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "function", [analyze_wcst, cross_validate, rivals.compare_models, score_blocks, iohmm.fit_participants]
)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="rule"), "The DataFrame looks like a WCST table, but lacks rule"),
        (lambda table: table.assign(group=table["session"]), "group is '2' here, and '1' elsewhere"),
        (lambda table: table.assign(correct=1), r"The DataFrame, row \d+: correct is 1"),
        (lambda table: pd.concat([table, table]), "is also in"),
    ],
    ids=["column", "group", "correct", "twice"],
)
def test_a_dataframe_is_refused_as_its_file_would_be(cards, function, spoil, message):
    with pytest.raises(RuleshiftError, match=message):
        function(spoil(cards))


def test_a_models_functions_are_not_misled_by_a_table_that_was_sorted_respelt_or_doubled(cards, tmp_path):
    one = read_trials(save(cards, tmp_path / "t.csv")).wcst.query("participant == 'wsls-001'")
    model = iohmm.fit_participants(one.drop(columns=["source", "file", "row"]))["wsls-001"]
    assert [model.score(table) for table in (one[::-1], one.sort_values("trial"))] == [model.score(one)] * 2
    with pytest.raises(RuleshiftError, match="is also in"):
        model.score(pd.concat([one, one]))
    days = read_trials(save(weather("a"), tmp_path / "t.csv")).wpt
    for changed in (days[::-1], days.assign(task="Simple"), days.assign(weather=days["weather"].str.title())):
        assert dlr.loglik(changed, "rule", 0.5) == dlr.loglik(days, "rule", 0.5)
    with pytest.raises(RuleshiftError, match="jump from 5 to 7"):
        dlr.fit_run(days.drop(index=5))


def test_the_same_people_keep_each_studys_first_session(simulated):
    studies = [simulated("wcst-human", "wsls", trials=10, seed=seed) for seed in (1, 2)]
    trials = read_trials(studies, same_people=True).wcst
    assert set(trials["participant"]) == {"wsls-001"}
    assert set(trials["session"]) == {f"{study.name}/1" for study in studies}


def test_short_runs_with_swapped_labels_are_refused_together(tmp_path):
    for name in "abcdefghijkl":
        save(weather(name, "complex", 20).assign(task="simple"), tmp_path / f"{name}.csv")
    with pytest.raises(RuleshiftError, match="follows the complex task's rule"):
        read_trials(tmp_path)


def test_a_table_that_was_read_is_unchanged_by_a_second_check(simulated):
    trials = read_trials([simulated("wpt", "rule", 2, trials=20, spread=spread) for spread in (1, 2)]).wpt
    pd.testing.assert_frame_equal(analyze_wpt(trials).trials, trials, check_dtype=False, check_categorical=False)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "without"), [("unknown cause", "unknown"), ("unknown", "not given")])
def test_several_groups_are_crossed_and_any_name_is_compared(simulated, name, without):
    study = simulated("wcst-human", "wsls", 9, trials=60)
    for number in range(8):
        set_cells(study, f"wsls-00{number + 1}", cause=[name.title(), "stroke"][number // 4], dose=str(number % 2))
    groups = read_trials(study, group=["cause", "dose"]).wcst.drop_duplicates("participant")["group"]
    assert groups.value_counts().to_dict() == {f"{c}, {d}": 2 for c in (name, "stroke") for d in "01"}
    results = analyze_wcst(read_trials(study, group="cause").wcst)
    assert results.groups[-1] == f"{without} (simulated wsls)"
    pairs = wcst.group_comparisons(results)[["group", "other"]].drop_duplicates()
    assert pairs.values.tolist() == [[f"{name} (simulated wsls)", "stroke (simulated wsls)"]]


def test_an_option_that_takes_one_value_is_refused_twice(tmp_path):
    result = ruleshift("analyze", "t.csv", "--out", "a", "--criterion", "human", "--criterion", "monkey", cwd=tmp_path)
    assert (result.returncode, "--criterion is given 2 times" in result.stderr) == (2, True)
