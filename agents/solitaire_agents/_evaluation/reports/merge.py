"""`merge_reports`: joining reports on separate deals."""

from collections.abc import Sequence

from solitaire_agents._evaluation.log import GAMES, MISTAKES, SETTINGS, SUMMARY, ReportFolder, reading_report
from solitaire_agents._evaluation.reports.ledger import Ledger
from solitaire_agents._evaluation.reports.reuse import other_servers
from solitaire_agents._evaluation.reports.settings import Settings, difference_in_play, first_difference
from solitaire_agents._evaluation.reports.views import write_report
from solitaire_agents._evaluation.starts import in_order
from solitaire_agents._evaluation.summary import Summary, summarise
from solitaire_agents._policies.loader import BUILT_IN_AGENTS
from solitaire_env import SolitaireError
from solitaire_env._plumbing.files import PathLike


def merge_reports(reports: Sequence[PathLike], out: PathLike) -> Summary:
    """Join finished reports that differ only in their deals.

    Args:
        reports: Two or more reports' folders.
        out: A new folder for the joined report.

    Returns:
        What its `summary.json` holds.

    Raises:
        SolitaireError: If a report lacks any game, or they overlap or differ in anything else. Nothing is written.
    """
    folders = [ReportFolder(report) for report in reports]
    if len(folders) < 2:
        raise SolitaireError("merging needs at least two reports")
    settings = _joined_settings(folders, [_whole_settings(folder) for folder in folders])
    merged = ReportFolder(out)
    with merged.held() as earlier, reading_report(out):
        if earlier is not None and (difference := difference_in_play(earlier, settings)):
            raise SolitaireError(f"it holds another evaluation ({difference}): choose another --out")
        if earlier is None:
            merged.begin(settings)
        for name in (GAMES, MISTAKES) if settings["mistakes"] else (GAMES,):
            records = (record for folder in (*folders, merged) for record in folder.records(name))
            merged.write_in_order(name, records, Ledger(settings).place_of)
        for folder in folders:
            merged.copy_transcripts_from(folder)
        merged.begin(settings)
        return write_report(merged, summarise(settings, Ledger.of(merged, settings), merged))


def _whole_settings(folder: ReportFolder) -> Settings:
    folder.read(SUMMARY)
    settings = folder.read(SETTINGS)
    with reading_report(folder.path):
        if "benchmark" in settings:
            raise SolitaireError("it is a benchmark's, whose deals are fixed")
        if "deals" not in settings:
            raise SolitaireError("it played a positions file, and only reports on deals can be merged")
        Ledger.of(folder, settings).check_whole(folder)
        return settings


def _joined_settings(folders: Sequence[ReportFolder], each: Sequence[Settings]) -> Settings:
    first, notes = each[0], [note for settings in each for note in settings["notes"]]
    for folder, settings in zip(folders, each, strict=True):
        difference = difference_in_play({**settings, "deals": first["deals"]}, first)
        release, first_release = settings["versions"]["solitaire-env"], first["versions"]["solitaire-env"]
        if difference := difference or first_difference(release, first_release, "the version of solitaire-env"):
            raise SolitaireError(f"{folder.path} does not match {folders[0].path}: {difference}")
        for game, described in first["games"].items():
            for name, doubt in other_servers(settings["games"][game]["agents"], described["agents"]).items():
                notes.append(f"Some replies of {name} were given with {doubt}.")
    agents = {name: agent for game in first["games"].values() for name, agent in game["agents"].items()}
    unknown = [name for name, agent in agents.items() if name not in BUILT_IN_AGENTS and not agent["training"]]
    notes += [f"Merged from {len(each)} reports, taking {name} to be the same agent in each." for name in unknown]
    deals = in_order([span for settings in each for span in settings["deals"]], "the reports overlap")
    return {**first, "deals": deals, "notes": list(dict.fromkeys(notes))}
