PYTHON ?= python3
PYTHONS ?= python3.11 python3.13
HOST = 127.0.0.1
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test test-postgres lint faults fuzz pins screenshots samples installs audit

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
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# The tests that use the database, again, on a PostgreSQL that is started for them.
test-postgres: install
	$(BIN)/python -m tests.services $(BIN)/pytest --numprocesses 2 --dist worksteal -m database \
		--ignore tests/engine --ignore tests/browser

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The README's pictures, taken from a fresh demo.
screenshots: install
	$(BIN)/python docs/screenshots.py

# Needs SeaweedFS (`weed` on PATH or in $WEED) unless STORAGE=local, and for DATABASE=postgres, that.
faults: install
	$(BIN)/python -m tests.faults $(if $(DATABASE),--database $(DATABASE)) \
		$(if $(STORAGE),--storage $(STORAGE)) $(if $(RUNS),--runs $(RUNS)) $(if $(SEED),--seed $(SEED))

# Schemathesis has an environment of its own, since nothing else needs it.
fuzz: install
	$(PYTHON) -m venv .venv/fuzz
	.venv/fuzz/bin/pip install --quiet schemathesis
	$(BIN)/python -m benchmarks.fuzz_api .venv/fuzz/bin/schemathesis

# `make pins` follows pyproject.toml; `make pins UPGRADE=1` also takes the newest releases.
pins: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make pins" --output-file requirements.txt \
		$(if $(UPGRADE),--upgrade)

# What this release stores, for later ones to open. It never writes over a release's samples.
samples: install
	$(BIN)/python -m tests.stored.write

# Installs the last commit in fresh environments, and uses it outside the checkout.
installs: install
	PYTHONS="$(PYTHONS)" $(BIN)/pytest --verbose tests/installing.py

# Without --strict, a package that could not be looked up would pass for a safe one.
audit:
	$(PYTHON) -m venv .venv/audit
	.venv/audit/bin/pip install --quiet pip-audit
	.venv/audit/bin/pip-audit --strict --no-deps --disable-pip --requirement requirements.txt
