VERSION := $(shell cat .python-version)
BIN := .venv/bin
# Runs the interpreter instead of trusting its name: pyenv has shims that exist but do not run.
IS_RIGHT := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null

.PHONY: install venv demo test lint pins

install: .venv/installed

# A .venv that another Python made, or whose Python is gone, is made again.
ifneq ($(shell $(BIN)/python $(IS_RIGHT) && test -x $(BIN)/pip && echo usable),usable)
.PHONY: .venv/pyvenv.cfg
endif

venv: .venv/pyvenv.cfg

.venv/pyvenv.cfg:
	@IFS=:; for python in $${PYTHON:+"$$PYTHON"} \
		$$(for folder in $$PATH; do printf '%s:' "$$folder/python$(VERSION)" "$$folder/python3"; done) \
		"$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/$(VERSION)*/bin/python \
		"$$(uv python find --system $(VERSION) 2>/dev/null)"; \
	do \
		if "$$python" $(IS_RIGHT); then \
			echo "Making .venv with $$python"; exec "$$python" -m venv --clear .venv; \
		fi; \
	done; \
	echo "Parkstill needs Python $(VERSION): get it with 'uv python install $(VERSION)' (https://docs.astral.sh/uv/), then run make again." >&2; \
	exit 1

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[server,mqtt,mavlink,dev]'
	touch $@

# Read from the environment, where make puts them, so that any file name stays one word.
demo: install
	@$(BIN)/parkstill demo $${FRAMES:+--frames "$$FRAMES"} $${LAYOUT:+--layout "$$LAYOUT"}

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal --durations 15

# The only target that needs Node.js.
lint: install node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --engine-strict --no-audit --no-fund

# Pins what .venv holds. torch chooses its own GPU libraries, which differ between platforms.
pins:
	$(BIN)/pip list --format freeze --exclude parkstill --exclude pip --exclude setuptools \
		| grep -Ev '^(nvidia|cuda|triton)' > constraints.txt
