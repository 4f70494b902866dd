"""What each shipped chooser gains over its value net, on the same validation deals, without look-ahead."""

import numpy as np

from solitaire_env import GAMES, VALIDATION_DEALS, ValueNet
from solitaire_env._plumbing.intervals import paired_counts, paired_interval
from timers import print_table

DEALS = VALIDATION_DEALS[:10_000]


def wins_of(net: ValueNet) -> np.ndarray:
    homes = [net.play(DEALS[first : first + 50]).homes for first in range(0, len(DEALS), 50)]
    return np.concatenate(homes) == net.rules.goal


def row(both: ValueNet, alone: ValueNet) -> list[str]:
    before, after = wins_of(alone), wins_of(both)
    low, high = paired_interval(*paired_counts(after, before))
    gain = f"{after.mean() - before.mean():+.1%} ({low:+.1%} to {high:+.1%})"
    return [both.rules.title, f"{before.sum():,}", f"{after.sum():,}", gain]


if __name__ == "__main__":
    rows = []
    for net in map(ValueNet.shipped, GAMES):
        layers = {name: layer for name, layer in net.layers.items() if not name.startswith("chooser.")}
        rows += [row(net, ValueNet(net.rules, layers))] if len(layers) < len(net.layers) else []
    print_table(["Game", "Value net", "With its chooser", "Gain (95% interval)"], rows)
