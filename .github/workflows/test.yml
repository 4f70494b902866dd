name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-all]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default; the install checks use all three.
          python-version: |
            3.13
            3.12
            3.11
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq xvfb xdotool
      - run: make ${{ matrix.target }} TORCH_INDEX=https://download.pytorch.org/whl/cpu

  # The rules, every id's recorded play, the hint and the readers, which need no torch and no POSIX signals.
  quick:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt -e . hypothesis pytest pytest-xdist
      - run: >-
          python -m pytest -n auto -m "not slow" tests/engine/test_game.py tests/engine/test_rules_by_hand.py
          tests/envs/test_golden.py tests/envs/test_replies.py tests/files/test_other_formats.py
          tests/search/test_hint.py
