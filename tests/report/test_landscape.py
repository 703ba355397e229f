"""`stk edit`, `stk update`, the user's categories, and the counts of who holds what."""

import random
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stk_train import TopicModel, UserError, open_run
from stk_train.config.edits import parse_edits
from stk_train.corpus.breakdowns import find_breakdowns
from stk_train.report.finished_run import read_finished_run
from stk_train.topics.editing import TreeEditor
from tests.support.command import link_folder, read_result, run_together, snapshot
from tests.support.texts import TOPICS, make_records, write_jsonl

pytestmark = pytest.mark.xdist_group("report")
ROOT = Path(__file__).parents[2]
CENTRES = np.random.default_rng(0).normal(size=(5, 32))
FIRMS = [
    "Example Co., Ltd.",
    "EXAMPLE CO LTD",
    "Example",
    "=Sample Gas Inc.",
    "示例能源股份有限公司",
    "示例能源有限公司",
]


def write_input(folder, name, classes, first_id):
    """Records and their vectors, in the planted classes. Every two in a row are one family."""
    chance, generator = random.Random(first_id), np.random.default_rng(first_id)
    by_topic = [
        [one for one in make_records(5 * len(classes), seed=first_id) if one["topic"] == topic] for topic in TOPICS
    ]
    records = [
        by_topic[topic][row]
        | {
            "id": f"P{first_id + row}",
            "Family ID": f"F{(first_id + row) // 2}",
            "申请日": f"{chance.randint(2018, 2024)}-05-01",
        }
        | {"申请人": "; ".join(chance.sample(FIRMS, chance.randint(1, 2))), "Inventor": chance.choice("ABC")}
        for row, topic in enumerate(classes)
    ]
    np.save(folder / f"{name}.npy", CENTRES[classes] + generator.normal(0, 0.6, (len(classes), 32)))
    return [f"data.path={write_jsonl(folder / f'{name}.jsonl', records)}", f"data.embeddings={folder / name}.npy"]


@pytest.fixture(scope="module")
def landscape(tmp_path_factory):
    """Four topics; the fifth is left for an update."""
    folder = tmp_path_factory.mktemp("landscape")
    data = write_input(folder, "old", np.repeat([0, 1, 2, 3], [140, 120, 100, 80]), 1000)
    arguments = [
        "evaluate",
        "recipe=domain",
        *data,
        "cluster.k=4",
        "cluster.runs=2",
        "hardware.threads=1",
        "run.dir=run",
    ]
    (outcome,) = run_together(folder, arguments, [{}])
    assert outcome.status == 0, outcome.output
    return folder / "run"


def read_table(run):
    return pd.read_csv(run / "clusters.csv", dtype={"cluster": "Int64", "topic_2": "Int64"})


