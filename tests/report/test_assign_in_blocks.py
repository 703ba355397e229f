"""`stk assign` holds one block of vectors at a time, and resumes after the last that it finished."""

from functools import partial

import numpy as np
import pytest

from stk_train import UserError, open_run
from stk_train.atomic import locking
from stk_train.commands.assign import write_assignments
from stk_train.config.finished import load_request
from stk_train.pipeline import assigning, newcomers
from stk_train.topics import strangers
from tests.support.texts import assert_same_places, make_records, read_csv, write_jsonl

pytestmark = pytest.mark.xdist_group("report")
UNREADABLE = [{"title": "一种电解水制氢装置及其制备方法" * n} for n in range(1, 6)]


@pytest.fixture
def assign(topics_run, tmp_path):
    """Whole blocks are unreadable, texts recur in later blocks, and the first and last records are empty."""
    new = make_records(20, seed=1)
    path = write_jsonl(tmp_path / "new.jsonl", [{"title": ""}, *UNREADABLE, *new, *new[::3], {"title": ""}])

    def run(out, **own):
        values = {"run.dir": topics_run, "data.path": path, "out": tmp_path / out, "hardware.threads": 1, **own}
        write_assignments(load_request("assign", {key: str(value) for key, value in values.items()}))
        return read_csv(tmp_path / out)

    return run


def note_calls(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_the_size_of_a_block_changes_nothing(assign, monkeypatch, capsys, hardware):
    whole = assign("whole.csv")
    said = capsys.readouterr().out
    monkeypatch.setattr(assigning, "_BLOCK", 4)
    monkeypatch.setattr(newcomers, "_PROBED_TEXTS", 2)
    note = partial(note_calls, monkeypatch)
    embedded, loaded = note(newcomers, "embed"), note(newcomers, "load_saved_model")
    fitted = note(strangers, "fit_term_weights")
    assert_same_places(assign("parts.csv"), whole)
    assert [len(call[1]) for call in embedded] == [4] * 6 + [1]
    assert (len(loaded), len(fitted)) == (1, 1)
    assert [row["row"] for row in whole] == [str(row) for row in range(1, 35)]
    assert "cannot read 5." in said
    assert capsys.readouterr().out == said.replace("whole.csv", "parts.csv")


@pytest.fixture
def interrupt(assign, monkeypatch, hardware):
    """Assigns in blocks of four, and stops at the block that starts with the given text."""
    monkeypatch.setattr(assigning, "_BLOCK", 4)

    def run(start):
        def embed(self, rows, embed=newcomers.Newcomers.embed):
            if rows[0] == start:
                raise KeyboardInterrupt
            return embed(self, rows)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(newcomers.Newcomers, "embed", embed)
            assign("out.csv")

    return run


def test_a_failure_in_the_first_block_leaves_nothing(interrupt, tmp_path):
    interrupt(0)
    assert [path.name for path in tmp_path.iterdir()] == ["new.jsonl"]


def test_the_same_command_resumes_after_the_last_whole_block(assign, interrupt, monkeypatch, tmp_path, capsys):
    interrupt(8)
    interrupt(16)
    assert {path.name for path in tmp_path.iterdir()} == {"new.jsonl", ".writing-out.csv"}
    capsys.readouterr()
    embedded = note_calls(monkeypatch, newcomers, "embed")
    resumed, said = assign("out.csv"), capsys.readouterr().out
    assert [len(call[1]) for call in embedded] == [4, 4, 1]
    assert resumed == assign("unbroken.csv")
    assert "Resuming after 16 texts." in said
    assert "cannot read 5." in said
    assert {path.name for path in tmp_path.iterdir()} == {"new.jsonl", "out.csv", "unbroken.csv"}


@pytest.mark.parametrize("change", ["records", "columns"])
def test_other_texts_never_get_the_saved_places(assign, interrupt, tmp_path, capsys, change):
    interrupt(16)
    own = {"data.text": "title"} if change == "columns" else {}
    if change == "records":
        write_jsonl(tmp_path / "new.jsonl", make_records(30, seed=2))
    assert assign("out.csv", **own) == assign("unbroken.csv", **own)
    assert "Resuming" not in capsys.readouterr().out


def test_a_damaged_block_is_named(assign, interrupt, tmp_path):
    interrupt(8)
    next(tmp_path.rglob("1.npz")).write_bytes(b"half")
    with pytest.raises(UserError, match=r"writing-out\.csv.* is damaged\. Delete that folder"):
        assign("out.csv")


def test_two_commands_cannot_write_one_file(assign, tmp_path):
    with locking(tmp_path / ".writing-out.csv", "out"), pytest.raises(UserError, match="Another process"):
        assign("out.csv")


def test_an_unreadable_file_is_refused_before_any_embedding(topics_run, monkeypatch, hardware):
    embedded = note_calls(monkeypatch, newcomers, "embed")
    with pytest.raises(UserError, match="cannot read these documents"):
        open_run(topics_run).assign(UNREADABLE)
    assert not embedded


def test_the_runs_own_texts_keep_their_places_in_any_precision(topics_run, monkeypatch, hardware):
    run, exact = open_run(topics_run), newcomers.embed
    own = read_csv(topics_run / "clusters.csv")[20:60]

    def embed_roughly(*given):
        vectors = exact(*given)
        return vectors + 0.1 * vectors.std() * np.random.default_rng(0).standard_normal(vectors.shape, np.float32)

    monkeypatch.setattr(newcomers, "embed", embed_roughly)
    placed = run.assign([{name: row[name] for name in ("title", "abstract")} for row in own])
    np.testing.assert_allclose(placed["x"], [float(row["x"]) for row in own], atol=1e-3)
