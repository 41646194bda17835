name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test

  # These runners have no screen to test a session on, so they run the tests that need none.
  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
        python: ["3.10", "3.11", "3.12"]
        exclude:
          # PsychoPy needs pywinhook there, which has no wheel for Python 3.12.
          - os: windows-latest
            python: "3.12"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install as the README says
        run: pip install ".[lab]" --prefer-binary
      - run: ruleshift demo
      - run: pip install ".[nwb,test]" --prefer-binary
      - name: Run the tests that need no screen
        run: tr -d '\r' < tests/portable_files.txt | xargs pytest --timeout 300
