"""Every example, and every page's Python blocks, run as written."""

import re
from pathlib import Path

import pytest
from helpers import python

from bellgym.experiments import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "path",
    [page for page in PAGES if blocks(page, "python")] + sorted(ROOT.glob("examples/*.py")),
    ids=lambda path: path.name,
)
def test_it_runs(path, tmp_path):
    if path.suffix == ".md":
        (tmp_path / "page.py").write_text("\n".join(blocks(path, "python")), "utf-8")
        path = tmp_path / "page.py"
    finished = python(path, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_studies_load(tmp_path):
    (tmp_path / "study.toml").write_text(blocks(ROOT / "docs/experiments.md", "toml")[0])
    for path in (tmp_path / "study.toml", *ROOT.glob("benchmarks/studies/*.toml")):
        assert len(load_study(path).settings) > 1
