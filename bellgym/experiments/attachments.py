"""The files that a study's env options name. They are read once, and travel with every job."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym.envs.grid.generators import GENERATORS
from bellgym.envs.grid.loading import LAYOUT_NAMES, load_layout
from bellgym.experiments.content import Place, dotted
from bellgym.experiments.regret import model_digest
from bellgym.planning import Model

_LONGEST_PATH = 1000


class FileContent(NamedTuple):
    """A file that is written out again wherever the run takes place."""

    name: str
    content: bytes


class Attachment(NamedTuple):
    """What stands in for a file's name, and the digest by which a folder notices a change."""

    value: Any
    digest: str


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _map(path: Path, shape: Any, legend: Any, with_unknown: bool) -> Attachment:
    """A ROS map is two files, so maps travel already loaded."""
    layout = load_layout(path, shape=shape, legend=legend)
    content = repr((layout.tiles.shape, layout.frame)).encode() + layout.tiles.tobytes()
    if with_unknown:  # Otherwise unexplored cells are walls like any other.
        content += np.asarray(layout.unknown, bool).tobytes()
    return Attachment(layout, _sha256(content))


def _whole_file(path: Path) -> Attachment:
    content = path.read_bytes()
    return Attachment(FileContent(path.name, content), _sha256(content))


def _scene(source: Path | dict[str, Any], folder: Path, needs_ends: bool) -> Attachment:
    """A scene may name a URDF file, and that its meshes, so it too travels loaded."""
    from bellgym.envs.arm.scene import load_scene  # Most studies need none of the robotics.

    scene = load_scene(source, folder=folder, needs_ends=needs_ends)
    files = [source, *scene.files] if isinstance(source, Path) else scene.files
    return Attachment(scene, _sha256(b"".join(file.read_bytes() for file in files)))


def _model(path: Path) -> Attachment:
    model = Model.load(path)
    return Attachment(model, model_digest(model))


def _later_layouts(changes: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(changes, dict):
        yield from ((("changes", step), layout) for step, layout in changes.items())
    elif isinstance(changes, list):
        for index, pair in enumerate(changes):
            if isinstance(pair, list) and len(pair) == 2:
                yield ("changes", index, 1), pair[1]


class Files:
    """Reads the files of one study, whose paths start from `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[str, Attachment] = {}

    def named_in(self, options: dict[str, Any]) -> dict[Place, Attachment]:
        """An attachment for each place in an env's options that names a file."""
        is_generated = isinstance(first := options.get("layout"), str) and first in GENERATORS
        read_map = partial(
            _map,
            shape=None if is_generated else options.get("shape"),
            legend=options.get("legend"),
            with_unknown="unknown" in options,
        )
        read_scene = partial(
            _scene, folder=self._folder, needs_ends=options.get("id") != "ArmReach-v0"
        )
        maps = [(("layout",), first), *_later_layouts(options.get("changes"))]
        wanted: list[tuple[Place, Any, Callable[[Path], Attachment]]] = [
            *((place, name, read_map) for place, name in maps),
            (("track",), options.get("track"), _whole_file),
            (("scene",), options.get("scene"), read_scene),
        ]
        if options.get("id") == "TabularMDP-v0":
            wanted.append((("model",), options.get("model"), _model))
        found = {
            place: self._once(partial(read, path))
            for place, name, read in wanted
            if (path := self._path(place, name))
        }
        if isinstance(written_out := options.get("scene"), dict):
            scene = self._once(partial(read_scene, written_out))
            found |= {("scene",): scene} if scene.value.files else {}
        return found

    def _once(self, read: partial[Attachment]) -> Attachment:
        if (key := repr(read)) not in self._read:
            self._read[key] = read()
        return self._read[key]

    def _path(self, place: Place, name: Any) -> Path | None:
        if not isinstance(name, str) or name in LAYOUT_NAMES:
            return None
        if "\n" in name or len(name) > _LONGEST_PATH:
            return None
        if (path := self._folder / name).is_file():
            return path
        if Path(name).is_file():
            raise ValueError(
                f"{dotted(place)} {name!r} is not in {self._folder}. A path starts from the study "
                "file's folder, or from the one that its key files_from names."
            )
        return None
