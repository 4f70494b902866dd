import copy
import pickle

import numpy as np
import pytest

from solitaire_env import Game, Simulator, SolitaireError, SolitaireVectorEnv, hint, load_rules
from support.aces_up import ACES_UP
from support.helpers import assert_same, random_actions
from support.positions import (
    WASTE_GAMES,
    built,
    general_rules,
    one_move_from_winning,
    piles_rules,
    random_rules,
    slots_rules,
    starts,
)

WITH_ACTION_ROWS = [*map(load_rules, WASTE_GAMES), *map(random_rules, range(16)), *piles_rules(8), *slots_rules(6)]
WITH_ACTION_ROWS += general_rules(8)
EVERY_RULES = [*WITH_ACTION_ROWS, *ACES_UP]


def mid_game(simulator, steps=25):
    states, rng = simulator.start([*starts(simulator.rules, 0), *range(8)]), np.random.default_rng(0)
    for _ in range(steps):
        states, _ = simulator.step(states, random_actions(simulator.masks(states), rng))
    return states


@pytest.mark.parametrize("observation", ["features", "cards", "actions", "tokens"])
@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_it_agrees_with_the_environments_step_for_step(actions, observation):
    rng = np.random.default_rng(0)
    for index, rules in enumerate(WITH_ACTION_ROWS if observation == "actions" else EVERY_RULES):
        options = {"actions": actions, "observation": observation, "reward": ("shaped", "cards", "win")[index % 3]}
        options |= {"peek": index % 4 == 0, "repeats": index % 5 == 0, "step_limit": 55}
        envs, simulator = (
            SolitaireVectorEnv(rules, 4, autoreset_mode="Disabled", **options),
            Simulator(rules, **options),
        )
        positions = [game.position() for game in starts(rules, index)]
        (observations, info), states = envs.reset(options={"position": positions}), simulator.start(positions)
        for _ in range(60):
            assert_same(
                [method(states) for method in (simulator.observe, simulator.masks, simulator.home, simulator.won)],
                [observations, info["action_mask"], info["home"], info["is_success"]],
            )
            chosen = random_actions(info["action_mask"] | (rng.random() < 0.05), rng)
            observations, rewards, terminated, truncated, info = envs.step(chosen)
            states, simulated_rewards = simulator.step(states, chosen)
            assert_same((simulated_rewards, simulator.ended(states)), (rewards, terminated | truncated))
            assert_same(simulator.truncated(states), truncated)
        assert simulator.steps == 240 and simulator.masks(states).dtype == bool
        assert_same(simulator.observe(envs.get_state()), envs.set_state(states)[0])


def unseen_in(game):
    return [line for line in str(game).splitlines() if line.startswith("unseen:")]


@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_successors_are_the_steps_of_each_legal_action_in_order(actions):
    reveals = set()
    for rules in EVERY_RULES:
        simulator = Simulator(rules, actions=actions)
        states = mid_game(simulator)
        before, counted = states.tobytes(), simulator.steps
        children = simulator.successors(states)
        assert simulator.steps - counted == len(children.states) and states.tobytes() == before
        legal = simulator.masks(states) & ~simulator.ended(states)[:, None]
        assert_same((children.parents, children.actions), np.nonzero(legal))
        after, rewards = simulator.step(states[children.parents], children.actions)
        assert after.tobytes() == children.states.tobytes() and np.array_equal(rewards, children.rewards)
        lines = simulator.moves_of(states[children.parents], children.actions)
        for parent, child, revealed, line in zip(children.parents, after, children.revealed, lines, strict=True):
            game = simulator.game(states[parent])
            unseen = unseen_in(game)
            for move in line:
                game.play(move)
            assert game.position() == simulator.game(child).position()
            assert revealed == (unseen_in(game) != unseen)
            reveals.add(revealed)
    assert reveals == {True, False}


