PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12

# The workers share the cores, so a thread that has no work must sleep, and not spin.
PARALLEL_PYTEST := OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# The tests start many Python processes, and each would compile everything that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-quick lint workflows

setup: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/worldstate demo

test: setup
	$(PARALLEL_PYTEST) --durations 15

test-quick: setup
	$(PARALLEL_PYTEST) -m "not slow"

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
