import numpy as np
from datasets import Dataset

from stk_train.report.spreadsheet import write_clusters
from tests.support.texts import read_csv


def test_cells_stay_text_and_no_column_is_lost(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "\t+cmd", "-1.5", "-", "00123", '氢, "能"\n源']
    source = Dataset.from_dict({"title": cells, "cluster": ["old"] * 8, "input_cluster": ["older"] * 8})
    write_clusters(tmp_path / "a.csv", source, np.ones((8, 2)), np.array([0] * 7 + [-1]))
    rows = read_csv(tmp_path / "a.csv")
    assert [row["title"] for row in rows] == [f"'{cell}" for cell in cells[:4]] + cells[4:]
    assert list(rows[0].values()) == ["1", "0", "1", "1", "'=1+1", "old", "older"]
    assert [rows[7][name] for name in ("cluster", "x", "y")] == ["", "", ""]
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
