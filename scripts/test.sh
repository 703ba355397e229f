#!/bin/sh
# Sets up, then runs every check. Arguments go to pytest.
exec "${PYTHON:-python3}" "$(dirname "$0")/project.py" test "$@"
