"""How a study and its status show at a prompt and in a notebook."""

from bs4 import BeautifulSoup

from ruleshift.experiments import init_study, simulate, status


def test_a_study_and_its_status_take_one_line_each(tmp_path):
    study = init_study(tmp_path, "wpt", {"trials": 2})
    assert repr(study) == f"<Study in {tmp_path}: wpt, 4 trials a session, by keyboard>"
    assert repr(status(tmp_path)) == "<Status: 0 participants, 0 done, 0 finished sessions>"
    simulate(tmp_path, "random", 3)
    assert repr(status(tmp_path)) == "<Status: 3 participants, 3 done, 3 finished sessions>"


def test_a_notebook_shows_both_tables_and_no_text_becomes_markup(tmp_path):
    init_study(tmp_path, "wpt", {"trials": 2})
    simulate(tmp_path, "random")
    found = status(tmp_path)
    found.participants.loc[0, "next"] = "<b>moved</b>"
    found.notes.append("<b>noted</b>")
    page = BeautifulSoup(found._repr_html_(), "html.parser")
    assert [len(table.tbody.find_all("tr")) for table in page.find_all("table")] == [1, 6]
    assert page.find("b") is None
    assert "<b>moved</b>" in page.text
    assert "<b>noted</b>" in page.text
