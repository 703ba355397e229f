#!/bin/sh
# Makes .venv with the pinned versions. It does nothing when .venv is up to date.
exec "${PYTHON:-python3}" "$(dirname "$0")/project.py" setup
