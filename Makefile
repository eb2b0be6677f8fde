PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -n auto --dist loadfile

# A little of each layer, chosen to take about a minute even when nothing is compiled yet.
QUICK := import_circles kernels gridworld map_forms map_files urdf evaluate model_forms solvers \
	shaping control_by_hand prediction_updates study_folders plots

# Between them, these use every dependency and all that we take from numba's internals.
LOWEST := kernels numba_versions packaging console cli robot_planner solvers urdf map_forms plots \
	arm_pictures sb3 standard_vectors stored_agents study_folders study_clusters results tuning \
	vision_features lab_notebook lab_server notebooks

.PHONY: run lab test quick test-lowest lint docs

run: .venv/core-installed
	$(BIN)/bellgym train GridWorld-v0 --layout four-rooms --out runs/four-rooms

lab: .venv/lab-installed
	$(BIN)/bellgym lab

test: .venv/dev-installed
	$(BIN)/$(PYTEST)

quick: .venv/dev-installed
	$(BIN)/$(PYTEST) $(QUICK:%=tests/test_%.py)

# The oldest versions have wheels only for the oldest Python, and they call what their own newer
# dependencies have since deprecated.
test-lowest: .venv-lowest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/cache .venv-lowest/bin/$(PYTEST) \
		-W ignore::DeprecationWarning $(LOWEST:%=tests/test_%.py)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs-installed
	$(BIN)/python docs/site/build.py

.venv/core-installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/core-installed
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv/docs-installed .venv/lab-installed: .venv/%-installed: .venv/core-installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python .ci/floors.py > $(@D)/floors.txt
	$(@D)/bin/pip install --quiet torch==2.13.0
	$(@D)/bin/pip install --quiet --requirement $(@D)/floors.txt --editable ".[dev]"
	touch $@
