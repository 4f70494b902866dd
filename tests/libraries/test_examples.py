"""Each example against the real library. None may take an illegal action, but a language model may misspeak."""

import re

import pytest

from support.helpers import ROOT, output_of, start_python

EXPECTED = {
    "plain_gymnasium": r"sent \d+\.\d cards home",
    "maskable_ppo": r"mine won \d+ of 100, with 0 illegal actions\nTrained for 20480 steps",
    "rllib_ppo": r"Trained for 6000 steps",
    "torchrl_ppo": r"Trained for 25600 steps",
    "tianshou_dqn": r"Trained for 4000 steps",
    "behaviour_cloning": r"won [1-9]\d* of 200, with 0 illegal actions",
    "chat_model": r"made [1-9]\d* replies, \d+ of them bad",
    "tree_search": r"RollOuts: \d+\.\d cards home, 0 illegal, [1-9][\d,]+ simulator steps",
    "masked_ppo": r"Trained for 98304 steps.\ngreedy won .*\npolicy won [1-9]\d+ of 100",
    "tokens_ppo": r"Trained for 32768 steps.\neager won .*\npolicy won [1-9]\d+ of 100",
    "q_learning": r"Trained for 98304 steps.\neager won .*\npolicy won [1-9]\d+ of 100",
    "value_learning": r"lookahead won \d+ of 50 .*\n(.*\n)+one step less lookahead",
}
SHORTER = {"masked_ppo": ["double-minerva", 100_000, 100], "value_learning": ["single-rail", 0.3, 50]}
SHORTER |= {"tokens_ppo": ["yukon", 30_000, 100], "q_learning": ["klondike", 100_000, 100]}
SHORTER["chat_model"] = ["HuggingFaceTB/SmolLM2-135M-Instruct", 2, 3]


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_the_example_runs(path, tmp_path):
    is_strict = re.search(r'illegal(=|": )"raise"[,})]', path.read_text()) or "0 illegal" in EXPECTED[path.stem]
    assert is_strict or path.stem == "chat_model"
    output = output_of(
        start_python(path, *SHORTER.get(path.stem, []), cwd=tmp_path, HOME=str(tmp_path), RAY_ADDRESS="local")
    )
    assert re.search(EXPECTED[path.stem], output), output
