PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: setup demo test test-quick lint workflows

setup: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/worldstate demo

# The slow tests share models and servers that use every core, so only the quick ones run in parallel.
test: test-quick
	$(BIN)/pytest -m slow

test-quick: setup
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4

# The checkout is the package, whatever its folder is called, so mypy is shown it under its import name.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIOME) check --error-on-warnings
	links=$$(mktemp -d) && ln -s "$(CURDIR)" "$$links/worldstate" && cd "$$links" && \
		"$(CURDIR)/$(BIN)/mypy" --config-file worldstate/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" -p worldstate; \
		status=$$?; rm "$$links/worldstate"; rmdir "$$links"; exit $$status
	$(BIN)/lint-imports

workflows: setup
	$(BIN)/pytest tests/comfy/test_workflows.py --update-workflows -k source
