"""Opening what a release stored."""

import json
import tarfile
from pathlib import Path

import pytest

from solitaire_agents import train
from support.helpers import ROOT
from support.reports import lines_of

QUICK = {"split": "validation", "hint_positions": 100, "solver_positions": 3000}


def stored_by(release):
    """A fixture that has each of a module's tests run in a copy of that release's files."""

    @pytest.fixture(autouse=True)
    def stored(tmp_path, monkeypatch):
        with tarfile.open(ROOT / "tests" / "release" / f"stored-{release}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        monkeypatch.chdir(tmp_path)

    return stored


def assert_resumes(folder):
    before = lines_of(Path(folder, "metrics.jsonl"))
    result = train(json.loads(Path(folder, "run.json").read_text())["config"] | {"resume": True})
    after = lines_of(Path(folder, "metrics.jsonl"))
    assert result.done == 1 and after[: len(before)] == before and after[-1]["steps"] >= 4000 > before[-1]["steps"]
