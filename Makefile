PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: install demo test lint cuda

install: .venv/installed

.venv/installed: setup.cfg
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install -e ".[dev]"
	touch $@

# It trains a rating over the English model. The two recordings are of a voice
# that training never hears.
demo: install
	cd recipes/Custom/scoring && "$(BIN)/python" adapt.py hparams/adapt.yaml
	@echo "Read correctly:"
	@$(call score,301.opus,he found five coins)
	@echo "Read as 'knee dog can swim':"
	@$(call score,307.opus,my dog can swim)

score = cd recipes/Custom/scoring && "$(BIN)/nocasa" score \
	sample/audio/$(1) "$(2)" --model results/adapted/1234/model

# The models are tiny, so processes use the cores better than threads do.
test: install
	OMP_NUM_THREADS=1 "$(BIN)/python" -m pytest -n 2 --dist loadfile

# It downloads nothing, so it takes the Python that you have activated.
cuda:
	HF_HUB_OFFLINE=1 $(PYTHON) -m pytest -m cuda
	PYTHONPATH="$(CURDIR)" $(PYTHON) benchmarks/gpu.py

# Recipes are checked one by one, since each has a module named train.
lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/yamllint" --strict .github hparams recipes/*/*/hparams
	"$(BIN)/codespell" *.md docs benchmarks hparams speechbrain_nocasa \
		recipes/*/*/*.* recipes/*/*/hparams
	"$(BIN)/mypy" speechbrain_nocasa benchmarks docs
	for recipe in recipes/*/*/; do "$(BIN)/mypy" $$recipe*.py || exit 1; done
