import contextlib
import functools
import re

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from solitaire_env import GAMES, SolitaireEnv, SolitaireError, SolitaireVectorEnv, hint
from solitaire_env.wrappers import TextPlay
from support.helpers import IDS
from support.positions import built


def started(game, actions="moves", **options):
    env = TextPlay(SolitaireEnv(game.rules, actions=actions), **options)
    return env, env.reset(options={"position": game.position()})[0]


def test_the_rules_come_once_and_a_bad_reply_gets_its_reason():
    game = built("klondike", "9H 8S | TS | AC")
    env, first = started(game)
    assert first.startswith(game.describe()) and "Legal moves: draw, t0>t1x2, t2>f" in first
    for tries, (reply, reason) in enumerate([("hm", "states no move"), ("t1>t0", "cannot play t1>t0: ")], start=1):
        prompt, reward, terminated, _, info = env.step(reply)
        assert reason in prompt and str(game) in prompt and game.describe() not in prompt
        assert (reward, terminated, info["illegal"], info["bad_replies"]) == (0, False, True, tries)
    assert env.step("t0>t1")[4]["moves"] == ["t0>t1x2"]
    assert [env.step("no")[2] for _ in range(3)] == [False, False, True]
    assert "Legal moves" not in started(game, legal_moves=False)[1]


def test_any_empty_pile_may_be_named_but_going_back_is_explained():
    env, _ = started(built("single-rail", "9H 8S | 9C"))
    assert "only shift a whole pile" in env.step("t1>t3")[0]
    assert env.step("t0>t3")[4]["moves"] == ["t0>t2"]
    assert "back to a recent position" in env.step("t2>t0")[0]


def test_progress_actions_are_numbered_choices():
    env, first = started(built("single-rail", "9H 8S | 5C | 6D | KS", waste="AC"), "progress")
    assert "Choices:\n1. draw\n2. w>f (moves AC)\n3. t1>t2, w>t1 (moves AC)\n" in first
    assert "give a number from 1 to 3" in env.step("4")[0] and "both 1 and 2" in env.step("1, 2")[0]
    assert env.step("2. w>f")[4]["moves"] == ["w>f"]


@pytest.mark.parametrize("reply", [None, "", " \n"])
def test_no_reply_is_a_bad_reply(reply):
    env, _ = started(built("klondike", "AC"), max_bad_replies=2)
    prompt, reward, terminated, _, info = env.step(reply)
    assert (reward, terminated, info["moves"], info["reason"]) == (0, False, [], "the reply is empty")
    assert prompt.endswith('End your reply with "Move:" and one move.') and env.step(reply)[2]


@pytest.mark.parametrize("options", [{}, {"copy": False}, {"shared_memory": False}, {"context": "spawn"}], ids=str)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_async_vector_env_gives_the_same_prompts_as_a_sync_one(options):
    make = functools.partial(gymnasium.make_vec, IDS["klondike"], 2, wrappers=[TextPlay])
    prompts = []
    for envs in (make("sync"), make("async", options)):
        with contextlib.closing(envs):
            first = envs.reset(seed=0)[0]
            assert isinstance(first, tuple) or options == {"copy": False}
            replies = [("draw", "hm"), ("Move: draw", None), ("", "no"), ("draw", "draw")]
            prompts.append([first[:], *(envs.step(each)[0][:] for each in replies)])
    assert prompts[0] == prompts[1] and prompts[1][-1][1].startswith("Klondike is played")


@pytest.mark.parametrize("actions", ["moves", "progress"])
@pytest.mark.parametrize("name", GAMES)
def test_no_prompt_depends_on_an_unseen_card(name, actions):
    env, twin = (TextPlay(SolitaireEnv(name, actions=actions, peek=True)) for _ in range(2))
    env.reset(options={"deal": 11})
    for step in range(25):
        game = env.unwrapped.game.copy()
        prompts = [
            each.reset(options={"position": one.position()})[0]
            for each, one in ((env, game), (twin, game.resample(step)))
        ]
        assert prompts[0] == prompts[1]
        if not env.unwrapped.ended:
            offer = r"^\d+(?=\. )|(?:\S+>[^\s,]+|draw|redeal)(?=,|\nEnd)"
            offered = re.findall(offer, prompts[0].split("\n\n")[-1], re.MULTILINE)
            numbers = [each for each in offered if each.isdigit()] or offered
            assert not env.step(numbers[step % len(numbers)])[4]["illegal"]


def test_a_game_can_be_won_in_words():
    env = TextPlay(gymnasium.make(IDS["double-minerva"], repeats=True, deals="winnable"))
    env.reset(seed=0)
    while advice := hint(env.unwrapped.game, peek=True):
        prompt, _, terminated, _, info = env.step(f"Well...\n\n**Move:** `{advice.move.replace('>', ' -> ')}`")
        assert not info["illegal"]
    assert terminated and info["is_success"] and prompt.endswith("You have won.")


@pytest.mark.filterwarnings("ignore:.*unwrapped")
def test_it_is_a_proper_wrapper():
    check_env(TextPlay(gymnasium.make(IDS["klondike"])), skip_render_check=True)
    assert gymnasium.make(TextPlay(gymnasium.make(IDS["klondike"]), strict=True).spec)._strict
    with pytest.raises(SolitaireError, match="wraps one solitaire environment"):
        TextPlay(SolitaireVectorEnv("klondike", 2))
    with pytest.raises(SolitaireError, match="a reply must be text"):
        started(built("klondike", "AC"))[0].step(3)


def test_a_bad_reply_can_be_made_to_cost_more_than_a_legal_move():
    env, _ = started(built("klondike", "9H 8S | TS | AC"), bad_reply_penalty=0.1)
    assert env.step("hm")[1] == -0.1 < env.step("t0>t1")[1] < 0
    assert [env.step("t9>f")[1:3] for _ in range(3)] == [(-0.1, False), (-0.1, False), (-0.1, True)]
    with pytest.raises(SolitaireError, match="bad_reply_penalty must be a number from 0"):
        TextPlay(SolitaireEnv("golf"), bad_reply_penalty=-1)
