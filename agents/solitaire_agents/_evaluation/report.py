"""The files that show a summary: writing them, and checking that they still show it.

A report of any format must verify for good, so whatever a later format adds is drawn only where a summary holds it.
"""

from solitaire_agents._evaluation.page import as_html, is_page_of
from solitaire_agents._evaluation.report_folder import CSV, MARKDOWN, PAGE, SUMMARY, ReportFolder
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tables import as_csv, as_markdown
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import warn
from solitaire_env._plumbing.files import as_text, write_atomically, write_json


def write_report(folder: ReportFolder, summary: Summary) -> Summary:
    write_json(folder.path / SUMMARY, summary)
    for name, render in ((CSV, as_csv), (MARKDOWN, as_markdown), (PAGE, as_html)):
        try:
            write_atomically(folder.path / name, render(summary))
        except OSError as error:
            warn(f"{error.strerror}, so it is missing or out of date. Close it, and run the same command again.")
    return summary


def check_report(folder: ReportFolder, summary: Summary) -> None:
    def plain(text: str) -> str:
        return as_text(text).replace("\r\n", "\n")  # git may change line ends

    def same_table(stored: str, rendered: str) -> bool:
        if summary["format"] == 1:  # whether a carriage return got quoted depended on the Python version
            stored, rendered = stored.replace('"', ""), rendered.replace('"', "")
        return stored == plain(rendered)

    checks = {
        CSV: lambda text: same_table(text, as_csv(summary)),
        MARKDOWN: lambda text: text == plain(as_markdown(summary)),
        PAGE: lambda text: is_page_of(summary, text, plain),
    }
    for name, follows in checks.items():
        path = folder.path / name
        if path.exists() and not follows(plain(path.read_bytes().decode(errors="replace"))):
            raise SolitaireError(f"{name} does not follow from {SUMMARY}")
