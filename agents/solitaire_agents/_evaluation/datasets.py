"""`export_dataset`: a report's games as a Minari dataset."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from solitaire_agents._evaluation.log import GAMES, SUMMARY, ReportFolder, reading_report
from solitaire_agents._evaluation.play.records import Record, name_of
from solitaire_agents._evaluation.reports.dataset_folder import append_episodes, dataset_path, new_dataset
from solitaire_agents._evaluation.reports.line_actions import actions_for
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._versions import versions
from solitaire_env import Rules, Simulator, SolitaireEnv, SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_choice, check_keys, warn
from solitaire_env._plumbing.extras import needs_extra
from solitaire_env._plumbing.files import PathLike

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
    path, folder = dataset_path(dataset_id), ReportFolder(report)
    summary = folder.read(SUMMARY)
    with reading_report(report):
        game = _only("game", game, summary["games"])
        rules, agents = load_rules(summary["games"][game]["rules"]), summary["games"][game]["agents"]
        agent = _only("agent", agent, [*agents, *summary["games"][game].get("methods", {})])
        runs = {name: run for name, run in agents.items() if agent in (name, run.get("method"))}
        total, peeks = sum(run["played"] for run in runs.values()), any(run["peeks"] for run in runs.values())
    env = SolitaireEnv(rules, **env_options)
    env_options = {name: env.env_options[name] for name in env_options}  # as plain values, which JSON can hold
    if summary.get("split") in ("test", "mixed"):
        warn("these games are of test deals, so whatever learns from them must not be scored on those")

    teacher = f"{agent}, which {'peeks at unseen cards' if peeks else 'is fair'}"
    facts = {"format": DATASET_FORMAT, "game": game, "agent": agent, "teacher_peeks": peeks, "versions": versions()}
    facts |= {"split": summary.get("split"), "env_options": env_options}
    records = (record for record in folder.records(GAMES, game) if record["agent"] in runs)
    about = {"algorithm_name": agent, "description": f"Games of {rules.title}, played by {teacher}."}
    with new_dataset(dataset_id, _recoverable_env(rules, env_options, env.layout.step_limit), about) as storage:
        with reading_report(report):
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
    specs = (spec for spec in gymnasium.registry.values() if spec.namespace == "Solitaire" and spec.version == 0)
    built_in = [spec.id for spec in specs if rules.built_in and spec.kwargs.get("rules") == rules.built_in]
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
