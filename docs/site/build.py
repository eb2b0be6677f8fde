"""Build the manual as a site that needs no server and no internet.

The pages in docs/ are plain Markdown, written to be read in the repository. This script copies them
to build/manual, adds the API reference and the source files that they link to, and runs Zensical.
A broken link fails the build.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import reference
import yaml

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent
ROOT = DOCS.parent
BUILD = ROOT / "build/manual"
PAGES = BUILD / "pages"
SITE = BUILD / "site"


def write(name: str, text: str) -> str:
    (PAGES / name).parent.mkdir(parents=True, exist_ok=True)
    (PAGES / name).write_text(text, "utf-8")
    return name


def add_source(path: Path) -> str:
    """Add a page that shows a file or folder from outside docs/, and return its name."""
    name = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        files = sorted(path.glob("*.py"))
        body = "\n".join(f"- [{file.name}]({Path(add_source(file)).name})" for file in files)
    else:
        body = f"````{path.suffix[1:]}\n{path.read_text('utf-8')}````"
    text = f"---\nsearch: {{exclude: true}}\n---\n\n# `{name}`\n\n{body}\n"
    return write(f"source/{name.replace('/', '-')}.md", text)


def for_the_site(page: Path, homes: dict[str, str]) -> str:
    """A page's text, with links to the source's pages and from public names to the reference."""

    def convert(match: re.Match[str]) -> str:
        if match["outside"]:
            return f"[{match['label']}]({add_source(ROOT / match['outside'])})"
        if match["name"] in homes:
            return f"[{match[0]}]({homes[match['name']]})"
        return match[0]

    to_keep = r"^```(?s:.*?)^```|^#.*|\[[^\[\]]*\]\([^)]*\)"
    outside = r"\[(?P<label>[^\[\]]*)\]\(\.\./(?P<outside>[^)]*)\)"
    code = r"`(?:bellgym\.)?(?P<name>[\w-]*)(?:\([^`]*)?`|`[^`]*`"
    return re.sub(f"{outside}|{to_keep}|{code}", convert, page.read_text("utf-8"), flags=re.M)


def navigation() -> list[dict[str, list[dict[str, str]]]]:
    """The sections of the home page, each with the pages that its list items begin with."""
    home = (DOCS / "index.md").read_text("utf-8")
    item = re.compile(r"^- \[(.*?)\]\(([\w-]+\.md)\)", re.M)
    unlisted = {page.name for page in DOCS.glob("*.md")} - {name for _, name in item.findall(home)}
    if unlisted != {"index.md"}:
        sys.exit(f"List these pages in docs/index.md: {sorted(unlisted - {'index.md'})}")
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", home, re.M)
    return [
        {title: [{label: name} for label, name in item.findall(text)]} for title, text in sections
    ]


def let_search_start_from_a_file() -> None:
    """Browsers start no worker from a file: address, so hand them the search's code as a blob."""
    [worker] = SITE.glob("assets/javascripts/workers/search.*.js")
    blob = f"URL.createObjectURL(new Blob([{json.dumps(worker.read_text('utf-8'))}]))"
    script = f"window.Worker = class extends Worker {{ constructor() {{ super({blob}) }} }}"
    (SITE / "iframe-worker.js").write_text(script, "utf-8")


def main() -> None:
    shutil.rmtree(BUILD, ignore_errors=True)
    shutil.copytree(DOCS / "images", PAGES / "images")
    shutil.copy(HERE / "style.css", PAGES)

    api = reference.pages()
    # Where two pages have the same name, as the wrappers do, the first one counts.
    public = {name: (page, entry) for page in api[::-1] for name, entry in page.entries.items()}
    homes = {name: f"{page.file}#{entry.path}" for name, (page, entry) in public.items()}
    for path in DOCS.glob("*.md"):
        write(path.name, for_the_site(path, homes))
    entries = [{page.title: write(page.file, page.markdown())} for page in api]

    settings = yaml.safe_load((HERE / "settings.yml").read_text("utf-8"))
    settings["nav"] = [{"Manual": [{"Home": "index.md"}, *navigation()]}, {"Reference": entries}]
    links = {name: entry.path for name, (_, entry) in public.items()}
    options = settings["plugins"]["mkdocstrings"]["handlers"]["python"]["options"]
    options["extensions"] = [{str(HERE / "docstrings.py"): {"links": links}}]
    (BUILD / "zensical.yml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
    zensical = [sys.executable, "-m", "zensical", "build", "--strict", "-f", "zensical.yml"]
    if subprocess.run(zensical, cwd=BUILD).returncode:
        sys.exit("The manual did not build.")
    let_search_start_from_a_file()
    print(f"The manual is at {(SITE / 'index.html').as_uri()}")


if __name__ == "__main__":
    main()
