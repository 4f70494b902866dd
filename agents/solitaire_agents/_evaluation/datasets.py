"""`export_dataset`: a report's games as a Minari dataset."""

import contextlib
import dataclasses
import itertools
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import gymnasium
import numpy as np

from solitaire_agents._evaluation.log import Log, Record, name_of
from solitaire_agents._evaluation.roles import runs_by_method
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._versions import versions
from solitaire_env import Rules, Simulator, SolitaireEnv, SolitaireError, load_rules
from solitaire_env._for_agents import listed_name
from solitaire_env._plumbing.errors import check_choice, check_keys, needs_extra, warn
from solitaire_env._plumbing.files import PathLike, blame

DATASET_FORMAT = 1
_GAMES_AT_ONCE = 128
_OPTIONS = ("actions", "repeats", "observation", "peek", "reward", "step_limit")


@dataclasses.dataclass(frozen=True)
class ExportedDataset:
    """What `export_dataset` wrote. The dataset's metadata has the same, under "solitaire_env".

    Attributes:
        dataset_id: For `minari.load_dataset`.
        path: Its folder.
        episodes: The games in it.
        steps: The actions in those.
        left_out: The games that these actions cannot express, or that had no move.
        teacher_peeks: Whether the agent that played them saw unseen cards.
    """

    dataset_id: str
    path: Path
    episodes: int
    steps: int
    left_out: int
    teacher_peeks: bool


def export_dataset(
    report: PathLike,
    dataset_id: str,
    *,
    agent: str | None = None,
    game: str | None = None,
    on_progress: Callable[[float, str], object] | None = None,
    **env_options: Any,
) -> ExportedDataset:
    """Turn one agent's games in a report into a Minari dataset. It needs the `minari` extra.

    Each episode has observations, actions, rewards and endings, `action_mask` in its infos, and the options that reset
    the recovered environment to its start. A game that the agent gave up ends as truncated. The dataset appears
    whole or not at all, so an export that was killed can simply be run again.

    Args:
        report: The report's folder.
        dataset_id: Such as "solitaire/klondike/hint-v0". It goes in Minari's folder, `MINARI_DATASETS_PATH`.
        agent: Whose games, if the report has several agents. A method's name gives those of all its runs.
        game: Which game's, if the report has several.
        on_progress: Called with the share done and a few words.
        env_options: Any of an environment's `actions`, `repeats`, `observation`, `peek`, `reward` and `step_limit`.

    Returns:
        What was written.

    Raises:
        SolitaireError: If the id is taken or malformed, or no game can be expressed. Nothing is then left behind.
        OSError: If the disk is full, or the dataset would pass a limit on the size of files.
    """
    with needs_extra("minari"):
        import h5py  # noqa: F401 (which Minari would ask for only halfway)
        import minari  # noqa: F401

    check_keys("export_dataset's options", env_options, _OPTIONS)
    path, log = dataset_path(dataset_id), Log.finished(report, of_games=True)
    game, split = _only("game", game, log.settings["games"]), log.settings.get("split")
    rules, agents = load_rules(log.settings["games"][game]["rules"]), log.settings["games"][game]["agents"]
    agent = _only("agent", agent, agents | runs_by_method(agents))
    runs = {name: run for name, run in agents.items() if agent in (name, run.get("method"))}
    total, peeks = len(runs) * log.size, any(run["peeks"] for run in runs.values())
    env = SolitaireEnv(rules, **env_options)
    env_options = {name: env.env_options[name] for name in env_options}  # as plain values, which JSON can hold
    if split in ("test", "mixed"):
        warn("these games are of test deals, so whatever learns from them must not be scored on those")

    teacher = f"{agent}, which {'peeks at unseen cards' if peeks else 'is fair'}"
    facts = {"format": DATASET_FORMAT, "game": game, "agent": agent, "teacher_peeks": peeks, "versions": versions()}
    facts |= {"split": split, "env_options": env_options}
    records = (record for record in log.records() if record["game"] == game and record["agent"] in runs)
    about = {"algorithm_name": agent, "description": f"Games of {rules.title}, played by {teacher}."}
    with new_dataset(dataset_id, _recoverable_env(rules, env_options, env.layout.step_limit), about) as storage:
        with blame(report):
            for done, episodes in _episodes(env, records):
                append_episodes(storage, episodes)
                (on_progress or (lambda share, words: None))(done / total, f"{done:,} of {total:,} games")
        episodes_kept, steps = int(storage.total_episodes), int(storage.total_steps)
        if episodes_kept == 0:
            raise SolitaireError(
                f"these actions can express none of {agent}'s games: try actions='moves', repeats=True"
            )
        storage.update_metadata({"solitaire_env": facts | {"left_out": total - episodes_kept}})
    return ExportedDataset(dataset_id, path, episodes_kept, steps, total - episodes_kept, peeks)


