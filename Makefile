# Each target sets up the virtual environment that it needs, so Python and make are enough.
PYTHON ?= python3
# To save gigabytes on Linux without a GPU: make run TORCH_INDEX=https://download.pytorch.org/whl/cpu
TORCH_INDEX ?=

SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
LIBRARIES_BIN := .venv-libraries/$(SCRIPTS)
GAMES := $(basename $(notdir $(wildcard solitaire_env/games/*.toml)))

.PHONY: run test test-all benchmark results weights winnable

run: .venv/trains
	$(BIN)/python train.py --config configs/quick.toml --out runs/quick --resume
	$(BIN)/python evaluate.py --game double-minerva --agents random greedy runs/quick ppo hint solver \
		--deals 100 --solver-positions 100000

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto

# RLlib pins an older Gymnasium, so the examples get an environment of their own, and the env tests run there too.
test-all: test .venv-libraries/installed
	$(LIBRARIES_BIN)/pytest tests/libraries tests/envs
	TORCH_INDEX=$(TORCH_INDEX) $(BIN)/pytest tests/installs

benchmark: .venv/installed
	$(BIN)/pip install -q -c constraints.txt open-spiel
	$(BIN)/python benchmarks/speed.py

results: .venv/installed
	$(BIN)/python evaluate.py --game all --deals 1000 --out reports/results
	$(BIN)/python tools/write_results.py reports/results

# PPO comes second, since it may learn from the hint that the new nets guide.
weights: .venv/installed
	for agent in selfplay ppo; do for game in $(GAMES); do \
		$(BIN)/python train.py --config configs/$$agent/$$game.toml --out runs/$$agent/$$game --resume && \
		$(BIN)/python tools/ship_weights.py runs/$$agent/$$game || exit 1; \
	done; done

# Each list needs 1,000 deals, so the hardest games are given more to try.
winnable: .venv/installed
	for game in $(GAMES); do \
		case $$game in minerva|forty-thieves) deals=4000;; spider) deals=4600;; \
			spider-*|yukon|freecell|bakers-game) deals=1400;; *) deals=2000;; esac; \
		$(BIN)/solitaire-solve --game $$game --split train --deals $$deals --positions 20000 \
			--save-winnable solitaire_env/data/winnable/$$game.json > /dev/null || exit 1; \
	done

.venv/trains: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch==2.13.0
	$(BIN)/pip install -q -c constraints.txt -e ".[train]"
	touch $@

.venv/installed: .venv/trains
	$(BIN)/pip install -q -c constraints.txt -e ".[train,render,ray,dev]"
	touch $@

.venv-libraries/installed: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv .venv-libraries
	$(LIBRARIES_BIN)/pip install -q $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch==2.13.0
	$(LIBRARIES_BIN)/pip install -q -r examples/requirements.txt -e ".[train,render,dev]"
	touch $@
