import gymnasium
import numpy as np
import pytest

from solitaire_env import Game, load_rules
from solitaire_env._pictures.scene import arrange, natural_size
from support.helpers import IDS, output_of, start_python
from support.positions import (
    PILES_GAMES,
    WASTE_GAMES,
    built,
    general_rules,
    piles_rules,
    random_rules,
    slots_rules,
    starts,
)


def assert_every_card_is_in_view(game, size):
    scene = arrange(game._board, size)
    for item in scene.items:
        assert all(0 <= item.corner[axis] <= size[axis] - scene.card_size[axis] for axis in (0, 1))
    return scene


@pytest.mark.parametrize(
    "rules",
    [
        *map(load_rules, WASTE_GAMES),
        *map(random_rules, range(20)),
        *piles_rules(20),
        *slots_rules(20),
        *general_rules(20),
    ],
    ids=lambda rules: rules.name,
)
def test_cards_stay_in_view_at_any_size(rules):
    for game in starts(rules, 0):
        for size in (natural_size(rules, 64), (560, 330), (2000, 500)):
            assert_every_card_is_in_view(game, size)


def test_the_longest_pile_fits_and_each_card_of_it_can_be_clicked():
    game = built("klondike", "#2H #3D #4H #5D #6H #7D KS QH JS TH 9S 8H 7S 6D 5S 4D 3S 2D AS")
    scene = assert_every_card_is_in_view(game, natural_size(game.rules, 64))
    cards = [item for item in scene.items if item.spot.place == 0 and item.face == "up"]
    assert [scene.spot_at((item.corner[0] + 9, item.corner[1] + 14)).cards for item in cards] == list(range(13, 0, -1))


def test_each_card_of_a_pile_of_forty_shows_its_rank():
    pile = [rank + suit for suit in "SHDC" for rank in "KQJT98765432A"][:40]
    scene = assert_every_card_is_in_view(built("spider", " ".join(pile)), natural_size(PILES_GAMES["spider"], 64))
    tops = [item.corner[1] for item in scene.items if item.spot.place == 0 and item.face == "up"]
    assert len(tops) == 40 and np.diff(tops).min() >= scene.card_size[0] // 4 >= 9


def test_frames_need_no_display_and_follow_play(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    env = gymnasium.make(IDS["double-rail"], render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(0)
    after = env.render()
    assert before.dtype == np.uint8 and before.shape == after.shape and not np.array_equal(before, after)


def test_a_game_shows_as_a_picture_in_a_notebook():
    assert Game("klondike", 0)._repr_png_().startswith(b"\x89PNG")


def test_without_pygame_ces_window_pictures_work_and_a_window_says_what_to_install():
    script = """
import pygame, solitaire_env
del pygame.Window, pygame.Event, pygame.Clock
import solitaire_env._window.app
for mode in ("rgb_array", "human"):
    env = solitaire_env.SolitaireEnv("klondike", render_mode=mode)
    try:
        env.reset()
        print(env.render().ndim)
    except ImportError as error:
        print(error)
"""
    *_, frame, refusal = output_of(start_python("-c", script)).splitlines()
    assert frame == "3" and "pip install pygame-ce" in refusal