def test_an_ended_state_has_no_successors_and_no_states_give_nothing():
    simulator = Simulator("klondike", step_limit=1, observation="actions")
    children = simulator.successors(simulator.start([one_move_from_winning("klondike"), 7])).states
    assert simulator.ended(children).all() and simulator.won(children).any()
    none = simulator.successors(children).states
    assert simulator.observe(none).shape == (0, *simulator.observation_space.shape)
    assert len(simulator.step(none, [])[0]) == len(simulator.resample(none, 0)) == len(simulator.start([])) == 0
    assert len(simulator.observe_packed(none).rows) == len(simulator.keys(none)) == 0


@pytest.mark.parametrize("peek", [False, True])
@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_packed_observations_hold_all_that_whole_ones_do(actions, peek):
    for rules in WITH_ACTION_ROWS:
        simulator = Simulator(rules, actions=actions, observation="actions", peek=peek)
        states, field = mid_game(simulator), simulator.layout.observation["actions"]
        whole, packed = simulator.observe(states), simulator.observe_packed(states)
        assert np.array_equal(packed.summaries, np.delete(whole, field.place, axis=1))
        assert_same((packed.parents, packed.actions), np.nonzero(field.of(whole).any(axis=2)))
        assert np.array_equal(packed.rows, field.of(whole)[packed.parents, packed.actions])


@pytest.mark.parametrize("rules", EVERY_RULES, ids=lambda rules: rules.name)
def test_resampling_keeps_the_key_and_leaves_no_trace_of_the_unseen_cards(rules):
    simulator = Simulator(rules, actions="progress")
    states = mid_game(simulator, 6)
    shuffled = simulator.resample(states, 1)
    assert_same(*([simulator.keys(each), simulator.observe(each)] for each in (states, shuffled)))
    assert simulator.resample(states, 2).tobytes() == simulator.resample(shuffled, 2).tobytes()
    assert len(set(simulator.keys(states))) == len({str(simulator.game(state)) for state in states})
    assert_same(simulator.rate_actions(states), simulator.rate_actions(shuffled))


def test_one_seed_shuffles_each_state_its_own_way_and_equal_seeds_alike():
    simulator = Simulator("double-rail")

    def stocks(seed):
        games = map(simulator.game, simulator.resample(simulator.start([7]).repeat(4), seed))
        return [tuple(game.position()["stock"]) for game in games]

    assert len(set(stocks(0))) == 4 and stocks(0) == stocks(0) != stocks(1)
    assert len(set(stocks([5, -5, 5, -5]))) == 2


def test_states_are_an_ordinary_array():
    simulator = Simulator("klondike")
    states = simulator.start(np.array([7, 8, 9], np.uint8))
    frozen = np.frombuffer(b"x" + states.tobytes(), states.dtype, offset=1)
    mixed = np.concatenate([states[::-2], np.repeat(states[[1]], 2), frozen[:1], pickle.loads(pickle.dumps(states))])
    assert [simulator.game(state).deal for state in mixed] == [9, 7, 8, 8, 7, 7, 8, 9]
    for other in (simulator, copy.deepcopy(simulator), pickle.loads(pickle.dumps(simulator))):
        assert_same(other.observe(frozen), simulator.observe([states[0], states[1], states[2]]))
    game = simulator.game(states[0])
    game.play("draw")
    assert simulator.game(states[0]).position() == Game("klondike", 7).position() != game.position()


def test_a_state_with_any_byte_edited_is_refused():
    simulator, envs = Simulator("klondike"), SolitaireVectorEnv("klondike")
    envs.reset()
    for index in range(envs.get_state().itemsize):
        edited = envs.get_state()
        edited.view(np.uint8)[index] ^= 1 << index % 8
        for use in (simulator.successors, envs.set_state):
            with pytest.raises(SolitaireError, match="edited"):
                use(edited)
    with pytest.raises(SolitaireError, match="edited"):
        simulator.masks(np.zeros_like(edited))


