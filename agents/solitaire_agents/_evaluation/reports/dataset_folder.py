"""Writing a Minari dataset so that it appears whole or not at all."""

import contextlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import gymnasium

from solitaire_env import SolitaireError

_DATASET_ID = re.compile(r"(?:[-\w]{2,}/)*[-\w]+-v[0-9]+", re.ASCII)  # Minari refuses a namespace of one letter
_EPISODES_AT_ONCE = 16
_EPISODE_OVERHEAD = 1 << 16  # bytes, for HDF5's indexes


def dataset_path(dataset_id: str) -> Path:
    """Where a new dataset of this id would go. Minari takes any folder that holds a `data` for a dataset."""
    from minari.storage import get_dataset_path

    if not isinstance(dataset_id, str) or not _DATASET_ID.fullmatch(dataset_id):
        raise SolitaireError(f"a dataset's id looks like 'solitaire/klondike/hint-v0', not {dataset_id!r}")
    if "data" in dataset_id.lower().split("/"):
        raise SolitaireError(f"Minari cannot list its datasets if a namespace is named 'data', as in {dataset_id}")
    path = Path(get_dataset_path(dataset_id)).absolute()  # Minari cannot size the files under a relative path
    for namespace in path.parents[: dataset_id.count("/")]:
        if (namespace / "data").exists():
            raise SolitaireError(f"{dataset_id} would be inside the dataset in {namespace}: choose another id")
    if path.exists():
        raise SolitaireError(f"the dataset {dataset_id} is already in {path}: choose another id, or delete that one")
    return path


@contextlib.contextmanager
def new_dataset(dataset_id: str, env: gymnasium.Env[Any, Any], metadata: dict[str, Any]) -> Iterator[Any]:
    """Minari's storage for a draft, which becomes the dataset if the block ends without an error."""
    import minari
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces

    path, namespace = dataset_path(dataset_id), dataset_id.rpartition("/")[0]
    with _draft_of(path, dataset_id) as draft:
        storage = MinariStorage.new(draft / "data", env.observation_space, env.action_space, env.spec)
        storage.update_metadata({"dataset_id": dataset_id, "minari_version": minari.__version__, **metadata})
        yield storage
        for part in (draft / "data").iterdir():
            with part.open("rb+") as file:
                os.fsync(file.fileno())
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        draft.rename(path)


@contextlib.contextmanager
def _draft_of(path: Path, dataset_id: str) -> Iterator[Path]:
    """An empty folder beside the dataset's, which Minari does not list, and which only this export writes to."""
    hidden = path.with_name(f".{path.name}.part")
    try:
        hidden.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(hidden / "lock")
        lock.acquire(blocking=False)
        try:
            shutil.rmtree(hidden / "draft", ignore_errors=True)  # left by a kill
            (hidden / "draft").mkdir()
            yield hidden / "draft"
        finally:
            lock.release()
            shutil.rmtree(hidden, ignore_errors=True)
    except filelock.Timeout:
        raise SolitaireError(f"the dataset {dataset_id} is being written by another export") from None
    except OSError as error:
        raise OSError(error.errno, f"cannot write the dataset {dataset_id}: {error.strerror or error}") from error


def append_episodes(storage: Any, episodes: Iterator[Any]) -> None:
    """HDF5 crashes the process when a write fails, so a plain write first shows that its file has room to grow."""
    (path,) = storage.data_path.glob("*.hdf5")
    while some := list(itertools.islice(episodes, _EPISODES_AT_ONCE)):
        size = sum(array.nbytes for episode in some for array in (episode.observations, *episode.infos.values()))
        with path.open("ab") as file:
            end = file.tell()
            file.write(bytes(2 * size + len(some) * _EPISODE_OVERHEAD))  # arrays are padded to whole chunks
            file.truncate(end)
        storage.update_episodes(some)
