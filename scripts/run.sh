#!/usr/bin/env bash
# Sets up, then runs `accelerate launch train.py` with the given arguments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/accelerate" launch --quiet "$root/train.py" "$@"
