name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1" # every Monday
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash # on Windows too, so that a step stops at its first failing line

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.10", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install .
      - run: python examples/compare_agents.py
      - run: pip install -e ".[dev]"
      - run: pytest -n 2
      - run: pytest -n 2 -m parity

  # Adds ruff, mypy, the site and the wheel.
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  slow:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        include: # the two ends of numba's range in pyproject.toml
          - { python: "3.10", numba: "0.61.0" }
          - { python: "3.14", numba: "0.68.*" }
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e ".[dev]" "numba==${{ matrix.numba }}"
      - run: pytest -n 2 -m "slow or parity"
