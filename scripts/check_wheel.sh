#!/usr/bin/env bash
# Installs the package into a new environment outside the checkout, then trains and prepares an upload there.
# With no argument it builds the wheel; otherwise it installs the argument, such as git+file://$PWD.
# The dependencies are borrowed from PYTHON (default: .venv), so only the build backend is downloaded.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

if [[ $# == 0 ]]; then
    "$python" -m pip wheel --quiet --no-deps --wheel-dir dist "$root"
    set -- dist/*.whl
fi
"$python" -m venv --without-pip env
"$python" -m pip --python env/bin/python install --quiet --no-deps "$1"
# Python does not follow the .pth files of a borrowed folder, so its editable install stays out of reach.
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -c "$packages" > "$(env/bin/python -c "$packages")/borrowed.pth"

export HF_HUB_OFFLINE=1 WANDB_MODE=disabled
env/bin/python - "$root" <<'PYTHON'
import sys
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement

import stk_train

root, package = Path(sys.argv[1]), Path(stk_train.__file__).parent
assert package.is_relative_to(sys.prefix), f"imported from {package}"
wanted = [path.relative_to(root / "stk_train") for path in (root / "stk_train").rglob("*.*")]
wanted += [path.relative_to(root) for path in root.glob("recipes/*")]
missing = [path for path in wanted if "__pycache__" not in path.parts and not (package / path).exists()]
assert not missing, f"not installed: {missing}"
for needed in map(Requirement, requires("stk-train")):
    assert needed.marker or version(needed.name) in needed.specifier, f"{needed} is not what was run"
PYTHON
PYTHONPATH=$root "$python" -c 'from tests.support.models import build_model; build_model("model", "bert")'

# The tiny model knows few of the sample's words.
env/bin/stk train recipe=hydrogen model.name=model model.max_unknown_share=1 train.max_steps=2 train.evaluations=1 \
    cluster.runs=2 hardware.threads=1 run.dir=run
test -s run/report.html
env/bin/stk publish run.dir=run hub.repo=lab/encoder hub.checkpoint=best hub.dry_run=true | grep "bytes  README.md"
echo "The installed package works."
