import numpy as np
import openpyxl
import pyarrow as pa
from python_calamine import CalamineWorkbook

from stk_train.records import Records
from stk_train.report import workbook
from stk_train.report.spreadsheet import tabulate_records, write_csv
from stk_train.topics.naming import Topic
from stk_train.topics.tree import Assignment, TopicTree
from tests.support.texts import read_csv

CELLS = ["=1+1", "@SUM(A1)", "-2+3", "\t+cmd", "-1.5", "-", "00123", '氢, "能"\n源']


def tabulate(cells):
    size = len(cells)
    source = pa.table({"title": cells, "cluster": ["old"] * size, "input_cluster": ["older"] * size})
    records = Records(source, pa.table({}), np.array([0] * (size - 1) + [-1]), None)
    topic = Topic(number=0, name="储氢", keywords=(), size=size - 1, stability=1, typical=())
    tree = TopicTree(((topic,),), 0, Assignment(np.array([[0]]), np.array([0.7])))
    return tabulate_records(records, tree, tree.assignment, np.float32([[0.1, 2.5]]))


def test_cells_stay_text_and_no_column_is_lost(tmp_path):
    write_csv(tmp_path / "a.csv", [tabulate(CELLS)])
    rows = read_csv(tmp_path / "a.csv")
    assert [row["title"] for row in rows] == [f"'{cell}" for cell in CELLS[:4]] + CELLS[4:]
    assert list(rows[0].values()) == ["1", "0", "储氢", "0.7", "0.1", "2.5", "0", "储氢", "'=1+1", "old", "older"]
    assert list(rows[7].values())[1:8] == [""] * 7
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_workbook_keeps_text_as_typed(tmp_path):
    cells = [*CELLS, "{=1+1}", "<r><t>&</r>", "https://example.org", "bell\x07", "_x0041_", "12345678901234567890"]
    workbook.write_workbook(tmp_path / "a.xlsx", tabulate([*cells, "2020", "长" * 40_000]))
    read = [
        row[8]
        for row in CalamineWorkbook.from_path(tmp_path / "a.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()[1:]
    ]
    assert read == [*cells, 2020, "长" * 32_766 + "…"]
    written = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in written)


def test_rows_past_a_sheets_limit_go_on_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 3)
    workbook.write_workbook(tmp_path / "a.xlsx", tabulate(CELLS))
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [[cell.value for cell in sheet["A"][1:]] for sheet in sheets] == [[1, 2, 3], [4, 5, 6], [7, 8]]
