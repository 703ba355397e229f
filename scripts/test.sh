#!/usr/bin/env bash
# Sets up, then runs every check. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
PATH="$PWD/.venv/bin:$PATH"
ruff check .
ruff format --check .
deno lint --quiet stk_train/report/templates
lint-imports
mypy
pytest --quiet --numprocesses 2 --dist loadgroup "$@"
