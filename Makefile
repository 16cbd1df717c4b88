BIN := .venv/bin
RELEASE := $(shell cat .python-version)
NO_PYTHON = Install Python $(RELEASE) with its venv module, or name one with PYTHON=: none is on the PATH, and uv could not fetch one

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

install:
	@scripts/install "$(or $(shell PYTHON="$(PYTHON)" scripts/find-python),$(error $(NO_PYTHON)))"
