#!/usr/bin/env bash
# Makes .venv with the pinned versions. It does nothing when .venv is up to date.
# PYTHON names the interpreter (3.15 or newer); the default is python3.
set -euo pipefail
cd "$(dirname "$0")/.."

wanted=$(cat pyproject.toml constraints.txt | cksum)
[[ "$(cat .venv/.installed 2>/dev/null)" == "$wanted" ]] && exit 0

python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or newer is needed. Set PYTHON to one.")'
echo "Installing into .venv, which takes a few minutes."
# An environment that an older Python made cannot be upgraded in place.
.venv/bin/python -c 'import sys, pip; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || "$python" -m venv --clear .venv
.venv/bin/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
echo "$wanted" > .venv/.installed
