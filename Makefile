PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test check test-tf25 generate

demo: .venv/installed
	$(BIN)/specc train specs/penguins.yaml

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# TensorFlow 2.5 is the last release with model_from_yaml. It needs Python 3.8 on x86-64.
PYTHON38 ?= python3.8
test-tf25: .venv/installed-dev .venv-tf25/installed
	SPECC_TF25_PYTHON=$(CURDIR)/.venv-tf25/bin/python $(BIN)/pytest tests/tf25

generate: .venv/installed-dev
	$(BIN)/python -m tools.generate

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev,onnx,sweep]'
	touch $@ .venv/installed

.venv-tf25/installed:
	$(PYTHON38) -m venv .venv-tf25
	.venv-tf25/bin/pip install --quiet 'tensorflow-cpu==2.5.0' 'protobuf<3.21' pyyaml
	touch $@
