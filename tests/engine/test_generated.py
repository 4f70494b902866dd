"""Generated rules, and the frozen lists of them."""

import collections
import dataclasses
import hashlib
import json

import pytest

from solitaire_env import GAMES, VALIDATION_DEALS, Game, SolitaireError, generate_rules, load_rules, rule_set, solve
from solitaire_env._core.rule_sets import RULE_SETS

SPLITS = ("train", "validation", "test")


def digest_of(games):
    def pinned(rules):
        keys = {*rules.to_dict(), *(("reserve", "draw", "passes", "takebacks") if rules.build else ())}
        return {"format": 1} | {key: value for key, value in dataclasses.asdict(rules).items() if key in keys}

    return hashlib.sha256(json.dumps([*map(pinned, games)]).encode()).hexdigest()[:12]


def test_a_number_names_the_same_game_in_every_release():
    assert digest_of(map(generate_rules, [*range(500), 2**63 - 1])) == "cab2de6c62a3"
    assert load_rules("generated-17").to_dict() == generate_rules(17).to_dict()


def test_the_lists_never_change():
    assert [len(rule_set(split)) for split in SPLITS] == [1024, 32, 64]
    assert [digest_of(rule_set(split)) for split in SPLITS] == ["6d7abc0f84e3", "90780c05bf2e", "91faaa9eacc4"]


def test_no_game_is_in_two_lists_or_built_in_even_with_its_piles_reordered():
    games = [*map(load_rules, GAMES), *(rules for split in SPLITS for rules in rule_set(split))]
    assert len({dataclasses.replace(rules, piles=tuple(sorted(rules.piles))) for rules in games}) == len(games)


def test_the_training_list_has_every_value_of_every_key():
    values = collections.defaultdict(set)
    for rules in rule_set("train"):
        for key in ("family", "decks", "build", "moves", "empty", "draw", "passes", "suits", "home", "remove", "clear"):
            values[key].add(getattr(rules, key))
    counts = {key: len(found - {None}) for key, found in values.items()}
    expected = {"family": 3, "decks": 2, "build": 3, "moves": 5, "empty": 2, "draw": 4, "passes": 4, "suits": 3}
    assert counts == expected | {"home": 2, "remove": 2, "clear": 2}


def test_listed_games_are_winnable_and_not_by_chance():
    stored = json.loads(RULE_SETS.read_text())
    for split in SPLITS:
        wins = zip(stored["solver wins"][split], stored["random-progress wins"][split], strict=True)
        assert all(solved >= 30 and by_chance <= solved / 2 for solved, by_chance in wins)
    # On deals that took no part in choosing them.
    deals = VALIDATION_DEALS[100:120]
    for rules in rule_set("validation")[:6]:
        assert sum(solve(Game(rules, deal), 20_000).verdict == "won" for deal in deals) >= 4, rules.name


@pytest.mark.parametrize("number", [-1, 2**63, 1.5, "7", None, True])
def test_a_number_out_of_range_is_refused(number):
    with pytest.raises(SolitaireError, match="a generated game's number must be a whole number"):
        generate_rules(number)


def test_an_unknown_list_is_refused():
    with pytest.raises(SolitaireError, match="Did you mean 'train'"):
        rule_set("training")
