import subprocess
import sys

import pytest

from stk_train.config.loader import dump_recipe, load_recipe, parse_arguments
from stk_train.config.schema import describe_keys


def test_hydrogen_is_the_papers_method():
    recipe = load_recipe("hydrogen", {})
    assert (recipe.train.dropout, recipe.train.temperature, recipe.train.batch_size) == (0.3, 0.05, 64)
    assert (recipe.cluster.perplexity, recipe.cluster.iterations, recipe.cluster.runs) == (30, 300, 10)


def test_a_dumped_recipe_loads_again(tmp_path):
    arguments = ["data.path=氢能 a=b.csv", "data.text=[标题, claims]", "data.label=2020", "cluster.k=7", "seed=3"]
    recipe = load_recipe("hydrogen", parse_arguments(arguments))
    assert (recipe.data.path.name, recipe.data.text, recipe.cluster.k) == ("氢能 a=b.csv", ("标题", "claims"), 7)
    (tmp_path / "again.yaml").write_text(dump_recipe(recipe), encoding="utf-8")
    assert load_recipe(str(tmp_path / "again.yaml"), {}) == recipe


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "recipe=hydrogen", "train.bach_size=8"], "Did you mean train.batch_size?"),
        (["train", "recipe=hydrogen", "k=8"], "Did you mean cluster.k?"),
        (["train", "recipe=hydrogen", "cluster.k=many"], "cluster.k=many is not valid"),
        (["train", "recipe=hydrogen", "train.learning_rate=nan"], "train.learning_rate=nan is not valid"),
        (["train", "recipe=hydrogen", "data.path="], "data.path has no value"),
        (["train", "recipe=hydrogen", "data.path=missing.csv"], "missing.csv does not exist"),
        (["train", "recipe=hydrogen", "model.name=./missing"], "there is no model in"),
        (["train", "recipe=hydrogen", "model.name=nobody/nothing"], "nobody/nothing cannot be loaded"),
        (["train", "recipe=hydrogen", "data.label=rout"], "'route'"),
        (["train", "recipe=hydrogen", "cluster.k=400"], "Use 260 or fewer"),
        (["train", "recipe=hydrogen", "data.embeddings=x.npy"], "stk evaluate"),
        (["train", "recipe=hydrogn"], "Use one of: domain"),
        (["train", "hydrogen"], "Expected key=value"),
        (["train"], "Name a recipe"),
        (["trian"], "Unknown command"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_nothing_behind(stk, tmp_path, arguments, message):
    assert message in stk(*arguments, status=2)
    assert not list(tmp_path.iterdir())


def test_help_lists_every_key_without_importing_torch():
    code = "import sys; from stk_train.cli import main; main(['--help']); assert 'torch' not in sys.modules"
    output = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert all(key in output for key in describe_keys())


def test_the_module_takes_any_command():
    done = subprocess.run([sys.executable, "-m", "stk_train", "assign"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith("Error: Name the finished run")) == (2, True)
