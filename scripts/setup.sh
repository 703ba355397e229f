#!/usr/bin/env bash
# Makes .venv with the pinned versions. It does nothing when .venv is up to date.
# PYTHON names the interpreter (3.11 or newer); the default is python3.
set -euo pipefail
cd "$(dirname "$0")/.."

wanted=$(cat pyproject.toml constraints.txt | cksum)
[[ "$(cat .venv/.installed 2>/dev/null)" == "$wanted" ]] && exit 0

python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Set PYTHON to one.")'
echo "Installing into .venv, which takes a few minutes."
[[ -x .venv/bin/pip ]] || "$python" -m venv .venv
.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[dev]'
echo "$wanted" > .venv/.installed
