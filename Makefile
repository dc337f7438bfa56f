PYTHON ?= python3
HOST = 127.0.0.1
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test lint fuzz pins screenshots

install: .venv/installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ScrapeQC needs Python 3.11 or newer: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q scrapeqc
	@touch $@

# The demo has its own data folder, database and mail folder, whatever the environment says.
demo: install
	env -u DATABASE_URL -u EMAIL_URL -u EMAIL_PROVIDER -u SCRAPEQC_URL -u SCRAPEQC_STORAGE_URL \
		SCRAPEQC_HOME="$(CURDIR)/.demo" $(BIN)/python manage.py demo --host $(HOST) --port $(PORT)

# Without Chromium the browser tests skip, which must not pass for success in CI.
test: lint
	@[ -z "$$CI" ] || command -v chromium >/dev/null || { echo "CI needs chromium on PATH." >&2; exit 1; }
	$(BIN)/pytest --numprocesses 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The README's pictures, taken from a fresh demo.
screenshots: install
	$(BIN)/python docs/screenshots.py

# Schemathesis has an environment of its own, since nothing else needs it.
fuzz: install
	$(PYTHON) -m venv .venv/fuzz
	.venv/fuzz/bin/pip install --quiet schemathesis
	$(BIN)/python benchmarks/fuzz_api.py .venv/fuzz/bin/schemathesis

# `make pins` follows pyproject.toml; `make pins UPGRADE=1` also takes the newest releases.
pins: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make pins" --output-file requirements.txt \
		$(if $(UPGRADE),--upgrade)