def _only(what: str, given: str | None, known: Any) -> str:
    if given is None and len(known) > 1:
        raise SolitaireError(f"say which {what} to export: {', '.join(known)}")
    return next(iter(known)) if given is None else given if given in known else check_choice(what, given, [*known])


def _recoverable_env(rules: Rules, options: Mapping[str, Any], step_limit: int) -> gymnasium.Env[Any, Any]:
    """One whose spec holds all that it takes to make it again, even without a user's rules file."""
    name = listed_name(rules)
    specs = (spec for spec in gymnasium.registry.values() if spec.namespace == "Solitaire" and spec.version == 0)
    built_in = [spec.id for spec in specs if spec.kwargs.get("rules", "") == name]
    given: dict[str, Any] = {} if built_in else {"rules": rules.to_dict()}
    given["max_episode_steps"] = step_limit  # which changes no episode, but d3rlpy's loader needs it
    return gymnasium.make([*built_in, "Solitaire/Custom-v0"][0], disable_env_checker=True, **given, **options)


def _episodes(env: SolitaireEnv, records: Iterator[Record]) -> Iterator[tuple[int, Iterator[Any]]]:
    """A few games at a time, with how many that makes. Each episode is made only as it is written."""
    simulator, done = Simulator(env.rules, **env.env_options), 0
    while some := list(itertools.islice(records, _GAMES_AT_ONCE)):
        starts, done = [Start.of_record(record) for record in some], done + len(some)
        lines = actions_for(simulator, env, starts, [record["moves"] for record in some])
        yield done, filter(None, map(_episode, itertools.repeat(env), starts, lines, some))


def _episode(env: Any, start: Start, actions: list[int] | None, record: Record) -> Any:
    from minari.data_collector import EpisodeBuffer

    if not actions:
        return None
    # As text, since Minari stores no lists of lists among an episode's options.
    options = {"position": start.game(env.rules).board_text()} if start.position else {"deal": start.number}
    observation, info = env.reset(options=start.reset_options())
    steps = [env.step(action) for action in actions]
    observations, rewards, terminations, truncations, infos = zip(*steps, strict=True)
    if any(terminations[:-1]) or any(truncations[:-1]):
        return None
    if any(each["illegal"] for each in infos) or infos[-1]["home"] != record["home"]:
        raise SolitaireError(f"{name_of(record)} does not replay as it is recorded")
    return EpisodeBuffer(
        options=options,
        observations=np.stack([observation, *observations]),
        actions=np.array(actions),
        rewards=list(rewards),
        terminations=list(terminations),
        truncations=[*truncations[:-1], not terminations[-1]],
        infos={key: np.array([each[key] for each in (info, *infos)]) for key in ("action_mask", "home", "is_success")},
    )


def actions_for(
    simulator: Simulator, env: SolitaireEnv, starts: Sequence[Start], lines: Sequence[list[str]]
) -> list[list[int] | None]:
    """None for a line that these actions cannot express. Both have the same options.

    Most lines are spelt just as their actions would spell them, which is quick to match for many games at once.
    Any other takes the environment's own translation, which also sees through shuffling.
    """
    found: list[list[int]] = [[] for _ in lines]
    places, strays = [0] * len(lines), []
    games = [game for game, line in enumerate(lines) if line]
    states = simulator.start([starts[game].position or starts[game].number for game in games])
    while games:
        children = simulator.successors(states)
        spelt = simulator.moves_of(states[children.parents], children.actions)
        longest: dict[int, tuple[int, int]] = {}  # by game, how many moves and which child
        for child, (parent, moves) in enumerate(zip(children.parents.tolist(), spelt, strict=True)):
            game = games[parent]
            if lines[game][places[game] : places[game] + len(moves)] == moves:
                longest[game] = max(longest.get(game, (0, 0)), (len(moves), child))
        strays += [game for game in games if game not in longest]
        for game, (length, child) in longest.items():
            places[game] += length
            found[game].append(int(children.actions[child]))
        games = [game for game in longest if places[game] < len(lines[game])]
        states = children.states[np.array([longest[game][1] for game in games], int)]
    return [_translated(env, starts[game], lines[game]) if game in strays else own for game, own in enumerate(found)]


def _translated(env: SolitaireEnv, start: Start, line: list[str]) -> list[int] | None:
    env.reset(options=start.reset_options())
    try:
        return env.actions_of(line)
    except SolitaireError:
        game = start.game(env.rules)
        for move in line:  # a line that is not even legal is a damaged report's
            game.play(move)
        return None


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
