name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"

permissions:
  contents: read

env:
  BLASTKIT_DATA_DIR: ${{ github.workspace }}/_build/field-data

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.14"
      - run: uv run blastkit data fetch
      - run: bash .ci/run
      - name: Run the tests that are left to the schedule
        if: github.event_name == 'schedule'
        run: |
          uv run pytest -m scheduled
          bash .ci/lowest_versions all

  other-systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.13"
      - name: Install OpenMP for XGBoost
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: uv run blastkit data fetch
      - name: Fetch Julia and compile PySR
        run: uv run python -c "import pysr"
      - run: uv run pytest --ignore tests/browser
      - name: Fit a site model in Windows PowerShell 5.1
        if: runner.os == 'Windows'
        shell: powershell
        run: uv run blastkit fit data/example_readings_synthetic.csv --hazard ppv --out site.json

  current-pysr:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      BLASTKIT_PYSR_PYTHON: ${{ github.workspace }}/_build/pysr/bin/python
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.13"
      - name: Install the newest PySR
        run: |
          uv venv _build/pysr
          uv pip install --no-config --python "$BLASTKIT_PYSR_PYTHON" pysr
          "$BLASTKIT_PYSR_PYTHON" -c "import pysr; print(pysr.__version__)"
      - run: uv run pytest tests/models/symbolic/test_regressor.py -k "planted_law and pysr" -m slow

  build:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.13"
      # The book goes on without the field sets; the published one must have them.
      - run: uv run blastkit data fetch
      - run: uv run blastkit book
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    needs: [linux, build]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
