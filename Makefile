# Every target sets up what it needs, as root or not.
PYTHON ?= python3
BIN := .venv/bin

WEB := services/dashboard/web
NPM := npm --prefix $(WEB) --silent

.PHONY: demo test chaos image bench lint web schemas servers pins

demo: .venv/.run
	$(BIN)/plyodds demo $(ARGS)

test: servers
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

chaos: servers
	$(BIN)/pytest -m chaos -q -s $(ARGS)

image: servers
	$(BIN)/pytest -m image -q $(ARGS)

bench: servers
	$(BIN)/python -m benchmarks.pipeline $(ARGS)

servers: .venv/.dev
	$(BIN)/python scripts/test_servers.py
	$(BIN)/python scripts/fetch_lc0.py
	$(BIN)/python -m compileall -q libs services/*/plyodds_* tools

lint: .venv/.dev $(WEB)/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run lint

web: schemas $(WEB)/node_modules
	$(NPM) run build

schemas: .venv/.dev
	$(BIN)/python -m scripts.schemas

$(WEB)/node_modules: $(WEB)/package-lock.json
	$(NPM) ci --ignore-scripts
	@touch $@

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
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@# Few tests use PyTorch, and compiling all of it would take minutes.
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt -e '.[lab,dev]'
	@touch $@ .venv/.run
