"""sb3-contrib's MaskablePPO on the native vector environment, a rollout and an update at a time."""

import sys
import typing
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from solitaire_agents._generators import OwnGenerators, seed_generators
from solitaire_agents._policies.episodes import play_out
from solitaire_agents._policies.ppo_policy import POLICY_OBSERVATIONS, PpoPolicy
from solitaire_agents._runs.config import TrainConfig, training_games, validation_games
from solitaire_agents._training.imitation import Teacher
from solitaire_agents._training.learner import Round, shared_out
from solitaire_agents._training.networks import ActionScorer, Network, StockMlp
from solitaire_agents._training.rollouts import Collector
from solitaire_agents._training.team import Team
from solitaire_env import Rules, Simulator, SolitaireError, SolitaireVectorEnv, ValueNet
from solitaire_env._for_agents import Tensors, Weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env.sb3 import make_vec_env

_LOSSES = ("policy_gradient_loss", "entropy_loss", "value_loss")
_LOGGED = (*_LOSSES, "approx_kl", "clip_fraction", "explained_variance", "learning_rate")
_IMITATION_RATE = 0.006  # fitting bears far larger steps than PPO does
_VALIDATION_BATCH = 1000


class PpoLearner:
    """One worker's copy of the policy, with its share of the games."""

    def __init__(self, rules: Rules, config: TrainConfig, team: Team, teacher_net: ValueNet | None = None) -> None:
        self._rules, self._seed, self._deals = rules, config.seed, config.deals or "train"
        self._settings = settings = config.ppo
        self._team, self._teacher_net = team, teacher_net
        self._many = None if config.games is None else training_games(config)
        self._validation_games = validation_games(config) if self._many else (rules,)
        observation = POLICY_OBSERVATIONS[settings.policy]
        self._env_options: dict[str, Any] = {"actions": settings.actions, "observation": observation}
        self._teacher: Teacher | None = None
        self._rate = settings.learning_rate

        self._games: Collector | None = None
        self._generators = OwnGenerators(self._seed_for(-1))
        device = checked_device(config.device)
        with self._generators:
            self._model = self._new_model(device)
        self._model.set_logger(Logger(None, []))
        self._network = typing.cast(Network, self._model.policy)
        team.average_gradients(list(self._network.parameters()))

    def _new_model(self, device: torch.device) -> MaskablePPO:
        """Only its update is used, so its environment is never stepped, and `Rollout` replaces its buffer."""
        settings = self._settings
        spaces: Any = make_vec_env(self._many or self._rules, 1, **self._env_options)
        return MaskablePPO(
            StockMlp if settings.policy == "mlp" else ActionScorer,
            spaces,
            learning_rate=lambda _: self._rate,
            n_steps=2,
            n_epochs=settings.epochs,
            normalize_advantage=False,
            seed=None,  # it would seed the generators of every device, and those are the caller's
            policy_kwargs={"action_rows": spaces.layout.observation.get("actions"), "settings": settings},
            device=device,
        )

    def _seed_for(self, round_number: int) -> int:
        return int(np.random.SeedSequence([self._seed, round_number + 1, self._team.rank]).generate_state(1)[0])

    def _new_games(self, round_number: int) -> Collector:
        """Seeded by the round, so that a resumed run doesn't meet its first deals again."""
        options = {"autoreset_mode": "SameStep", "reward": self._settings.reward, **self._env_options}
        options["deals"], count = self._deals, self._team.share_of(self._settings.games)
        seed_generators(self._seed_for(round_number))
        if self._many:
            envs: Any = gymnasium.make_vec("Solitaire/Any-v0", count, games=self._many, **options)
        else:
            envs = SolitaireVectorEnv(self._rules, count, **options)
        return Collector(envs, self._seed_for(round_number), self._settings)

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings, homes = self._settings, list[float]()
        steps = min(settings.rollout_steps, -(-steps_left // settings.games))
        with self._generators:
            if done < settings.imitation:
                figures = self._imitate(round_number, done / settings.imitation, steps, homes)
            else:
                figures = self._reinforce(round_number, done, steps, homes)
        return Round(steps * self._team.share_of(settings.games), homes, figures)

    def _reinforce(self, round_number: int, done: float, steps: int, homes: list[float]) -> dict[str, float]:
        settings, model = self._settings, self._model
        self._rate = settings.learning_rate * (1 - done)
        model.ent_coef = settings.entropy * (1 - settings.entropy_decay * done)
        self._games = self._games or self._new_games(round_number)
        model.rollout_buffer = self._games.collect(self._network, steps, homes)  # type: ignore[assignment]
        model.train()
        del model.rollout_buffer  # or two would be in memory at once
        return {name: float(model.logger.name_to_value[f"train/{name}"]) for name in _LOGGED}

    def _imitate(self, round_number: int, done: float, steps: int, homes: list[float]) -> dict[str, float]:
        self._teacher = self._teacher or Teacher(self._new_games(round_number), self._teacher_net, self._settings)
        for group in self._network.optimizer.param_groups:
            group["lr"] = _IMITATION_RATE * (1 - 0.95 * done)
        return {"imitation_loss": self._teacher.teach(self._network, steps, homes)}

    def validate(self, deals: range) -> Sequence[float]:
        policy = PpoPolicy(self.weights(), any_game=self._many is not None)
        share = slice(self._team.rank, None, self._team.size)
        by_game = shared_out(deals, self._validation_games)
        each = ((rules, self._play(policy, rules, own[share])) for rules, own in by_game)
        return [home / rules.goal if self._many else home for rules, homes in each for home in homes]

    def _play(self, policy: PpoPolicy, rules: Rules, deals: range) -> list[int]:
        simulator = Simulator(rules, **policy.env_options)

        def choose(games: Array, states: Array, masks: Array, step: int) -> Array:
            return policy(simulator.observe(states), masks)

        parts = (deals[start : start + _VALIDATION_BATCH] for start in range(0, len(deals), _VALIDATION_BATCH))
        ends = (play_out(simulator, simulator.start(part), choose, validating=True).last_states for part in parts)
        with meter.uncounted():
            return [home for states in ends for home in simulator.home(states).tolist()]

    def weights(self) -> Weights:
        tensors = {name: tensor.cpu().numpy() for name, tensor in self._network.state_dict().items()}
        details = {"policy": self._settings.policy, "env_options": self._env_options}
        method = {"imitation": self._settings.imitation, "reinforced": self._games is not None}
        method |= {"pretrained": True} if self._settings.start_from else {}
        return Weights("ppo", self._rules, tensors, {**details, **method})

    def optimiser_state(self) -> Tensors:
        state = self._network.optimizer.state_dict()["state"]
        return {f"{index}/{name}": value.cpu().numpy() for index in state for name, value in state[index].items()}

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        policy = self._network
        try:
            policy.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        except RuntimeError:
            raise SolitaireError("the checkpoint's weights do not fit this run's policy") from None
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, values in optimiser_state.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = torch.tensor(values)
        policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": state})


def checked_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError, NotImplementedError) as error:
        raise SolitaireError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from None
