PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint pins

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[server,mqtt,mavlink,dev]'
	touch $@

# Read from the environment, where make puts them, so that any file name stays one word.
demo: install
	@$(BIN)/parkstill demo $${FRAMES:+--frames "$$FRAMES"} $${LAYOUT:+--layout "$$LAYOUT"}

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what .venv holds. torch chooses its own GPU libraries, which differ between platforms.
pins:
	$(BIN)/pip list --format freeze --exclude parkstill --exclude pip --exclude setuptools \
		| grep -Ev '^(nvidia|cuda|triton)' > constraints.txt
