import ast
import os
import shutil

import pytest

from solitaire_env import Game
from support.helpers import ROOT, output_of, start_python

DEAL = "from solitaire_env import Game; print(Game('klondike', 1).position())"


@pytest.fixture
def expected():
    return f"{Game('klondike', 1).position()}\n"


def test_a_damaged_cache_mends_itself(tmp_path, expected):
    def run():
        process = start_python("-c", DEAL, SOLITAIRE_CACHE_DIR=str(tmp_path))
        output, errors = process.communicate()
        assert output == expected
        return "compiling" in errors

    assert run()
    for path in tmp_path.glob("*.kernel"):
        path.write_bytes(path.read_bytes()[:1000])
    assert run()
    assert not run()


def test_processes_that_start_cold_compile_each_kernel_once_between_them(tmp_path, expected):
    script = f"""
from solitaire_env._jit.cache import KernelCache
save = KernelCache.save_overload
KernelCache.save_overload = lambda self, *args: print("compiled") or save(self, *args)
{DEAL}"""
    processes = [start_python("-c", script, SOLITAIRE_CACHE_DIR=str(tmp_path)) for _ in range(3)]
    outputs, errors = zip(*(process.communicate() for process in processes), strict=True)
    assert all(output.endswith(expected) for output in outputs)
    assert "".join(outputs).count("compiled") == len([*tmp_path.glob("*.kernel")]) == 2
    assert "compiling the rules for this machine, once (about 3 s)" in "".join(errors)


@pytest.mark.slow
def test_one_command_compiles_every_kernel():
    script = """
import gc
from solitaire_agents._commands.compile import main
from solitaire_env._jit.tuned import Entry
main(["--workers", "1"])
print([entry.__name__ for entry in gc.get_objects() if isinstance(entry, Entry) and not entry.overloads])"""
    left = set(ast.literal_eval(output_of(start_python("-c", script)).splitlines()[1]))
    assert left == {name for name in left if name.startswith("step_mixed") and "tokens" not in name}  # which never run


def test_a_changed_callee_is_compiled_anew(tmp_path, expected):
    shutil.copytree(ROOT / "solitaire_env", tmp_path / "solitaire_env")
    assert output_of(start_python("-c", DEAL, cwd=tmp_path)) == expected
    hashing = tmp_path / "solitaire_env" / "_jit" / "hashes.py"
    hashing.write_text(hashing.read_text().replace("bits, 31)", "bits, 7)"))
    assert output_of(start_python("-c", DEAL, cwd=tmp_path)) != expected


def test_it_works_where_nothing_can_be_written(tmp_path, expected):
    # Permissions don't bind root, but nobody can make a folder inside a file.
    (tmp_path / "home").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "SOLITAIRE_CACHE_DIR"), str(tmp_path / "home" / "cache"))
    package = shutil.copytree(ROOT / "solitaire_env", tmp_path / "site" / "solitaire_env")
    before = sorted(package.rglob("*"))
    assert output_of(start_python("-B", "-c", DEAL, cwd=package.parent, **nowhere)) == expected
    assert sorted(package.rglob("*")) == before


def test_bounds_checks_are_on_in_these_tests():
    assert os.environ["NUMBA_BOUNDSCHECK"] == "1"
    board = Game("klondike", 0)._board
    board.packed = board.packed.copy()
    board.packed["piles"] = 17
    with pytest.raises(IndexError):
        board.legal_moves()


STEP_AND_SOLVE = """
from solitaire_env import Game, SolitaireVectorEnv, solve
envs = SolitaireVectorEnv("klondike", 2)
envs.reset(seed=0)
print(envs.step(envs.action_masks().argmax(axis=1))[0].sum(), solve(Game("klondike", 1_000_002)))
"""


@pytest.mark.slow
def test_kernels_are_compiled_even_where_numba_is_told_not_to(tmp_path):
    disabled = start_python("-c", STEP_AND_SOLVE, NUMBA_DISABLE_JIT="1", SOLITAIRE_CACHE_DIR=str(tmp_path))
    assert output_of(disabled) == output_of(start_python("-c", STEP_AND_SOLVE))


def test_a_change_to_a_file_with_no_kernel_in_it_is_noticed_too(tmp_path):
    shutil.copytree(ROOT / "solitaire_env", tmp_path / "solitaire_env")
    script = "from solitaire_env._jit.cache import _PACKAGE, _digest_of; print(_digest_of(_PACKAGE, '**/*.py'))"
    before = output_of(start_python("-c", script, cwd=tmp_path))
    with (tmp_path / "solitaire_env" / "_families" / "talon" / "__init__.py").open("a") as file:
        file.write("search_key = settled_key\n")
    assert output_of(start_python("-c", script, cwd=tmp_path)) != before
