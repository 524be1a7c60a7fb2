PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: smoke test

smoke: .venv/installed
	"$(BIN)/mpirun" -n 2 python -m cgp_hpc smoke

test: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/pytest" -n 2

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable '.[mpich]'
	touch $@

.venv/installed-dev: .venv/installed
	"$(BIN)/python" -m pip install --quiet --editable '.[mpich,dev]'
	touch $@