def test_wrong_input_is_refused_with_the_cause():
    simulator = Simulator("klondike", illegal="raise")
    states = simulator.start([7])
    for wrong, cause in [
        (lambda: Simulator("klondike-draw3").observe(states), "same rules"),
        (lambda: Simulator("klondike", actions="progress").masks(states), "same rules and actions"),
        (lambda: Simulator("klondike", step_limit=9).won(states), "same step limit"),
        (lambda: Simulator("klondike", observaton="cards"), "Did you mean 'observation'"),
        (lambda: simulator.keys([1, 2]), "states must come from"),
        (lambda: simulator.step(states, [1]), "is illegal in state 0"),
        (lambda: simulator.step(states, [999]), "the action for game 0"),
        (lambda: simulator.step(states, [0, 0]), "needs 1 whole-number"),
        (lambda: simulator.start(7), "takes a list"),
        (lambda: simulator.start(np.array([-1])), "deal number"),
        (lambda: simulator.start([Game("minerva", 0)]), "cannot start"),
        (lambda: simulator.resample(states, [1, 2]), "one for each"),
        (lambda: simulator.game(states.repeat(2)), "one state"),
        (lambda: simulator.observe_packed(states), "can be packed"),
        (lambda: simulator.rate_actions(states), "progress actions only"),
    ]:
        with pytest.raises(SolitaireError, match=cause):
            wrong()
    assert simulator.steps == 0


def test_simulators_that_differ_only_in_what_they_show_or_pay_share_states():
    fair = Simulator("klondike", actions="progress", observation="tokens")
    privileged = Simulator("klondike", actions="progress", observation="cards", peek=True, reward="win")
    states, own = mid_game(fair), mid_game(privileged)
    assert_same(privileged.observe(states), privileged.observe(own))
    chosen = fair.masks(own).argmax(axis=1)
    (after, rewards), (same, wins) = fair.step(own, chosen), privileged.step(states, chosen)
    assert_same(fair.observe(after), fair.observe(same))
    assert rewards.any() and not wins.any()


def test_an_environment_goes_on_from_a_simulators_states_and_then_deals_its_own():
    simulator, envs = Simulator("klondike"), SolitaireVectorEnv("klondike", 3, observation="cards")
    envs.reset(seed=0)
    children = simulator.successors(simulator.start([one_move_from_winning("klondike")])).states
    envs.set_state(children[simulator.won(children)])
    assert envs.ended.all() and len(set(envs.step(np.zeros(3, int))[4]["deal"])) == 3


def test_the_best_rated_action_is_the_hints():
    simulator = Simulator("single-rail", actions="progress")
    for game in (built("single-rail", "9C | AH | 6S", waste="8D"), Game("single-rail", 1_000_002)):
        states = simulator.start([game])
        (moves,) = simulator.moves_of(states, simulator.rate_actions(states, 512).argmax(axis=1))
        assert moves[0] == hint(game, positions=512).move


@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_states_with_equal_transposition_keys_have_equal_futures(actions):
    merged = misled = 0
    for rules in EVERY_RULES:
        simulator, rng = Simulator(rules, actions=actions, step_limit=30), np.random.default_rng(0)
        levels = [np.concatenate([states := mid_game(simulator), simulator.resample(states, 0)])]
        for _ in range(5):
            levels.append(simulator.successors(levels[-1][:150]).states)
        states = np.concatenate(levels)
        _, first, group = np.unique(simulator.transposition_keys(states), return_index=True, return_inverse=True)
        twins = states[first[group]]
        merged += len(states) - len(first)
        _, first, group = np.unique(simulator.keys(states), return_index=True, return_inverse=True)
        misled += (simulator.masks(states) != simulator.masks(states[first[group]])).any()
        for _ in range(8):
            chosen = random_actions(simulator.masks(states), rng)
            assert_same(*([simulator.observe(each), simulator.ended(each)] for each in (states, twins)))
            (states, rewards), (twins, twins_rewards) = (simulator.step(each, chosen) for each in (states, twins))
            assert_same(rewards, twins_rewards)
    assert merged > 1000 and misled
