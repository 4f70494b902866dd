import os
import signal
import zlib
from pathlib import Path

# These are read when Numba and the maths libraries load. Commands that tests start inherit them.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
# The cache hashes the package's sources, and the toy family lies outside it.
TOY_FAMILY = zlib.crc32((Path(__file__).parent / "support" / "aces_up.py").read_bytes())
os.environ["SOLITAIRE_CACHE_DIR"] = str(Path(__file__).parent.parent / ".pytest_cache" / f"kernels-{TOY_FAMILY}")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import hypothesis
import pytest

from support.chat_server import KEY, serving

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the commands that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    """Keeps the window's saved game and settings away from the user's own."""
    monkeypatch.setenv("SOLITAIRE_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def peer_cases():
    if "SOLITAIRE_PEER_CASES" not in os.environ:
        pytest.skip("set SOLITAIRE_PEER_CASES to a folder of cases recorded from other programs")
    return Path(os.environ["SOLITAIRE_PEER_CASES"])
