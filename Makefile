# Every target sets up what it needs, as root or not.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pins

demo: .venv/.run
	$(BIN)/plyodds demo $(ARGS)

test: .venv/.dev
	$(BIN)/python scripts/test_servers.py
	$(BIN)/python scripts/fetch_lc0.py
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "plyodds needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) scripts/install_uv.py .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[lab,dev]'
	@touch $@ .venv/.run
