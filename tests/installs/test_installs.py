"""Installing the last commit in fresh environments, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.helpers import ROOT

USE_WITHOUT_EXTRAS = """
import gymnasium, solitaire_agents, solitaire_env
from pathlib import Path
from solitaire_env import Game, hint, solve

env = gymnasium.make("Solitaire/DoubleMinerva-v0", deals="winnable", render_mode="rgb_array")
env.reset(seed=0)
env.step(0)
assert solve(env.unwrapped.game.copy()).verdict == "won" and hint(Game("double-rail", 2_000_000))
for package in (solitaire_env, solitaire_agents):
    assert "site-packages" in package.__file__ and Path(package.__file__).with_name("py.typed").exists()
"""


class Environment:
    def __init__(self, python, folder):
        self.folder, self.scripts = folder, folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
        self.install("--upgrade", "pip")

    def start(self, program, *arguments, **variables):
        variables = {**os.environ, "SOLITAIRE_CACHE_DIR": str(self.folder / "cache"), **variables}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([self.scripts / program, *arguments], cwd=self.folder, env=variables, **streams)

    def run(self, *command, status=0):
        process = self.start(*command)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def install(self, *requirements):
        self.run("python", "-m", "pip", "install", *requirements)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(["git", "clone", "-q", ROOT, folder], check=True)
    subprocess.run([sys.executable, "-m", "build"], cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl"))


def find_python(version):
    from_pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob(f"versions/{version}.*/bin/python")
    return next(from_pyenv, None) or shutil.which(f"python{version}") or pytest.skip(f"needs Python {version}")


@pytest.mark.parametrize(("version", "source"), [("3.11", "git"), ("3.12", "wheel"), ("3.13", "wheel")])
def test_without_extras(version, source, wheel, tmp_path):
    environment = Environment(find_python(version), tmp_path)
    environment.install(wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    environment.run("python", "-c", USE_WITHOUT_EXTRAS)
    flags = "--deals 4 --split validation --solver-positions 5000 --mistakes --workers 2 --out report"
    assert "solver" in environment.run("solitaire-evaluate", *flags.split())
    for program, extra in (("solitaire-train", "train"), ("solitaire-play", "render")):
        (message,) = environment.run(program, status=1).splitlines()
        assert f"pip install '.[{extra}]'" in message


def test_with_the_train_extra_and_eight_cold_starts_at_once(wheel, tmp_path):
    environment = Environment(sys.executable, tmp_path)
    environment.install("-c", ROOT / "constraints.txt", f"{wheel}[train]")
    script = (
        "import solitaire_env as s; env = s.SolitaireEnv('minerva'); env.reset(seed=0); print(env.step(0)[0].sum())"
    )
    processes = [environment.start("python", "-c", script) for _ in range(8)]
    outputs = {process.communicate()[0].splitlines()[-1] for process in processes}
    assert [process.returncode for process in processes] == [0] * 8
    assert outputs == {environment.run("python", "-c", script).strip()}

    environment.run("solitaire-train", "--game", "klondike", "--steps", "20000", "--out", "mine")
    assert "mine" in environment.run("solitaire-evaluate", "--game", "klondike", "--agents", "mine", "--split", "train")


def test_the_lowest_versions_that_we_claim(wheel, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [listed for extra, listed in project["optional-dependencies"].items() if extra != "dev"]
    claimed = [requirement for listed in (project["dependencies"], *extras) for requirement in listed]
    lowest = ["==".join(re.match(r"([\w\[\]-]+)>=([\d.]+)", requirement).groups()) for requirement in claimed]
    environment = Environment(find_python("3.11"), tmp_path)
    if index := os.environ.get("TORCH_INDEX"):
        environment.install("--index-url", index, *(pin for pin in lowest if pin.startswith("torch==")))
    environment.install(*lowest, wheel, "pytest", "pytest-xdist", "hypothesis")
    tests = [ROOT / "tests" / folder for folder in ("release", "agents", "envs", "files", "window")]
    environment.run("pytest", "-n", "auto", "-p", "no:cacheprovider", *tests)


def test_with_plain_pygame_pictures_work_and_a_window_says_what_to_install(wheel, tmp_path):
    environment = Environment(sys.executable, tmp_path)
    environment.install(wheel, "pygame", "pillow")
    environment.run("python", "-c", USE_WITHOUT_EXTRAS + "assert env.render().ndim == 3")
    environment.run("solitaire-play", "--watch", "greedy", "--gif", "game.gif")
    assert "pip install pygame-ce" in environment.run("solitaire-play", status=1).splitlines()[-1]
