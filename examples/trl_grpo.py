"""A few steps of TRL's GRPO on training puzzles. It shows the wiring: real learning needs a larger model and a GPU.

python examples/trl_grpo.py [MODEL] [STEPS] [KIND]
"""

import os
import sys

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # TRL reports each run to the Hub unless this is set before it loads

import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from solitaire_env import Puzzle, puzzles

MODEL, STEPS, KIND = [*sys.argv[1:], *["HuggingFaceTB/SmolLM2-135M-Instruct", 4, "line"][len(sys.argv) - 1 :]]
# A model this small never gets to an answer by itself, so its reply is begun for it. Leave a larger one to think.
OPENING = "Answer:"

tokenizer = AutoTokenizer.from_pretrained(MODEL)


def row_of(puzzle):
    chat = [{"role": "user", "content": puzzle.prompt}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    if tokenizer("").input_ids[:1] == [tokenizer.bos_token_id]:  # TRL then adds this token, as for Llama
        prompt = prompt.removeprefix(tokenizer.bos_token)
    return puzzle.to_dict() | {"prompt": prompt + OPENING}


def puzzle_score(completions, **columns):
    """TRL passes each column of the dataset as a list, with a value for each completion."""
    keys = ("format", "game", "kind", "level", "position", "solution", "winning_moves")
    rows = ({key: columns[key][index] for key in keys} for index in range(len(completions)))
    return [Puzzle.from_dict(row).score(OPENING + reply) for row, reply in zip(rows, completions, strict=True)]


rows = [row_of(puzzle) for game in ("freecell", "golf") for puzzle in puzzles(game, level=1, count=50, kind=KIND)]
config = GRPOConfig(
    output_dir="runs/grpo",
    max_steps=int(STEPS),
    num_generations=4,
    per_device_train_batch_size=4,
    max_completion_length=16,  # a whole line of level 1 takes about 80 tokens
    learning_rate=1e-5,
    logging_steps=1,
    save_strategy="no",
    report_to="none",
    bf16=False,
    use_cpu=not torch.cuda.is_available(),
)
trainer = GRPOTrainer(model=MODEL, reward_funcs=puzzle_score, args=config, train_dataset=Dataset.from_list(rows))
trainer.train()
rewards = [round(entry["reward"], 3) for entry in trainer.state.log_history if "reward" in entry]
print(f"Trained for {trainer.state.global_step} steps, with mean rewards of {rewards}.")