def test_edits_change_what_they_name_and_nothing_else(stk, landscape, tmp_path):
    edits = """
- merge: {topics: [2, 3], name: <b>氢液化</b>}
- rename: {topic: 0, name: "=No"}
- move: {records: [p1000, 3], to: 2}
- exclude: {topics: [5]}
  level: 2
"""
    (tmp_path / "edits.yaml").write_bytes(edits.encode("utf-16"))
    before, old = snapshot(landscape), read_table(landscape)
    assert "with 2 more of the same family" in stk("edit", f"run.dir={landscape}", "edits=edits.yaml", "out=new")
    assert snapshot(landscape) == before
    new, is_moved = read_table(tmp_path / "new"), old.index < 4
    is_gone = new["cluster"].isna()
    assert (is_gone | is_moved).equals((old["topic_2"] == 5).astype(bool) | is_moved)
    expected = old["cluster"].replace(3, 2).mask(is_moved, 2)
    assert new["cluster"][~is_gone].equals(expected[~is_gone])
    kept = ["topic_2", "topic_2_name", "x", "y"]
    assert new[kept][~is_gone & ~is_moved].equals(old[kept][~is_gone & ~is_moved])
    assert dict(new.groupby("cluster")["cluster_name"].first()) | {1: ""} == {0: "'=No", 1: "", 2: "<b>氢液化</b>"}
    assert read_result(tmp_path / "new")["cluster_sizes"] == new["cluster"].value_counts().sort_index().tolist()
    page = (tmp_path / "new/report.html").read_text()
    assert f"{(~is_gone).sum()} documents in 3 clusters" in page
    assert "“&lt;b&gt;氢液化&lt;/b&gt;”" in page
    assert "<b>氢液化" not in page
    assert (tmp_path / "new/edits/1.yaml").read_text() == edits

    source = [f"data.embeddings={landscape.parent / 'old.npy'}", "out=assigned.csv"]
    assert f"nearest to them: {is_gone.sum()}" in stk("assign", "run.dir=new", *source)
    assert pd.read_csv(tmp_path / "assigned.csv", dtype={"cluster": "Int64"})["cluster"].equals(new["cluster"])
    assert TopicModel.load(tmp_path / "new").transform(CENTRES).shape == (5, 3)

    again = open_run(tmp_path / "new").edit([{"split": {"topic": np.int64(2), "into": 2}}])
    assert again.clusters["cluster"].tolist() == [0, 1, 4, 5]
    assert again.table.groupby("topic")["cluster"].agg(lambda own: own.value_counts().idxmax()).nunique() == 4
    assert len(again.changes) == 5
    assert again.recluster(3).table["cluster"].isna().equals(is_gone)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("merge: {topics: [0, 9]}", "topic 9 of level 1 does not exist"),
        ("rename: {topic: 3, name: x}", "topic 3 of level 1 was merged"),
        ("rename: {topic: 0, name: Both}", "already has the name"),
        ("rename: {topic: 0, name: Gas, liquefied}", "Put quotes around a name with a comma"),
        ("rename: {topic: 0, name: a, level: 7}", "no level 7"),
        ("split: {topic: 0, into: 500}", "too few different texts"),
        ("move: {records: [P9], to: 0}", "no record has the id or row 'P9'"),
        ("exclude: {topics: [0, 1, 2]}", "every record"),
        ("delete: {topic: 1}", "an edit is one of"),
        ("merge: {topics: [0, 1}", "not valid YAML"),
    ],
)
def test_a_bad_edit_is_refused_with_its_line(landscape, tmp_path, edit, message):
    (tmp_path / "edits.yaml").write_text(f"# Notes\n- merge: {{topics: [2, 3], name: Both}}\n- {edit}\n")
    with pytest.raises(UserError, match=f"line 3: .*{message}"):
        open_run(landscape).edit(tmp_path / "edits.yaml", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_ids_and_names_stay_as_they_were_typed():
    (_, move), (_, rename) = parse_edits("- move: {records: [00123, 1e5], to: 1}\n- rename: {topic: 1, name: No}", "")
    assert (move.records, rename.name) == (["00123", "1e5"], "No")


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.sampled_from("msxv"), st.integers(0, 1), st.integers(0, 99), st.integers(0, 99)), max_size=6)
)
def test_levels_stay_nested_and_a_retired_id_never_returns(landscape, steps):
    run = read_finished_run(landscape)
    editor, retired = (
        TreeEditor(run.tree, run.tree.assignment.labels, run.records, run.store.read_vectors(run.records)),
        set(),
    )
    for kind, depth, one, other in steps:
        live = np.setdiff1d(editor.labels[depth], [-1])
        one, other = live[one % len(live)], live[other % len(live)]
        if kind == "s" and len(editor.find_members(depth, one)) > 20:
            editor.split(depth, one, 5)
        elif kind == "m" and one != other:
            editor.merge(depth, [one, other])
        elif kind == "x" and one != other:
            editor.exclude(editor.find_members(depth, one))
        elif kind == "v":
            editor.move(depth, editor.find_members(depth, other), one)
        present = {(level, topic) for level, labels in enumerate(editor.labels) for topic in labels}
        assert not present & retired
        retired |= {(level, one.number) for level, topics in enumerate(editor.topics) for one in topics} - present
        assert pd.Series(editor.labels[0]).groupby(editor.labels[1]).nunique().max() == 1


