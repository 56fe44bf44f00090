# Each target sets up its own virtual environment. Only Python 3.11 or later is needed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

PORT ?= 8000

.PHONY: demo test lint site serve player lint-site

demo: $(VENV)/.installed
	mkdir -p out
	$(BIN)/chalkgrad walk two-two-one < /dev/null
	$(BIN)/chalkgrad draw two-two-one -o out/two-two-one.svg
	$(BIN)/chalkgrad draw two-two-one -o out/two-two-one.html
	$(BIN)/chalkgrad solve demos/exercise.txt
	$(BIN)/chalkgrad solve demos/exercise.txt -o out/solution.html
	$(BIN)/chalkgrad solve demos/exercise.txt -o out/solution.tex
	$(BIN)/chalkgrad solve demos/exercise.txt -o out/slides.tex --slides
	$(BIN)/chalkgrad draw demos/exercise.txt -o out/solution-player.html

# Many tests start a Python of their own, which is quicker if it finds the bytecode.
test: $(VENV)/.installed-test
	$(BIN)/python -m compileall -q engine nn viz chalkgrad
	$(BIN)/python -m pytest -n auto --dist worksteal $(TESTS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site also needs Node 20.19 or later.
site: $(VENV)/.installed web/node_modules/.installed
	cd web && npm run --silent build
	$(BIN)/python web/pack.py out/site $(CHAPTERS)

serve: site
	$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory out/site

# The offline player is built into the package, so that installing it needs no Node.
player: web/node_modules/.installed
	cd web && npm run --silent player

lint-site: web/node_modules/.installed
	cd web && npm run --silent lint

web/node_modules/.installed: web/package-lock.json
	cd web && npm ci --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[test]"
	touch $@ $(VENV)/.installed
