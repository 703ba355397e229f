#!/bin/sh
# Sets up, then runs `accelerate launch train.py` with the given arguments.
exec "${PYTHON:-python3}" "$(dirname "$0")/project.py" run "$@"
