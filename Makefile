PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: smoke test lowest

smoke: .venv/installed
	"$(BIN)/mpirun" -n 2 python -m cgp_hpc smoke

test: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/pytest" -n 2 --dist worksteal

# `smoke`, and a user's table, on the oldest versions that setup.cfg allows.
lowest:
	$(PYTHON) -m venv --clear build/lowest
	sed -n 's/^ *\([a-zA-Z0-9-]*\)>=/\1==/p' setup.cfg >build/lowest/pins
	build/lowest/bin/pip install --quiet --no-compile --constraint build/lowest/pins '.[mpich]'
	cd build/lowest && bin/mpirun -n 2 bin/python -m cgp_hpc smoke
	cd build/lowest && bin/cgp-hpc ../../tests/released/format1/study.yaml --no-report

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable '.[mpich]'
	touch $@

.venv/installed-dev: .venv/installed
	"$(BIN)/python" -m pip install --quiet --editable '.[mpich,dev]'
	touch $@
