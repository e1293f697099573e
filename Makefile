PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-oldest lint bench docs

run: .venv/base ## The default study. Pass overrides as ARGS="method=mrmr dataset=wine".
	$(BIN)/fsbench run $(ARGS)

# Tests start hundreds of processes, which must not each compile the source.
test: .venv/test
	$(BIN)/python -m compileall -q core datasets harness methods
	$(BIN)/pytest --numprocesses logical --dist worksteal $(ARGS)

lint: .venv/test .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/typecheck

test-oldest: | $(BIN)/uv ## The tests at the lower bounds of the dependencies.
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct \
		--editable '.[cluster,postgres]'
	$(BIN)/uv pip install --quiet --python .venv/oldest --editable '.[test]'
	.venv/oldest/bin/pytest --numprocesses logical --dist worksteal $(ARGS)

docs: .venv/test ## Regenerate the reference pages in docs/.
	$(BIN)/python docs/generate.py

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# A file of this name marks an extra as installed.
.venv/base .venv/test .venv/lint .venv/bench: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--editable '.$(if $(filter base,$(@F)),,[$(@F)])'
	touch $@
