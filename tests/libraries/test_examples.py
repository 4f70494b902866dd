"""Each example against the real library. They all have their environments raise on an illegal action."""

import re

import pytest

from support.playing import ROOT, output_of, start_python

EXPECTED = {
    "plain_gymnasium": r"sent \d+\.\d cards home",
    "maskable_ppo": r"mine won \d+ of 100, with 0 illegal actions\nTrained for 20480 steps",
    "rllib_ppo": r"Trained for 6000 steps",
    "torchrl_ppo": r"Trained for 25600 steps",
    "tianshou_dqn": r"Trained for 4000 steps",
    "behaviour_cloning": r"won [1-9]\d* of 200, with 0 illegal actions",
    "tree_search": r"(Deal \d+: \d+ cards home\n){3}",
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_the_example_runs(path, tmp_path):
    assert re.search(r'illegal(=|": )"raise"[,})]', path.read_text())
    output = output_of(start_python(path, cwd=tmp_path, HOME=str(tmp_path), RAY_ADDRESS="local"))
    assert re.search(EXPECTED[path.stem], output), output
