PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
JOBS ?= auto

.PHONY: run test test-agents lint snapshots clean

run: $(READY)
	$(BIN)/od-tui $(ARGS)

test: $(READY)
	$(BIN)/pytest -n $(JOBS) $(ARGS)

test-agents: $(READY)
	tests/real_agents/install.sh
	$(BIN)/pytest -m real_agents tests/real_agents $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

snapshots: $(READY)
	$(BIN)/pytest tests/snapshot --snapshot-update

clean:
	rm -rf $(VENV) .agent-programs .bench

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[all,dev]'
	touch $@
