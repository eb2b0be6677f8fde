PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/core-installed
	$(BIN)/bellgym train GridWorld-v0 --layout four-rooms --out runs/four-rooms

test: .venv/dev-installed
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/core-installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/core-installed
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
