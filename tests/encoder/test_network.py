from tests.support.hub import Repo, serving

LOAD = """
import os, sys, urllib.request
from stk_train.config.schema import ModelConfig
from stk_train.encoder.load import load_model
from stk_train.errors import UserError

for name in sys.argv[1:]:
    if name == "hang-up":
        urllib.request.urlopen(os.environ["HF_ENDPOINT"] + "/hang-up")
        continue
    try:
        print("=>", load_model(ModelConfig(name=name)).encode("coal slag")[0])
    except UserError as error:
        print("=>", error)
"""


def test_a_cached_model_needs_no_network_and_other_failures_name_their_cause(tiny, tmp_path):
    with serving(tmp_path) as hub:
        hub.repos["lab/base"] = Repo(False, {path.name: path.read_bytes() for path in tiny("bert").iterdir()})
        output = hub.python("-c", LOAD, "lab/base", "lab/bsae", "hang-up", "lab/base", "lab/other")
    online, mistyped, cached, missing = output.split("=>")[1:]
    assert float(cached.split()[0]) == float(online.split()[0])
    assert "has no such model" in mistyped
    assert f"not in the cache, and {hub.url} cannot be reached" in missing
    assert "Retrying" not in output
