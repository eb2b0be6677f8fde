"""Every example, and every page's Python blocks, run as written."""

import doctest
import importlib
import re
from pathlib import Path

import pytest
from helpers import python

from bellgym.experiments import load_study
from bellgym.experiments.tuning.plan import load_plan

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
    is_tutorial = path.name == "tutorial.md"
    if path.suffix == ".md":
        (tmp_path / "page.py").write_text("\n".join(blocks(path, "python")), "utf-8")
        path = tmp_path / "page.py"
    finished = python(path, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr
    if is_tutorial:
        promised = re.findall(r"^print\(.*\)  # (.*)", path.read_text("utf-8"), re.MULTILINE)
        assert set(promised) <= set(finished.stdout.splitlines())


def modules_with_examples():
    for package in ("bellgym", "agents", "envs", "wrappers"):
        for path in sorted((ROOT / package).rglob("*.py")):
            if ">>>" in path.read_text("utf-8"):
                parts = path.relative_to(ROOT).with_suffix("").parts
                name = ".".join(parts if package == "bellgym" else ("bellgym", *parts))
                yield name.removesuffix(".__init__")


@pytest.mark.parametrize("name", sorted(set(modules_with_examples())))
def test_the_examples_in_docstrings_print_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(importlib.import_module(name), globs={}):
        runner.run(example)
    assert runner.tries > 0
    assert runner.failures == 0


def test_the_readme_links_to_files_that_exist():
    """The site's build checks the links in docs/."""
    paths = re.findall(r"\]\(([\w./-]+)[#)]", (ROOT / "README.md").read_text("utf-8"))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_studies_to_tune_load(tmp_path):
    for text in blocks(ROOT / "docs/tuning.md", "toml"):
        (tmp_path / "study.toml").write_text(text)
        assert all(method.space.ranges for method in load_plan(tmp_path / "study.toml").methods)


def test_the_studies_load(tmp_path):
    for page in ("experiments", "n-step"):
        (tmp_path / f"{page}.toml").write_text(blocks(ROOT / f"docs/{page}.md", "toml")[0])
    for path in (*tmp_path.glob("*.toml"), *ROOT.glob("benchmarks/studies/*.toml")):
        assert len(load_study(path).settings) > 1
