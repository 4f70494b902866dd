import re

import pytest

import solitaire_agents
import solitaire_env
from solitaire_env import CATALOGUE, GAMES, Game
from solitaire_env._envs.registry import id_of
from support.helpers import ROOT, start_python

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in blocks(page, "toml"):  # the first line names the file
        (tmp_path / text.split()[1]).write_text(text)
    names = {}
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")([\w./-]*)(?:#([\w-]+))?[)"]', page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", GAMES)
def test_the_gallery_has_each_games_rules_as_they_are(name):
    gallery = " ".join((ROOT / "docs" / "reference" / "gallery.md").read_text(encoding="utf-8").split())
    assert f"(gallery/{name}.png) {Game(name, 0).describe().splitlines()[0]}" in gallery


def test_the_catalogue_has_every_game_and_its_id():
    page = (ROOT / "docs" / "reference" / "catalogue.md").read_text(encoding="utf-8")
    assert [name for name in CATALOGUE if f"| {name}, {id_of(name)} |" not in page] == []


def test_the_site_builds_with_every_public_name_and_loads_nothing_from_other_hosts(tmp_path):
    build = start_python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path, cwd=ROOT)
    errors = build.communicate()[1]
    assert build.returncode == 0, errors
    api = (tmp_path / "reference" / "api.html").read_text(encoding="utf-8")
    for package in (solitaire_env, solitaire_agents):
        assert [name for name in package.__all__ if f'id="{package.__name__}.{name}"' not in api] == []
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'<(?:script|link|img)[^>]*="(?:https?:)?//', page.read_text(encoding="utf-8")), page
