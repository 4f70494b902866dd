# Each target sets up the virtual environment that it needs, so Python and make are enough.
PYTHON ?= python3
# To save gigabytes on Linux without a GPU: make run TORCH_INDEX=https://download.pytorch.org/whl/cpu
TORCH_INDEX ?=

SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
LIBRARIES_BIN := .venv-libraries/$(SCRIPTS)
GAMES := $(basename $(notdir $(wildcard solitaire_env/games/*.toml)))
BASELINES := random random-progress eager greedy
# The games in which the hint also plays with a larger budget, and those budgets.
LARGER := double-rail:2000000 forty-thieves:2000000 golf:3000000 klondike:1000000 klondike-draw3:1000000 \
	spider:1000000 tripeaks:3000000 vegas:2000000

.PHONY: run test test-all docs benchmark results catalogue references weights winnable

run: .venv/trains
	$(BIN)/python train.py --config configs/quick.toml --out runs/quick --resume
	$(BIN)/python evaluate.py --game double-minerva --agents $(BASELINES) runs/quick ppo hint solver \
		--deals 100 --solver-positions 100000

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

# RLlib pins an older Gymnasium, so the examples get an environment of their own, and the env tests run there too.
test-all: test .venv-libraries/installed
	$(BIN)/pytest -n auto -m slow
	$(LIBRARIES_BIN)/pytest tests/libraries tests/envs
	TORCH_INDEX=$(TORCH_INDEX) $(BIN)/pytest tests/installs

docs: .venv/installed
	$(BIN)/mkdocs build

benchmark: .venv/installed
	$(BIN)/pip install -q -c constraints.txt open-spiel
	$(BIN)/python benchmarks/speed.py

# A report that is there already is checked and kept: delete a game's when its weights or the search change.
results: .venv/installed
	for game in $(GAMES); do \
		$(BIN)/python evaluate.py --game $$game --agents $(BASELINES) ppo hint solver --deals 1000 \
			--out reports/results/$$game || exit 1; \
	done
	for pair in $(LARGER); do \
		$(BIN)/python evaluate.py --game $${pair%:*} --agents hint --hint-positions $${pair#*:} --deals 4000 \
			--out reports/results/larger/$${pair%:*} || exit 1; \
	done
	$(BIN)/python tools/write_results.py reports/results

catalogue: .venv/installed
	$(BIN)/python evaluate.py --game catalogue --agents eager generalist hint solver --deals 50 \
		--hint-positions 2000 --solver-positions 100000 --out reports/catalogue
	$(BIN)/python tools/write_catalogue.py reports/catalogue

references: .venv/installed
	$(BIN)/python tools/make_references.py

# Choosers, rerankers and policies come after the value nets, since they learn from those.
weights: .venv/installed
	for config in configs/selfplay/*.toml configs/chooser/*.toml configs/reranker/*.toml configs/ppo/*.toml; do \
		run=runs/$$(basename $$(dirname $$config))/$$(basename $$config .toml); \
		$(BIN)/python train.py --config $$config --out $$run --resume && \
		$(BIN)/python tools/ship_weights.py $$run || exit 1; \
	done

# Only for a new game: a list that has shipped is part of its id. Each needs 1,000 deals, so raise DEALS if it is hard.
DEALS ?= 2000
winnable: .venv/installed
	for game in $(GAMES); do \
		list=solitaire_env/data/winnable/$$game.json; \
		[ -e $$list ] || $(BIN)/solitaire-solve --game $$game --split train --deals $(DEALS) --positions 20000 \
			--save-winnable $$list > /dev/null || exit 1; \
	done

# The pip that comes with a Python may be too old to read torch's index.
.venv/trains: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --upgrade pip
	$(BIN)/pip install -q -c constraints.txt $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch==2.13.0
	$(BIN)/pip install -q -c constraints.txt -e ".[train]"
	touch $@

.venv/installed: .venv/trains
	$(BIN)/pip install -q -c constraints.txt -e ".[train,render,ray,minari,chat,dev]"
	touch $@

.venv-libraries/installed: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv .venv-libraries
	$(LIBRARIES_BIN)/python -m pip install -q --upgrade pip
	$(LIBRARIES_BIN)/pip install -q $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch==2.13.0
	$(LIBRARIES_BIN)/pip install -q -r examples/requirements.txt -e ".[train,render,minari,dev]"
	touch $@
