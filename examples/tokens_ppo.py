"""A relational network on the bare cards, in one file, trained by stock MaskablePPO. Copy it to try a net of your own.

It reads `observation="tokens"`, so it uses no hand-made features, and the same code plays every game. It is a plainer
and slower form of `train.py --ppo.policy tokens`.

python examples/tokens_ppo.py [GAME] [STEPS] [VALIDATION DEALS]
"""

import sys
from types import SimpleNamespace

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from solitaire_agents import evaluate
from solitaire_env.sb3 import make_vec_env

KEY, PLACE, CARD, ACTION = 1, 2, 3, 4  # the types of row
HOME, KINDS = 4, 7  # of place
CARD_WIDTH, WIDTH = 32, 64


def embedding(rows, width):
    return nn.Embedding.from_pretrained(0.1 * torch.randn(rows, width), freeze=False)


class Network(nn.Module):
    """The cards that are seen and in play are the nodes of a graph. No embedding names a suit, so suits are alike."""

    def __init__(self, layout, actions):
        super().__init__()
        self.columns, self.latent_dim_pi, self.latent_dim_vf = list(layout.observation), actions, WIDTH
        self.state, self.action = embedding(2 * 20 * 16, CARD_WIDTH), embedding(7 * KINDS * KINDS, WIDTH)
        self.facts = nn.ModuleList(embedding(rows, CARD_WIDTH) for rows in (KINDS * 14, KINDS * 16, 1 + 25 * 3, 14))
        self.messages = nn.Linear(7 * CARD_WIDTH, CARD_WIDTH)
        self.summary = nn.Sequential(nn.Linear((KINDS + 1) * CARD_WIDTH, WIDTH), nn.ReLU())
        self.context, self.ends = nn.Linear(WIDTH, WIDTH), nn.Linear(3 * CARD_WIDTH, WIDTH)
        self.hidden, self.score = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()), nn.Linear(WIDTH, 1)
        self.critic = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU())

    def named(self, rows):
        return SimpleNamespace(**dict(zip(self.columns, rows.unbind(-1), strict=True)))

    def forward(self, flat):
        """Each action's logit, and the last layer of the critic."""
        tables = flat.long().reshape(len(flat), -1, len(self.columns))
        table, count = self.named(tables), len(tables)

        # The rules, and how full each place is.
        games, rows = torch.nonzero((table.type == KEY) | (table.type == PLACE), as_tuple=True)
        fixed = self.named(tables[games, rows])
        facts = self.state(((fixed.type - KEY) * 20 + fixed.kind) * 16 + fixed.value.clamp(max=15))
        state = 0.2 * sum_by(games, facts, count)
        built = torch.zeros(count, 5, dtype=torch.long).index_put((games, fixed.suit), fixed.value)  # by suit

        # A card starts from where it lies, how it differs from the card beneath, and how far it is from its foundation.
        games, rows = torch.nonzero((table.type == CARD) & (table.rank > 0) & (table.kind != HOME), as_tuple=True)
        card = self.named(tables[games, rows])
        lower = self.named(tables[games, card.on])
        suits = (card.suit != lower.suit).long() + (card.suit + lower.suit == 5)  # such a pair is of one colour
        join = torch.where(lower.rank > 0, 1 + (lower.rank - card.rank + 12) * 3 + suits, 0)
        gap = (card.rank - built[games, card.suit]).clamp(min=0)
        facts = (card.kind * 14 + card.rank, card.kind * 16 + card.depth.clamp(max=15), join, gap)
        cards = (sum(own(fact) for own, fact in zip(self.facts, facts, strict=True)) + state[games]).relu()

        # Rows point at rows, so each needs its node. Those that have none get an extra one, which is all zeros.
        node = torch.full(table.type.shape, len(cards)).index_put((games, rows), torch.arange(len(cards)))
        beneath = node[games, card.on]

        # Each card hears from those above and beneath it, and from the next ranks in its suit and in the other colour.
        spot = (games * 15 + card.rank) * 4 + card.suit - 1
        grid = sum_by(spot, cards, count * 15 * 4)
        heard = [cards, padded(cards).index_select(0, beneath), sum_by(beneath, cards, len(cards) + 1)[:-1]]
        for other in (spot - 4, spot + 4):
            heard += [grid.index_select(0, other), grid.index_select(0, other ^ 1) + grid.index_select(0, other ^ 2)]
        cards = cards + self.messages(torch.cat(heard, dim=1)).relu()
        pools = 0.2 * sum_by(games * KINDS + card.kind, cards, count * KINDS).reshape(count, -1)
        summary = self.summary(torch.cat([pools, state], dim=1))

        # An action is the card that it moves, the one beneath that, and the one that it lands on.
        games, legal = torch.nonzero(table.type[:, -self.latent_dim_pi :] == ACTION, as_tuple=True)
        action = self.named(tables[games, legal - self.latent_dim_pi])
        ends = node[games[:, None], torch.stack([action.source, table.on[games, action.source], action.target], dim=1)]
        sort = (action.kind * KINDS + table.kind[games, action.source]) * KINDS + table.kind[games, action.target]
        moved = self.ends(padded(cards).index_select(0, ends.flatten()).reshape(-1, 3 * CARD_WIDTH))
        hidden = self.hidden(moved + self.action(sort) + self.context(summary).index_select(0, games))
        logits = torch.full((count, self.latent_dim_pi), -1e8).index_put((games, legal), self.score(hidden)[:, 0])
        likely = hidden * logits.detach().softmax(dim=1)[games, legal, None]
        return logits, self.critic(torch.cat([summary, sum_by(games, likely, count)], dim=1))

    def forward_actor(self, flat):
        return self(flat)[0]

    def forward_critic(self, flat):
        return self(flat)[1]


def sum_by(groups, vectors, count):
    return vectors.new_zeros(count, vectors.shape[1]).index_add(0, groups, vectors)


def padded(vectors):
    return nn.functional.pad(vectors, (0, 0, 0, 1))


class TokensPolicy(MaskableActorCriticPolicy):
    def __init__(self, *args, layout, **kwargs):
        self.layout = layout
        super().__init__(*args, ortho_init=False, **kwargs)
        self.action_net = nn.Identity()  # the network gives the logits itself

    def _build_mlp_extractor(self):
        self.mlp_extractor = Network(self.layout, int(self.action_space.n))


def try_one_game(game="yukon", steps=300_000, deals=1000):
    torch.set_num_threads(1)
    envs = make_vec_env(game, 256, actions="progress", observation="tokens", illegal="raise")
    settings = {"n_steps": 16, "batch_size": 256, "n_epochs": 1, "gamma": 1, "gae_lambda": 0.9, "ent_coef": 0.02}
    model = MaskablePPO(
        TokensPolicy,
        VecNormalize(envs, norm_obs=False),  # a card is worth so little that the critic would barely learn
        learning_rate=lambda left: 0.004 * max(left, 0),
        policy_kwargs={"layout": envs.layout},
        device="cpu",
        seed=0,
        **settings,
    )
    model.learn(int(steps))
    print(f"Trained for {model.num_timesteps} steps.")
    agents = {"eager": "eager", "policy": model}
    for name, agent in evaluate(game, agents, int(deals), split="validation")["games"][game]["agents"].items():
        low, high = agent["interval"]
        print(f"{name} won {agent['won']} of {agent['played']} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    try_one_game(*sys.argv[1:])
