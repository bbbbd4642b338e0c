# docs/development.md describes each target. Each sets up what it needs, in .venv and build/.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp -type f)
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint bench test-oldest test-install test-clang sanitize sanitize-quick \
        sanitize-threads

demo: .venv/installed
	$(BIN)/zfree demo

test: .venv/dev
	$(BIN)/pytest -q $(TESTS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	find cpp -name '*.[ch]pp' | xargs $(BIN)/clang-format --dry-run --Werror

# make bench DATA=folder [SUITES="names"]. OpenBLAS is left to pick its own best kernels.
bench: .venv/dev
	$(BIN)/pip install --quiet fasttext onnxruntime 'tokenizers>=1' huggingface_hub # The peers.
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m bench $(DATA) $(SUITES)

test-install test-oldest: .venv/tools
	tools/$@ $(TESTS)

test-clang sanitize sanitize-threads: .venv/dev
	tools/test-build $@ $(TESTS)

sanitize-quick: .venv/dev
	tools/test-build sanitize -m kernel tests/text tests/embedding tests/score tests/graph

# The build's own requirements stay in .venv, so that only changed files are compiled again.
.venv/tools: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -c "import tomllib; \
	  print(*tomllib.load(open('pyproject.toml', 'rb'))['build-system']['requires'], sep='\n')" \
	  | xargs $(BIN)/pip install --quiet cmake ninja
	touch $@

.venv/dev: EXTRAS := [dev]
.venv/installed .venv/dev: .venv/tools $(SOURCES)
	$(BIN)/pip install --quiet --no-build-isolation --config-settings build-dir=build/release \
	  --editable '.$(EXTRAS)'
	touch $@
