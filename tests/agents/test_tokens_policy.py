"""The tokens network's graph is sound in every game, and its shortcuts change no result."""

import numpy as np
import pytest
import torch

from solitaire_agents._policies.packed_rows import Packed
from solitaire_agents._tokens import graph
from solitaire_agents._training.networks import TokensEncoder, _SumOfBags
from solitaire_env import GAMES, Simulator
from support.helpers import random_actions
from support.positions import general_rules, piles_rules, random_rules, slots_rules, starts


def mid_game(rules, steps=20, **options):
    simulator, rng = Simulator(rules, observation="tokens", **options), np.random.default_rng(0)
    states = simulator.start(starts(simulator.rules, 0))
    for _ in range(steps):
        states, _ = simulator.step(states, random_actions(simulator.masks(states), rng))
    return simulator.observe(states), simulator.masks(states)


def test_every_bag_holds_rows_that_exist():
    games = [*GAMES, *map(random_rules, range(20)), *piles_rules(12), *slots_rules(12), *general_rules(16)]
    for index, rules in enumerate(games):
        seen = Packed.of(*mid_game(rules, peek=index % 3 == 0, actions=("moves", "progress")[index % 2]), None)
        built = seen.inputs
        nodes = len(built.states.members)
        rows = (graph.CARD_FACTS, len(seen.counts), nodes, graph.STATE_FACTS, nodes, graph.ACTION_FACTS, nodes)
        for bags, count in zip(built, rows, strict=True):
            assert ((bags.members >= 0) & (bags.members < count)).all()
        assert len(built.links.ends) - 1 == nodes * graph.LINKS and len(built.pools.members) == nodes


def test_joined_graphs_are_the_graph_of_all_their_games():
    tables, masks = mid_game("double-rail")
    games = np.arange(len(masks))
    joined = graph.Graph.joined([graph.graph_of(tables, masks, part) for part in np.array_split(games, 3)])
    for ours, whole in zip(joined, graph.graph_of(tables, masks, games), strict=True):
        assert all(np.array_equal(*pair) and pair[0].dtype == pair[1].dtype for pair in zip(ours, whole, strict=True))


@pytest.mark.parametrize("width", [3, 32, 96])
def test_a_sum_of_bags_and_its_gradient_are_torchs_own(width):
    bags = Packed.of(*mid_game("double-rail"), None).inputs.card_facts
    table = torch.randn(graph.CARD_FACTS, width, generator=torch.Generator().manual_seed(0), requires_grad=True)
    members, ends = torch.from_numpy(bags.members), torch.from_numpy(bags.ends)
    theirs = torch.nn.functional.embedding_bag(members, table, ends, mode="sum", include_last_offset=True)
    gradients = [torch.autograd.grad(sums.sin().sum(), table)[0] for sums in (_SumOfBags.apply(table, bags), theirs)]
    assert torch.allclose(_SumOfBags.apply(table, bags), theirs, atol=1e-4)
    assert gradients[0].any() and torch.allclose(*gradients, atol=1e-3)


@torch.no_grad()
def test_the_network_treats_the_suits_alike():
    encoder, (tables, masks) = TokensEncoder(16), mid_game("klondike", actions="progress")
    for weights in encoder.parameters():
        weights.normal_(0, 0.1, generator=torch.Generator().manual_seed(0))
    suit, swapped = list(Simulator("klondike", observation="tokens").layout.observation).index("suit"), tables.copy()
    swapped[..., suit] = np.array([0, 2, 1, 4, 3])[swapped[..., suit]]
    both = [Packed.of(each, masks, None) for each in (tables, swapped)]
    for ours, theirs in zip(*(encoder(seen, torch.from_numpy(seen.owners())) for seen in both), strict=True):
        assert ours.std() > 0 and torch.allclose(ours, theirs, atol=1e-5)
