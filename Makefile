# `make demo` and `make test` need only Python 3.11 or newer. Each sets up .venv when it has to.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint lint-page

demo: $(VENV)/has-peakspread
	$(BIN)/peakspread demo

test: $(VENV)/has-extra-test
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4

# mypy reads the types of the optional packages that the tests install.
lint: $(VENV)/has-extra-test $(VENV)/has-extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The page's scripts and style sheets. This alone needs Node.js.
lint-page:
	npm ci --silent --ignore-scripts
	npx biome ci --error-on-warnings
	npx tsc --project jsconfig.json

# Each has-* file records a finished step, so an interrupted one runs again.
$(VENV)/has-pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("peakspread needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/has-peakspread: pyproject.toml | $(VENV)/has-pip
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-extra-%: pyproject.toml | $(VENV)/has-pip
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ $(VENV)/has-peakspread
