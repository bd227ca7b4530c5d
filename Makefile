PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo install install-dev test lint shipped

demo: install
	$(BIN)/cottonscout demo

install: .venv/.installed
install-dev: .venv/.installed-dev

test: lint
	$(BIN)/pytest

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[explain]'
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[train,dev]'
	touch $@ .venv/.installed

# Rebuilds the shipped bundle. models/cottonscout_models/MODEL_CARD.md says what it needs.
DATA ?= ../shared/data
shipped: install-dev
	$(BIN)/cottonscout train $(DATA)/cotton --recipe field --out runs/cotton --test \
		--masks $(DATA)/masks --negatives $(DATA)/not-cotton \
		--classes models/recipe/classes.toml --settings models/recipe/settings.toml
	rm -rf models/cottonscout_models/cotton
	mkdir models/cottonscout_models/cotton
	cp runs/cotton/manifest.json runs/cotton/*.tflite runs/cotton/*.safetensors models/cottonscout_models/cotton