def test_an_update_keeps_the_old_and_gives_strangers_a_topic(stk, landscape, tmp_path):
    edited = open_run(landscape).edit(
        [{"exclude": {"topics": 3}}, {"rename": {"topic": 0, "name": "Mine"}}], tmp_path / "run"
    )
    classes = np.repeat([0, 1, 3, 4], [100, 10, 120, 40])
    data = write_input(tmp_path, "new", classes, 1436)
    output = stk("update", "run.dir=run", *data, "out=updated")
    assert "Added 266 records from new.npy. Already in the run: 4." in output
    assert "“Mine” grew by 96 to 236" in output
    assert re.search(r"New topic 4 .*: 40 records", output)
    old, new = read_table(edited.folder), read_table(tmp_path / "updated")
    kept = ["cluster", "cluster_name", "topic_2", "topic_2_name", "x", "y", "id"]
    assert new[kept][:440].equals(old[kept])
    assert new["cluster"][440:].fillna(3).tolist() == classes[4:].tolist()
    assert (new["added_by_update"] == 1).sum() == 266
    assert read_result(tmp_path / "updated")["corpus"]["families"] == new["family_number"].nunique() == 353
    assert "Added 0 records" in stk("update", "run.dir=updated", *data, "out=same")
    again = open_run(tmp_path / "updated").recluster(4).table
    assert again.groupby("topic")["cluster"].first().nunique() == 4
    only_new = [{"exclude": {"topics": [0, 1, 2]}}, {"rename": {"topic": 4, "name": "Under $2/kg (50% of $4)"}}]
    assert open_run(tmp_path / "updated").edit(only_new).table["firmness"].mean() > 0.9


def test_ids_that_number_the_rows_identify_nothing(topics_run, tmp_path):
    records = [one for row, one in enumerate(make_records(20, seed=1)) if row != 7]
    assert open_run(topics_run).update(records, out=tmp_path / "new").changes[0].startswith("Added 19 records")


def test_an_edit_takes_another_date_and_keeps_a_failed_test(stk, map_run, tmp_path):
    many = open_run(map_run).recluster(30, tmp_path / "many")
    assert not many.edit([{"rename": {"topic": 0, "name": "Mine"}}]).result.cut_check.structure_found
    assert "has a year" in stk("edit", f"run.dir={map_run}", "data.year=标题", "out=new", status=2)
    stk("edit", f"run.dir={map_run}", "data.year=申请年", "out=new")
    assert open_run(tmp_path / "new").table["record_year"].tolist() == [2015 + row % 7 for row in range(150)]


def test_records_with_no_ids_are_known_by_their_text(topics_run, tmp_path):
    run = open_run(topics_run)
    records = [
        {name: one[name] for name in ("title", "abstract")}
        for one in [*make_records(200)[10:20], *make_records(15, seed=1)]
    ]
    updated = run.update(records, out=tmp_path / "new")
    assert updated.changes[0].startswith("Added 15 records from texts.jsonl. Already in the run: 10.")
    assert updated.table["cluster"][202:].tolist() == run.assign(records[10:])["nearest_cluster"].tolist()
    with pytest.raises(UserError, match="lies in the run"):
        run.update(records, out=topics_run / "in")


def test_every_count_can_be_had_again_from_the_records(stk, landscape, tmp_path):
    (tmp_path / "edits.yaml").write_text("- exclude: {topics: [3]}")
    stk("edit", f"run.dir={landscape}", "edits=edits.yaml", "report.by=inventor", "out=new", figures=True)
    book = pd.read_excel(tmp_path / "new/clusters.xlsx", sheet_name=None, engine="openpyxl")
    records = book["Records"]

    def having(column, value):
        return records[records[column].str.split("; ").map(lambda own: value in own)]

    assert set(book["Leaders"]["by"]) == {"applicant", "Inventor"}
    for level, topic, _, by, value, families, count in book["Leaders"].itertuples(index=False):
        own = having(f"by_{by}", value).query(f"topic_{level} == {topic}")
        assert (own["family_number"].nunique(), len(own)) == (families, count)
    assert len(book["Applicants"]) == 3
    for name, total, *counts in book["Applicants"].itertuples(index=False):
        assert having("by_applicant", name).groupby("cluster")["family_number"].nunique().tolist() == counts
        assert total == sum(counts)
    for sheet, year, how in (("Years", "record_year", "size"), ("Families by year", "family_year", "nunique")):
        expected = records.groupby(["cluster", year])["family_number"].agg(how).unstack(fill_value=0)
        assert (book[sheet].iloc[:3, 2:].to_numpy() == expected.to_numpy()).all()
    assert re.search("Years are from 申请日.*2023 and 2024 are incomplete", book["Trends"].iloc[-1, 0])
    assert (tmp_path / "new/figures/applicants.png").is_file()
    assert "no column 'firm'" in stk("edit", f"run.dir={landscape}", "report.by=firm", "out=other", status=2)


