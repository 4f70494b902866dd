"""An OpenEnv server for whole games. It listens only on this machine, and each connection has a game of its own.

python examples/openenv_server.py [GAME] [PORT]

    from openenv.core import GenericEnvClient

    with GenericEnvClient(base_url="http://127.0.0.1:8000").sync() as env:
        print(env.reset(seed=0).observation["prompt"])
        result = env.step({"reply": "Move: 1"})
"""

import os
import sys

# OpenEnv brings these libraries, which would otherwise call home.
os.environ.update(GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1", FASTMCP_CHECK_FOR_UPDATES="off")

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_app

from solitaire_env import SolitaireEnv
from solitaire_env.wrappers import TextPlay

GAME, PORT = [*sys.argv[1:], *["golf", 8000][len(sys.argv) - 1 :]]
# Every move costs a little, so without a penalty, nonsense would outscore a legal move.
BAD_REPLY_PENALTY = 0.1


class Reply(Action):
    reply: str


class Prompt(Observation):
    prompt: str
    won: bool


class Solitaire(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self):
        super().__init__()
        self._env = TextPlay(SolitaireEnv(GAME, actions="progress"), bad_reply_penalty=BAD_REPLY_PENALTY)
        self._state = State()

    def reset(self, seed=None, episode_id=None, **unused):
        prompt, _ = self._env.reset(seed=seed)  # the info has the deal number, which would give the unseen cards away
        self._state = State(episode_id=episode_id)
        return Prompt(prompt=prompt, won=False)

    def step(self, action, timeout_s=None, **unused):
        prompt, reward, terminated, truncated, _ = self._env.step(action.reply)
        self._state.step_count += 1
        return Prompt(prompt=prompt, won=self._env.unwrapped.game.won, reward=reward, done=terminated or truncated)

    @property
    def state(self):
        return self._state


if __name__ == "__main__":
    Solitaire().reset()  # so that a wrong game is refused, and the engine compiled, before any client waits
    app = create_app(Solitaire, Reply, Prompt, env_name="solitaire", max_concurrent_envs=64)
    uvicorn.run(app, host="127.0.0.1", port=int(PORT))
