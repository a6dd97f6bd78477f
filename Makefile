# Every target sets up what it needs, given Python 3.15 or newer, git and make.
PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(CURDIR)/.tools/node_modules/.bin:$(PATH)

# The agent CLIs that the tests drive against a scripted server.
AGENT_CLIS := @anthropic-ai/claude-code@2.1.361 @openai/codex@0.182.0 \
	opencode-ai@1.19.6 @mariozechner/pi-coding-agent@0.73.1

.PHONY: demo test lint bench agents

demo: $(VENV)/.installed
	$(VENV)/bin/hillclimb demo

# The tests start many engines. Where Python is told to keep no bytecode, each would compile the source again.
test: $(VENV)/.dev-installed
	$(VENV)/bin/python -m compileall -q hillclimb
	$(VENV)/bin/pytest --numprocesses auto --dist worksteal $(PYTEST_ARGS)

lint: $(VENV)/.dev-installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/.dev-installed
	$(VENV)/bin/python -m benchmarks.speed $(BENCH_ARGS)

agents:
	npm install --prefix .tools --no-audit --no-fund --save-exact $(AGENT_CLIS)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.dev-installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
