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
