import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from solitaire_env import SolitaireEnv, SolitaireError, SolitaireVectorEnv
from solitaire_env.wrappers import MaskInObservation, VectorMaskInObservation
from support.helpers import IDS, assert_same, output_of, random_actions, start_python
from support.positions import built, variant


def present(info):
    """An info without the entries that its own flags mark as absent."""
    return {
        key: present(value) if isinstance(value, dict) else value[info.get(f"_{key}", slice(None))]
        for key, value in info.items()
    }


def assert_step_for_step(native, synced, mode):
    rng, seeds, endings = np.random.default_rng(0), [5, 6, 7, 8], np.zeros(2, int)

    def compare(call):
        (*ours, our_info), (*theirs, their_info) = call(native), call(synced)
        assert_same((ours, present(our_info)), (theirs, present(their_info)))
        return ours

    compare(lambda envs: envs.reset(seed=seeds))
    for _ in range(500):
        actions = random_actions(native.unwrapped.action_masks() | (rng.random() < 0.05), rng)
        _, _, terminated, truncated = compare(lambda envs, actions=actions: envs.step(actions))
        endings += terminated.sum(), truncated.sum()
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            compare(lambda envs, ended=ended: envs.reset(options={"reset_mask": ended}))
    assert endings.min() > 0


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("actions", "step_limit"), [("moves", 85), ("progress", 68)])
def test_it_matches_sync_vector_env_step_for_step(mode, actions, step_limit):
    deals = [*range(8), built("single-rail", "KS QH | KH", stock="").position()]
    options = {"actions": actions, "step_limit": step_limit, "deals": deals}
    native = gymnasium.make_vec(IDS["single-rail"], 4, autoreset_mode=mode, **options)
    synced = SyncVectorEnv([functools.partial(SolitaireEnv, "single-rail", **options)] * 4, autoreset_mode=mode)
    assert isinstance(native, SolitaireVectorEnv) and native.metadata["autoreset_mode"] is native.autoreset_mode is mode
    assert_step_for_step(native, synced, mode)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("library", "keys"),
    [
        ("rllib", {"observations", "action_mask"}),
        ("tianshou", {"obs", "mask"}),
        ("torchrl", {"observation", "action_mask"}),
    ],
)
def test_the_mask_wrappers_match_each_other(library, keys, mode):
    options = {"actions": "progress", "step_limit": 68, "observation": "cards"}
    native = VectorMaskInObservation(SolitaireVectorEnv("single-rail", 4, autoreset_mode=mode, **options), library)
    single = MaskInObservation(SolitaireEnv("single-rail", **options), library)
    assert_step_for_step(native, SyncVectorEnv([lambda: copy.deepcopy(single)] * 4, autoreset_mode=mode), mode)
    observation, info = single.reset()
    assert "action_mask" not in info
    assert observation.keys() == keys and observation in single.observation_space
    assert np.array_equal(
        observation["mask" if library == "tianshou" else "action_mask"], single.unwrapped.action_masks()
    )
    assert native.reset()[0] in native.observation_space


@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_array_that_was_returned_ever_changes(mode):
    envs, rng = SolitaireVectorEnv("single-rail", 4, autoreset_mode=mode, step_limit=9), np.random.default_rng(0)
    single = SolitaireEnv("single-rail")
    returned = [envs.reset(seed=0), single.reset(seed=0)]
    copies = copy.deepcopy(returned)
    for _ in range(30):
        returned += [envs.step(random_actions(envs.action_masks(), rng)), envs.action_masks(), single.step(0)]
        copies += copy.deepcopy(returned[-3:])
    assert_same(returned, copies)


def test_different_seeds_share_no_deals():
    def deals(seed):
        envs = SolitaireVectorEnv("klondike", 200, step_limit=1, autoreset_mode="SameStep")
        return {*envs.reset(seed=seed)[1]["deal"], *envs.step(np.zeros(200, int))[4]["deal"]}

    assert len(deals(1) | deals(2)) == 800 and deals(1) == deals(1)


def test_a_partial_reset_leaves_the_callers_options_and_the_other_games():
    envs = SolitaireVectorEnv("klondike", 2, autoreset_mode="Disabled")
    envs.reset(options={"deal": [1, 2]})
    options = {"reset_mask": np.array([False, True]), "deal": [3, 4]}
    assert envs.reset(options=options)[1]["deal"].tolist() == [1, 4]
    assert options.keys() == {"reset_mask", "deal"}


def play(envs, steps=40):
    rng = np.random.default_rng(0)
    return [envs.step(random_actions(envs.action_masks(), rng)) for _ in range(steps)]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_copies_go_on_alike_through_the_next_deals(duplicate):
    envs = SolitaireVectorEnv("double-rail", 3, step_limit=25)
    envs.reset()
    play(envs)
    assert_same(play(duplicate(envs)), play(envs))


