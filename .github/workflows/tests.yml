name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # Without fork, each of the tests' commands imports the libraries anew.
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Set up
        run: python scripts/project.py setup
      - name: Install a browser for the page's tests
        if: runner.os != 'Linux'
        shell: bash
        run: .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/playwright install chromium
      - name: Test
        run: python scripts/project.py test
      - name: Check the wheel
        if: runner.os == 'Linux'
        run: scripts/check_wheel.sh
