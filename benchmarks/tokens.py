"""What a language model must read: the longest prompt of any listed puzzle, and all the input of a win in Klondike.

It needs `pip install "tokenizers<1"`, and downloads two tokenizers from the Hugging Face Hub.
"""

import functools
import itertools
import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from tokenizers import Tokenizer

from solitaire_agents._policies.agent import Messages, recent_turns
from solitaire_env import SolitaireEnv, puzzles
from solitaire_env._core.deals import SPLITS
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES
from solitaire_env.wrappers import TextPlay
from timers import print_table

MODELS, DEALS, HISTORIES = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"), 200, (None, 4, 1)
REPLY = "Move: 1"


def won_conversations() -> list[Messages]:
    """The wins of a model that plays numbered choices, and replies with nothing but the first."""
    env, conversations = TextPlay(SolitaireEnv("klondike", actions="progress")), []
    for deal in SPLITS["validation"][:DEALS]:
        messages, over = [{"role": "user", "content": env.reset(options={"deal": deal})[0]}], False
        while not over:
            prompt, _, terminated, truncated, _ = env.step(REPLY)
            messages += [{"role": "assistant", "content": REPLY}, {"role": "user", "content": prompt}]
            over = terminated or truncated
        conversations += [messages[:-1]] if env.unwrapped.game.won else []
    return conversations


def row(model: str, prompts: list[str], conversations: list[Messages]) -> list[str]:
    tokenizer = Tokenizer.from_pretrained(model)
    count = functools.cache(lambda text: len(tokenizer.encode(text).ids))
    calls = [messages[:end] for messages in conversations for end in range(1, len(messages) + 1, 2)]
    totals = [sum(count(m["content"]) for call in calls for m in recent_turns(call, turns)) for turns in HISTORIES]
    per_win = (f"{total / len(conversations):,.0f} ({total / totals[0]:.1%})" for total in totals)
    return [model, str(max(map(count, prompts))), *per_win]


if __name__ == "__main__":
    groups = itertools.product(PUZZLE_GAMES, LEVELS, ("test", "validation"), KINDS)
    prompts = [each.prompt for game, level, split, kind in groups for each in puzzles(game, level, 100, split, kind)]
    conversations = won_conversations()
    print(f"{len(conversations)} wins, of {sum(map(len, conversations)) / len(conversations) / 2:.0f} turns each.\n")
    heading = ["Tokenizer", "Longest puzzle", *(f"A win with history={turns}" for turns in HISTORIES)]
    print_table(heading, [row(model, prompts, conversations) for model in MODELS])