def test_saved_states_keep_the_step_count_and_recent_positions():
    envs, other = (SolitaireVectorEnv("double-rail", 8, autoreset_mode="Disabled", step_limit=60) for _ in range(2))
    envs.reset(seed=0)
    other.reset(seed=1)
    observations, *_, info = play(envs)[-1]
    assert_same(other.set_state(envs.get_state()), (observations, info))
    assert_same(play(other), play(envs))
    copies, _ = other.set_state(envs.get_state([3]), range(8))
    assert (copies == copies[0]).all()


def test_resampling_gives_each_copy_its_own_unseen_cards():
    envs = SolitaireVectorEnv("double-rail", 8, autoreset_mode="Disabled")
    before, _ = envs.reset(options={"deal": 1})
    after, info = envs.resample(0)
    assert np.array_equal(before, after) and (info["deal"] == -1).all()
    assert len({tuple(envs.game(index).position()["stock"]) for index in range(8)}) == 8


def test_wrong_actions_states_and_indices_are_refused_before_any_game_moves():
    envs, other = SolitaireVectorEnv("klondike", 2, illegal="raise"), SolitaireVectorEnv("minerva", 2)
    envs.reset(seed=0)
    other.reset(seed=0)
    before = envs.get_state()
    for wrong, cause in [
        (lambda: envs.step(np.array([0])), "needs 2 whole-number actions"),
        (lambda: envs.step(np.array([0.0, 0.0])), "float64"),
        (lambda: envs.step(np.array([0, -1])), "the action for game 1"),
        (lambda: envs.step(np.array([0, 1])), "illegal in game 1"),
        (lambda: envs.set_state(other.get_state()), "same rules"),
        (lambda: envs.set_state(np.zeros(2)), "must come from get_state"),
        (lambda: envs.get_state([2]), "indices must be"),
        (lambda: envs.reset(seed=[1]), "one for each of 2"),
        (lambda: envs.reset(options={"deal": [1, 2, 3]}), "one deal for each of 2"),
    ]:
        with pytest.raises(SolitaireError, match=cause):
            wrong()
    assert envs.get_state().tobytes() == before.tobytes()


def test_threads_change_nothing():
    one, three = (SolitaireVectorEnv("double-rail", 1000, threads=threads, step_limit=15) for threads in (1, 3))
    assert_same((one.reset(seed=0), play(one)), (three.reset(seed=0), play(three)))


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_run_a_users_rules_after_the_parent_used_threads(context, tmp_path):
    rules = tmp_path / "mine.toml"
    rules.write_text('decks = 1\npiles = ["U", "DU"]\nbuild = "any-suit"\nmoves = "runs"\nempty = "king"\n')
    script = f"""
import functools, multiprocessing, gymnasium, numpy as np
ID, RULES = "solitaire_env:Solitaire/Custom-v0", {str(rules)!r}

def step_in_threads():
    envs = gymnasium.make_vec(ID, 1024, rules=RULES, threads=2)
    envs.reset(seed=0)
    envs.step(np.zeros(1024, int))

if __name__ == "__main__":
    step_in_threads()
    child = multiprocessing.get_context({context!r}).Process(target=step_in_threads)
    child.start()
    child.join()
    make = functools.partial(gymnasium.make, ID, rules=RULES)
    envs = gymnasium.vector.AsyncVectorEnv([make] * 2, context={context!r})
    envs.reset(options={{"deal": 9}})
    print(child.exitcode, envs.step(np.zeros(2, int))[4]["deal"])
    envs.close()
"""
    (tmp_path / "script.py").write_text(script)
    assert output_of(start_python(tmp_path / "script.py")) == "0 [9 9]\n"


def test_a_large_observations_memory_is_used_again_only_when_no_view_of_it_is_left():
    envs = SolitaireVectorEnv("double-minerva", 4096)
    row = envs.reset(seed=0)[0][7, :200]
    kept = row.copy()
    addresses = {envs.step(np.zeros(4096, int))[0].ctypes.data for _ in range(6)}
    assert np.array_equal(row, kept) and len(addresses) == 1


def test_a_limit_of_minus_one_leaves_the_environments_own():
    limits = [gymnasium.make_vec(IDS["klondike"], 2, max_episode_steps=n).layout.step_limit for n in (-1, None, 7)]
    assert limits == [1640, 1640, 7]


def test_a_reset_to_a_position_with_no_progress_left_says_that_the_game_is_over():
    rules = variant("single-rail", piles=("U",))
    positions = [built(rules, "QS KS", stock="").position(), built(rules, "KS QS", stock="").position()]
    envs, env = SolitaireVectorEnv(rules, 2, actions="progress"), SolitaireEnv(rules, actions="progress")
    envs.reset(options={"position": positions})
    env.reset(options={"position": positions[0]})
    assert envs.ended.tolist() == [True, False] and env.ended
    for ask in (lambda: envs.moves_of(0, 0), lambda: env.moves_of(0)):
        with pytest.raises(SolitaireError, match="the game is over, since no action is legal"):
            ask()
    assert env.step(0)[2]
