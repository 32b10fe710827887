PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
QUICK ?= tests/ir tests/dataflow tests/stalls tests/reports $(wildcard tests/*/test_stories.py) tests/project/test_shape.py \
	tests/check/test_missing_waits.py tests/check/test_needless_waits.py tests/check/test_races.py \
	tests/hazards/test_each_rule.py tests/passes/test_agreement.py tests/syntax/test_aco.py tests/views/test_listing.py
BENCHMARKS ?= startup passes schedulers check stalls charts explorer comparing compiling scale disassembly
# The notebooks' kernel and the tests' subprocesses must come from the same environment.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: lab quick test notebooks benchmarks mutants clean

lab: $(VENV)/installed
	$(BIN)/acoviz lab $(ARGS)

# For use while editing: without browsers, compilers, notebooks and the slow tests of properties.
quick: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/pytest --quiet --exitfirst $(QUICK)

test: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
	$(BIN)/pytest --nbval --nbval-current-env notebooks

# Saves the notebooks executed again, after a change to what they show.
notebooks: $(VENV)/installed
	$(BIN)/python docs/save_notebooks.py notebooks/*.ipynb

benchmarks: $(VENV)/installed-for-tests
	set -e; for script in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$script; done

# Slow, and so not in CI. docs/testing.md says how to read it.
mutants: $(VENV)/installed-for-tests
	$(BIN)/python -m pip install --quiet --editable '.[mutants]'
	$(BIN)/python -m tests.mutation $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@ $(VENV)/installed

clean:
	rm -rf $(VENV) build dist .mypy_cache .pytest_cache .ruff_cache node_modules
