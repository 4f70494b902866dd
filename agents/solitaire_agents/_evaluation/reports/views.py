"""The files that show a summary: writing them, and checking that they still show it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from solitaire_agents._evaluation.formats import as_csv, as_latex, as_markdown
from solitaire_agents._evaluation.log import CSV, FIGURES, LATEX, MARKDOWN, PAGE, SUMMARY, ReportFolder
from solitaire_agents._evaluation.reports.page import as_html, figures_for, is_page_of
from solitaire_agents._evaluation.summary import Summary
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import warn
from solitaire_env._plumbing.extras import MissingExtraError
from solitaire_env._plumbing.files import as_text, write_atomically, write_json


def write_report(folder: ReportFolder, summary: Summary) -> Summary:
    write_json(folder.path / SUMMARY, summary)
    figures = _figure_files(summary)
    if figures:
        (folder.path / FIGURES).mkdir(exist_ok=True)
    page = as_html(summary, {name: content for (name, kind), content in figures.items() if kind == "svg"})
    files: dict[str, str | bytes] = {CSV: as_csv(summary), MARKDOWN: as_markdown(summary), LATEX: as_latex(summary)}
    files |= {PAGE: page} | {f"{FIGURES}/{name}.{kind}": content for (name, kind), content in figures.items()}
    write_views(folder.path, files)
    return summary


def write_views(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        try:
            write_atomically(folder / name, content)
        except OSError as error:
            warn(f"{error.strerror}, so it is missing or out of date. Close it, and run the same command again.")


def _figure_files(summary: Summary) -> dict[tuple[str, str], bytes]:
    names = figures_for(summary)
    try:
        from solitaire_agents._evaluation.figures import draw_figures
    except MissingExtraError as error:
        if names != ["win-rates"]:  # which only repeats the tables
            warn(f"the report has no figures: {error}")
        return {}
    return {(name, kind): content for name, kind, content in draw_figures(summary, names)}


def check_report(folder: ReportFolder, summary: Summary) -> None:
    checks = {
        CSV: lambda text: text == as_written(as_csv(summary)),
        MARKDOWN: lambda text: text == as_written(as_markdown(summary)),
        LATEX: lambda text: text == as_written(as_latex(summary)),
        PAGE: lambda text: is_page_of(summary, text, as_written),
    }
    check_views(folder.path, checks)


def check_views(folder: Path, checks: Mapping[str, Callable[[str], bool]]) -> None:
    for name, follows in checks.items():
        if (folder / name).exists() and not follows(as_written((folder / name).read_bytes().decode(errors="replace"))):
            raise SolitaireError(f"{name} does not follow from {SUMMARY}")


def as_written(text: str) -> str:
    return as_text(text).replace("\r\n", "\n")  # git may change line ends