@pytest.mark.parametrize(
    ("columns", "kind", "values"),
    [
        (
            {"Assignee": ["A.B. Corp.|Cd & Co", "AB CORPORATION; -", "A.B. Corp."]},
            "applicant",
            [("A.B. Corp.", "Cd & Co"), ("A.B. Corp.",), ("A.B. Corp.",)],
        ),
        (
            {"TI": ["x"], "AE": ["EXAMPLE KK (EXAM-C)"], "AD": ["JP1 2020"], "title": [""]},
            "applicant",
            [("EXAMPLE KK",)],
        ),
        (
            {"TI": ["x"], "C1": ["[A, B; C, D] Example Univ, Dept Chem, Town, Land."], "IP": ["4"]},
            "institution",
            [("Example Univ",)],
        ),
        ({"IPC分类号": ["C25B1/04 | C25B 9/19 | H01M-008/04"]}, "class", [("C25B", "H01M")]),
    ],
)
def test_cells_are_split_and_spellings_joined(columns, kind, values):
    assert [(one.name, one.values) for one in find_breakdowns(pa.table(columns), [])] == [(kind, values)]


def test_records_go_to_the_users_categories_and_the_rest_form_a_topic(stk, quick, tuned, tmp_path):
    rows = [
        f"{topic};{' '.join(words.split()[:6])};{'Heat' * (row > 1)}"
        for row, (topic, words) in enumerate(list(TOPICS.items())[:4])
    ]
    (tmp_path / "mine.csv").write_text("\n".join(["My taxonomy", "", "Name;Description;Parent", *rows]))
    path = write_jsonl(tmp_path / "records.jsonl", make_records(300))
    stk("evaluate", *quick, f"model.name={tuned}", f"data.path={path}", "cluster.categories=mine.csv")
    run = open_run(tmp_path / "run")
    table, last = run.table, list(TOPICS)[4]
    assert (table["cluster_name"] == table["topic"])[table["topic"] != last].mean() > 0.95
    assert table["cluster_name"][table["topic"] == last].isin(TOPICS).mean() < 0.1
    assert (table["topic_1_name"] == "Heat").equals(table["cluster_name"].isin(list(TOPICS)[2:4]))
    two = run.categorise([{"name": topic, "description": words} for topic, words in TOPICS.items()])
    assert (two.table["cluster_name"] == table["topic"]).mean() > 0.95
    with pytest.raises(UserError, match="listed twice"):
        run.categorise([{"name": "A"}, {"name": "a"}])


def test_the_tutorial_runs(stk, tiny, tmp_path):
    for name in ("docs", "stk_train"):
        link_folder(tmp_path / name, ROOT / name)
    short = [
        f"model.name={tiny('bert')}",
        "model.max_unknown_share=1",
        "train.max_steps=2",
        "train.layers=1",
        "cluster.runs=2",
    ]
    commands = re.findall(r"^stk (.*)", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    for command in map(shlex.split, commands):
        stk(*command, *short * (command[0] == "train"))
    assert [command.split()[0] for command in commands] == ["prepare", "train", "recluster", "edit", "update"]
    table = read_table(tmp_path / "checkpoints/next-quarter")
    assert (len(table), table["added_by_update"].count()) == (540, 20)
    assert "Water electrolysis" in set(table["cluster_name"])
