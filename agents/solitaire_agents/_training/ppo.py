"""sb3-contrib's MaskablePPO on the native vector environment, a rollout and an update at a time."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents._policies.episodes import play_out
from solitaire_agents._policies.ppo_policy import POLICY_OBSERVATIONS, PpoPolicy
from solitaire_agents._runs.config import TrainConfig
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.learner import Round
from solitaire_env import Rules, Simulator, SolitaireError, SolitaireVectorEnv, ValueNet
from solitaire_env._core.weights import Tensors, Weights
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.extras import needs_extra

with needs_extra("train"):
    import torch
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.logger import Logger

    from solitaire_agents._generators import OwnGenerators
    from solitaire_agents._training.imitation import Teacher
    from solitaire_agents._training.networks import ScorerPolicy
    from solitaire_env.sb3 import make_vec_env

_LOSSES = ("policy_gradient_loss", "entropy_loss", "value_loss")
_LOGGED = (*_LOSSES, "approx_kl", "clip_fraction", "explained_variance", "learning_rate")
_IMITATION_RATE = 0.006  # fitting bears far larger steps than PPO does
_VALIDATION_BATCH = 1000


@contextlib.contextmanager
def open_ppo_learner(rules: Rules, config: TrainConfig) -> Iterator["PpoLearner"]:
    """A learner, with torch's global settings changed only while it is in use."""
    distribution = torch.distributions.Distribution
    threads, validating = torch.get_num_threads(), distribution._validate_args
    torch.set_num_threads(config.ppo.threads)
    distribution.set_default_validate_args(False)  # checking every batch's probabilities is slow
    try:
        yield PpoLearner(rules, config)
    finally:
        torch.set_num_threads(threads)
        distribution.set_default_validate_args(validating)


class PpoLearner:
    def __init__(self, rules: Rules, config: TrainConfig) -> None:
        self._rules, self._seed = rules, config.seed
        self._settings = settings = config.ppo
        observation = POLICY_OBSERVATIONS[settings.policy]
        self._env_options: dict[str, Any] = {"actions": settings.actions, "observation": observation}
        self._teacher_net = _load_teacher(settings.teacher, rules)
        self._teacher: Teacher | None = None
        self._playing = False
        self._rate = settings.learning_rate

        venv: Any = make_vec_env(rules, settings.games, reward=settings.reward, **self._env_options)
        if settings.policy == "scorer":
            policy_kwargs = {"rows": venv.layout.observation["actions"], "width": settings.width}
        else:
            policy_kwargs = {"net_arch": [settings.width] * 2}
        self._generators = OwnGenerators(self._seed_for(-1))
        device = _checked_device(config.device)
        with self._generators:
            self._model = self._new_model(venv, policy_kwargs, device)
        self._model.set_logger(Logger(None, []))

    def _new_model(self, venv: Any, policy_kwargs: dict[str, Any], device: torch.device) -> MaskablePPO:
        settings = self._settings
        return MaskablePPO(
            ScorerPolicy if settings.policy == "scorer" else "MlpPolicy",
            venv,
            learning_rate=lambda _: self._rate,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy,
            policy_kwargs=policy_kwargs,
            seed=self._seed_for(-1),
            rollout_buffer_class=_Rollout,
            device=device,
        )

    def _seed_for(self, round_number: int) -> int:
        return int(np.random.SeedSequence([self._seed, round_number + 1]).generate_state(1)[0])

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings = self._settings
        rollout_steps = min(settings.rollout_steps, -(-steps_left // settings.games))
        with self._generators:
            if done < settings.imitation:
                return self._imitate(round_number, done / settings.imitation, rollout_steps)
            return self._reinforce(round_number, done, rollout_steps)

    def _reinforce(self, round_number: int, done: float, rollout_steps: int) -> Round:
        settings, model = self._settings, self._model
        self._rate = settings.learning_rate * (1 - done)
        if not self._playing:  # seeded by the round, so that a resumed run doesn't meet its first deals again
            model.set_random_seed(self._seed_for(round_number))
            self._playing = True
        steps = settings.games * rollout_steps
        model.n_steps = model.rollout_buffer.buffer_size = rollout_steps
        model.normalize_advantage = steps > 1
        endings = _Endings()
        model.learn(steps, endings, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = model.logger.name_to_value
        figures = {name: float(logged[f"train/{name}"]) for name in _LOGGED}
        return Round(steps, endings.homes, {name: value for name, value in figures.items() if np.isfinite(value)})

    def _imitate(self, round_number: int, done: float, rollout_steps: int) -> Round:
        settings = self._settings
        if self._teacher is None:
            options = {"autoreset_mode": "SameStep", "reward": settings.reward, **self._env_options}
            envs = SolitaireVectorEnv(self._rules, settings.games, **options)
            self._teacher = Teacher(envs, self._teacher_net, self._seed_for(round_number))
        for group in self._model.policy.optimizer.param_groups:
            group["lr"] = _IMITATION_RATE * (1 - 0.95 * done)
        return self._teacher.teach(self._model, settings, rollout_steps)

    def validate(self, deals: range) -> Sequence[int]:
        policy = PpoPolicy(self.weights())
        simulator = Simulator(self._rules, **policy.env_options)

        def choose(games: Array, states: Array, masks: Array, step: int) -> Array:
            return policy(simulator.observe(states), masks)

        parts = (deals[start : start + _VALIDATION_BATCH] for start in range(0, len(deals), _VALIDATION_BATCH))
        ends = (play_out(simulator, simulator.start(part), choose).last_states for part in parts)
        return [home for states in ends for home in simulator.home(states).tolist()]

    def weights(self) -> Weights:
        tensors = {name: tensor.cpu().numpy() for name, tensor in self._model.policy.state_dict().items()}
        details = {"policy": self._settings.policy, "env_options": self._env_options}
        method = {"imitation": self._settings.imitation, "reinforced": self._playing}
        return Weights("ppo", self._rules, tensors, {**details, **method})

    def optimiser_state(self) -> Tensors:
        state = self._model.policy.optimizer.state_dict()["state"]
        return {f"{index}/{name}": value.cpu().numpy() for index in state for name, value in state[index].items()}

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        policy = self._model.policy
        try:
            policy.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        except RuntimeError:
            raise SolitaireError("the checkpoint's weights do not fit this run's policy") from None
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, values in optimiser_state.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = torch.tensor(values)
        policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": state})


class _Rollout(MaskableRolloutBuffer):
    def get(self, batch_size: int | None = None) -> Any:
        """Leaves out a last minibatch of one step, whose advantage has no spread to be normalised by."""
        batches = super().get(batch_size)
        yield next(batches)
        yield from (batch for batch in batches if len(batch.actions) > 1)


class _Endings(BaseCallback):
    """Notes the cards home in each game that ends."""

    def __init__(self) -> None:
        super().__init__()
        self.homes: list[int] = []

    def _on_step(self) -> bool:
        self.homes += [self.locals["infos"][index]["home"] for index in np.flatnonzero(self.locals["dones"])]
        return True


def _load_teacher(folder: str | None, rules: Rules) -> ValueNet | None:
    if folder is None:
        return None
    weights = RunFolder(folder).playing_weights()
    if weights.agent != "selfplay" or weights.rules != rules:
        raise SolitaireError(f"the teacher must be a self-play run on {rules.name}, and {folder} is not")
    return ValueNet(rules, weights.tensors)


def _checked_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError, NotImplementedError) as error:
        raise SolitaireError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from None
