PYTHON ?= python3
BIN := .venv/bin
COMMAND := .venv/command-installed
TOOLS := .venv/tools-installed
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable
RUNTIME_PYTHON = $(shell $(BIN)/funicular install)/bin/python

.PHONY: install run loop chaos bench test test-unit test-runtime test-adapters lint

install: $(TOOLS)
	$(BIN)/funicular install

# A .venv on an older Python is replaced.
$(COMMAND): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Funicular needs Python 3.15 or later: make PYTHON=...")'
	$(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || $(PYTHON) -m venv --clear .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(INSTALL) .
	touch $@

$(TOOLS): $(COMMAND)
	$(INSTALL) '.[dev]'
	touch $@

# ROWS is cumulative over all runs, so a second run needs a larger one. ARGS takes any other flags.
ROWS ?= 200
run: $(COMMAND)
	$(BIN)/funicular run --rows $(ROWS) $(ARGS)

loop: install
	$(BIN)/python benchmarks/learning_loop.py $(ARGS)

chaos: $(TOOLS)
	$(BIN)/python benchmarks/chaos.py $(ARGS)

BENCHMARKS ?= samples steering utilisation client_cpu generation throughput scaling startup prefixes commands pass_rates
bench: install
	for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python benchmarks/$$name.py || exit; done

# Files run in name order, so the slow tests/e2e start first and the two processes finish together.
test: test-runtime
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# No broker, model or browser.
test-unit: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 --dist loadfile tests/unit $(ARGS)

# These tests import torch, so pytest itself runs on the model runtime.
test-runtime: install
	$(BIN)/uv run --quiet --no-project --python $(RUNTIME_PYTHON) --with pytest \
		python -P infra/runtime/launcher.py pytest tests/model_runtime

# verl and verifiers each get an environment with their latest release, on the newest Python that they support.
# verl 0.10 imports three packages that it does not require, and verifiers 0.5 cannot import renderers 0.5.
ADAPTER_TEST := $(BIN)/uv run --quiet --no-project --isolated --upgrade --reinstall-package funicular-client \
	--with ./client --with pytest
test-adapters: $(COMMAND)
	$(ADAPTER_TEST) --python 3.12 --with verl,cachetools,fastapi,uvicorn python -P -m pytest tests/adapters/test_verl.py
	$(ADAPTER_TEST) --python 3.14 --with 'verifiers,renderers<0.5' python -P -m pytest tests/adapters/test_verifiers.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/pyright --project pyright-runtime.json --pythonpath $(RUNTIME_PYTHON)
