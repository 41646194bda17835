"""Text is decoded as it was saved, and a file that is no table gets a clear error."""

import io
import zipfile

import pandas as pd
import pytest

from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.storage.spreadsheets import decode, read_sheets


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_what_excel_and_notepad_save_is_decoded(encoding):
    assert decode("Zoë’s 5 €\r\nnext\rlast".encode(encoding)) == "Zoë’s 5 €\nnext\nlast"


def test_another_code_page_is_not_guessed():
    """A guess would depend on the rest of the file and on what is installed, so an ID could change between days."""
    data = "participant,notes\np1,遅刻しました。明日もう一度来ます。\n".encode("shift_jis")
    assert decode(data).encode("latin-1") == data


def workbook_that_excludes(participant):
    content = io.BytesIO()
    pd.DataFrame({"participant": [participant], "excluded": ["yes"]}).to_excel(content, index=False)
    return content.getvalue()


def test_a_workbook_that_was_renamed_csv_does_not_pass_for_a_registry_without_exclusions(tmp_path):
    header = "participant,species,session,trial,rule,correct,chosen_color,chosen_shape\n"
    (tmp_path / "trials.csv").write_text(header + "p1,human,1,1,red,1,red,star\n")
    (tmp_path / "participants.csv").write_bytes(workbook_that_excludes("p1"))
    with pytest.raises(RuleshiftError, match=r"participants\.csv is not a table\. Export it as CSV"):
        read_trials(tmp_path / "trials.csv")


def test_text_that_was_renamed_xlsx_is_refused(tmp_path):
    path = tmp_path / "trials.xlsx"
    path.write_text("participant,trial\n")
    with pytest.raises(RuleshiftError, match="is not an Excel workbook"):
        read_sheets(path)


def test_a_word_document_that_was_renamed_xlsx_is_refused(tmp_path):
    path = tmp_path / "trials.xlsx"
    with zipfile.ZipFile(path, "w") as document:
        document.writestr("[Content_Types].xml", "<Types/>")
    with pytest.raises(RuleshiftError, match="is not an Excel workbook"):
        read_sheets(path)
