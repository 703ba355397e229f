from functools import partial

import pytest

from stk_train.config.experiments import load_sweep
from stk_train.config.loader import parse_arguments
from stk_train.errors import UserError
from tests.pipeline.test_recipes import SHORT
from tests.support import hooks
from tests.support.command import read_result, run_together
from tests.support.texts import read_csv


def test_a_killed_sweep_resumes_and_ranks_its_runs(stk, quick, tmp_path):
    values = ["train.learning_rate=1e-2", "train.dropout=0.5,0.1,0.3", "select.by=map_silhouette"]
    arguments = ["sweep", *quick, *SHORT, *values, "run.save_minutes=0", "out=my-sweep"]
    assert run_together(tmp_path, arguments, [{}], partial(hooks.kill_in_step, 7))[0].status
    output = stk(*arguments)
    assert (output.count("already finished"), output.count("Resuming after step 2")) == (1, 1)
    rows, criteria = read_csv(tmp_path / "my-sweep/sweep.csv"), []
    assert sorted(row["train.dropout"] for row in rows) == ["0.1", "0.3", "0.5"]
    for row in rows:
        folder = tmp_path / "my-sweep" / row["folder"]
        assert f"dropout: {row['train.dropout']}\n" in (folder / "recipe.yaml").read_text()
        criteria.append(max(one["scores"]["map"]["silhouette"]["mean"] for one in read_result(folder)["checkpoints"]))
    assert [float(row["map_silhouette"]) for row in rows] == pytest.approx(criteria, abs=1e-5)
    assert criteria == sorted(criteria, reverse=True)
    assert criteria[0] > criteria[-1]


def test_runs_share_a_wandb_group_and_one_failure_spares_the_rest(stk, quick, tiny, tmp_path):
    models = f"model.name=nobody/nothing,{tiny('bert')}"
    output = stk("sweep", *quick, *SHORT, models, "wandb.mode=offline", "out=my-sweep", status=2)
    assert "1 of 2 runs failed" in output
    good, bad = read_csv(tmp_path / "my-sweep/sweep.csv")
    assert (good["rank"], bad["rank"]) == ("1", "")
    assert "cannot be loaded" in bad["failure"]
    (record,) = tmp_path.glob("my-sweep/*/wandb/offline-run-*/*.wandb")
    # The whole name as one field, after its length, and not as a part of a path.
    assert b"\x08my-sweep" in record.read_bytes()


def test_commas_stay_in_paths_and_column_lists():
    arguments = ["recipe=hydrogen", "data.path=a,b.txt", "data.text=title|title,abstract", "seed=[1,2]"]
    recipes = [recipe for _, recipe in load_sweep(parse_arguments(arguments)).trials]
    assert {recipe.data.path.name for recipe in recipes} == {"a,b.txt"}
    assert [(len(recipe.data.text), recipe.seed) for recipe in recipes] == [(1, 1), (1, 2), (2, 1), (2, 2)]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ("seed=1", "the values to try"),
        ("train.dropout=0.1,2", "train.dropout=2 is not valid"),
        ("train.dropot=0.1,0.2", "Did you mean train.dropout"),
        ("recipe=hydrogen,domain", "select.by one value"),
        (f"seed={','.join(map(str, range(1001)))}", "the limit is 1,000"),
    ],
    ids=range(5),
)
def test_a_bad_list_is_refused_before_any_run(settings, remedy):
    with pytest.raises(UserError, match=remedy):
        load_sweep(parse_arguments(["recipe=hydrogen", settings]))
