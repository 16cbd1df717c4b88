PYTHON ?= python3
BIN := .venv/bin

.PHONY: quickstart test lint install

quickstart: install
	$(BIN)/campaign run campaigns/quickstart

test: install
	$(BIN)/pytest -n 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# torch is held at the release that the tests run on.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check torch==2.13.0 -e '.[dask,test,lint]'
	touch $@
