import re

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from solitaire_env import GAMES, SolitaireEnv, SolitaireError, SolitaireVectorEnv, hint
from solitaire_env._view.replies import stated_in
from solitaire_env.wrappers import TextPlay
from support.playing import IDS
from support.positions import built


def said(reply, numbered=False):
    return stated_in(reply, lambda meaning: meaning, numbered=numbered)


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("I think the best move is draw.", "draw"),
        ("`draw`", "draw"),
        ("**Move:** `T0 -> T1`", "t0>t1"),
        ("The ace should go home.\nMove: t3>f", "t3>f"),
        ("```\nt3 \u2192 t5 \u00d74\n```", "t3>t5x4"),
        ("t3 &gt; t5 (4 cards)", "t3>t5x4"),
        ("Move the waste to the foundation", "w>f"),
        ("pile 2 to cell 0", "t2>c0"),
        ("Take it back: f10h->t2.", "f10h>t2"),
        (r"$\boxed{\text{w \to t6}}$", "w>t6"),
        ("<think>t0>t1? Or t2>t3. Move: t0>t1</think>Re-deal!", "redeal"),
        ("maybe t0>t1...</think>\n<answer>r>f</answer>", "r>f"),
        ("I could play t0>t1. That blocks a King. I will play t2>t3.", "t2>t3"),
        ("t0>t1 is tempting, but I choose draw", "draw"),
        ("t3>f rather than draw", "t3>f"),
        ("t3>f, since a draw can wait. Don't play t0>t1.", "t3>f"),
        ("Move: t3>f. Later w>t1 may follow.", "t3>f"),
        ("Move: t0>t1\nWait, that is illegal.\nMove: draw", "draw"),
        ("~~t0>t1~~ t1>t2", "t1>t2"),
        ("In Klondike Draw 3, w>f, yes: W > F", "w>f"),
    ],
)
def test_the_last_move_stated_is_found(reply, move):
    assert said(reply) == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "states no move"),
        ("I resign.", "states no move"),
        ("<think>Surely t0>t1", "states no move"),
        ("<think>t0>t1</think> Done.", "states no move"),
        ("withdrawn", "states no move"),
        ("t0>t1>t2", "states no move|states both"),
        ("t0>t1 or t2>t3", "both t0>t1 and t2>t3"),
        ("Move: draw / w>f", "both draw and w>f"),
        ("I play w>f and then draw.", "both w>f and draw"),
        ("1. t0>t1\n2. t2>t3", "both t0>t1 and t2>t3"),
        ("t0>t1. Or maybe draw.", "both t0>t1 and draw"),
    ],
)
def test_it_never_guesses(reply, reason):
    with pytest.raises(SolitaireError, match=reason):
        said(reply)


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("2", "2"),
        ("Move: **3**.", "3"),
        ("Choice 1 frees the 7H on pile 4. I pick option 2", "2"),
        ("#4, with 3 cards", "4"),
    ],
)
def test_numbers_are_found_among_cards_and_piles(reply, number):
    assert said(reply, numbered=True) == number


@given(
    st.text()
    | st.lists(st.sampled_from(["t0", ">", " ", "t1", "\n", "Move:", "or", "2", "x", "draw", "<think>", "f"])).map(
        "".join
    )
)
def test_any_reply_is_played_or_explained(reply):
    for actions in ("moves", "progress"):
        env = TextPlay(SolitaireEnv("klondike", actions=actions))
        env.reset(seed=0)
        prompt, _, _, _, info = env.step(reply)
        assert bool(info["moves"]) != bool(info["reason"]) and prompt in env.observation_space


def test_a_very_long_reply_is_read():
    assert said("t0 " * 200_000 + "1 2 , " * 20_000 + ". Move: draw") == "draw"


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
    assert "give a number from 1 to 3" in env.step("4")[0] and "both 1 and 2" in env.step("draw or 2")[0]
    assert env.step("2. w>f")[4]["moves"] == ["w>f"]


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
    with pytest.raises(SolitaireError, match="wraps one solitaire environment"):
        TextPlay(SolitaireVectorEnv("klondike", 2))
    with pytest.raises(SolitaireError, match="takes a reply as text"):
        started(built("klondike", "AC"))[0].step(3)
