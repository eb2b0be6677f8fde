"""The page's files, which are the same for the server and for a notebook."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent / "page"
MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


@cache
def page_files() -> dict[str, str]:
    """The text of each file, by its path within the page. `lab.css` joins all the styles."""
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in MEDIA_TYPES)
    files = {path.relative_to(_FOLDER).as_posix(): path.read_text("utf-8") for path in paths}
    styles = [name for name in files if name.endswith(".css")]
    styles.sort(key=lambda name: not name.startswith("styles/"))  # A view's own come last.
    files["lab.css"] = "\n".join(map(files.pop, styles))
    return files
