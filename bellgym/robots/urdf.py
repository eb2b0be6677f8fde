"""Reading URDF and SRDF files."""

import math
import re
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import PathLike, read_text
from bellgym.robots import shapes
from bellgym.robots.description import UNLIMITED, Description, Joint, Mimic, in_tree_order
from bellgym.robots.meshes import Packages, find_mesh, read_mesh
from bellgym.robots.xml_files import parse_xml

MAX_MEGABYTES, MAX_LINKS, MAX_SHAPES, MAX_TRIANGLES = 8, 500, 2000, 4_000_000
_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed")
_THINNEST = 1e-9
#: Comments, which ROS lets hold "--"; raw text; and the line that names an encoding, now undone.
_ASIDES = re.compile(r"<!--.*?(-->|\Z)|<!\[CDATA\[.*?(]]>|\Z)|<\?xml.*?(\?>|\Z)", re.DOTALL)


def _has_macros(root: Element) -> bool:
    """A leftover macro in a part that only a simulator or a viewer reads does no harm."""
    parts = [*root.findall("joint"), *root.findall("link/collision")]
    values = [value for part in parts for x in part.iter() for value in x.attrib.values()]
    elements = [*root, *root.findall("link/*"), *(x for part in parts for x in part.iter())]
    prefixes = [f"{key[6:]}:" for key, x in root.items() if key[:6] == "xmlns:" and "xacro" in x]
    has_calls = any(x.tag.startswith(("xacro:", *prefixes)) for x in elements)
    return has_calls or any("${" in x or "$(" in x for x in values)


def _robot_element(path: Path) -> Element:
    text = _ASIDES.sub(lambda aside: "\n" * aside[0].count("\n"), read_text(path, MAX_MEGABYTES))
    if _has_macros(root := parse_xml(text.encode(), path)):
        raise ValueError(
            f"{path} is a xacro file, which is a program and is not run here. Expand it first: "
            f"xacro {path.name} > robot.urdf"
        )
    if root.tag != "robot":
        raise ValueError(f"{path} must hold a <robot> element; it holds <{root.tag}>.")
    return root


def _text(element: Element, path: str, attribute: str, default: str | None = None) -> str:
    found = element.find(path)
    if (text := default if found is None else found.get(attribute, default)) is None:
        raise ValueError(f"<{element.tag if path == '.' else path}> needs its {attribute!r}.")
    return text.strip()


def _numbers(
    element: Element, path: str, attribute: str, count: int, default: str | None = None
) -> list[float]:
    text = _text(element, path, attribute, default)
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers, with spaces between"
        raise ValueError(f"{attribute}={text!r} must be {wanted}.")
    return numbers


def _origin(element: Element) -> Floats:
    return shapes.transform(*(_numbers(element, "origin", x, 3, "0 0 0") for x in ("xyz", "rpy")))


def _shape(collision: Element, folder: Path, packages: Packages) -> shapes.Shape:
    if len(found := collision.findall("geometry/*")) != 1:
        raise ValueError(f"<collision> needs a <geometry> with one shape; it has {len(found)}.")

    def sizes(attribute: str, count: int = 1) -> list[float]:
        given = _numbers(found[0], ".", attribute, count)
        return [max(checks.number(attribute, size, 0, 1e6), _THINNEST) for size in given]

    match checks.one_of("A shape", found[0].tag, ["sphere", "box", "cylinder", "capsule", "mesh"]):
        case "sphere":
            return shapes.sphere(*sizes("radius"))
        case "box":
            return shapes.box(sizes("size", 3))
        case "cylinder":
            return shapes.cylinder(*sizes("radius"), *sizes("length"))
        case "capsule":
            return shapes.capsule(*sizes("radius"), *sizes("length"))
    path = find_mesh(_text(found[0], ".", "filename"), folder, packages)
    return read_mesh(path, _numbers(found[0], ".", "scale", 3, "1 1 1"))


def _joint(name: str, element: Element) -> Joint:
    kind = checks.keyword("type", _text(element, ".", "type"), _JOINT_TYPES)
    parent, child = (_text(element, end, "link") for end in ("parent", "child"))
    if kind == "fixed":
        return Joint(name, kind, parent, child, _origin(element))
    if not any(axis := tuple(_numbers(element, "axis", "xyz", 3, "1 0 0"))):
        raise ValueError("Its axis has no direction.")
    limits, mimic = UNLIMITED, None
    if element.find("mimic") is not None:
        mimic = Mimic(
            _text(element, "mimic", "joint"),
            *_numbers(element, "mimic", "multiplier", 1, "1"),
            *_numbers(element, "mimic", "offset", 1, "0"),
        )
    elif kind != "continuous":
        if element.find("limit") is None:
            raise ValueError(f"A {kind} joint needs a <limit>.")
        (low,), (high,) = (_numbers(element, "limit", end, 1, "0") for end in ("lower", "upper"))
        if low > high:
            raise ValueError(f"Its lower limit, {low:g}, is above its upper limit, {high:g}.")
        if kind == "revolute" and all(x % 1 == 0 for x in (low, high)) and 30 <= high - low <= 720:
            raise ValueError(f"Its limits, {low:g} to {high:g}, look like degrees. Give radians.")
        limits = low, high
    kind = "revolute" if kind == "continuous" else kind
    return Joint(name, kind, parent, child, _origin(element), axis, limits, mimic)


def _named(root: Element, tag: str, path: Path) -> dict[str, Element]:
    elements = root.findall(tag)
    if not 0 < len(elements) <= MAX_LINKS:
        raise ValueError(f"{path} has {len(elements):,} {tag}s; a URDF needs 1 to {MAX_LINKS}.")
    names = [_text(element, ".", "name") for element in elements]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{path} has {count} {tag}s named {name!r}.")
    return dict(zip(names, elements, strict=True))


def _exempt_pairs(path: Path, links: set[str]) -> dict[frozenset[str], str]:
    root = _robot_element(path)
    if root.find("link") is not None:
        raise ValueError(f"{path} is a URDF file, not an SRDF file.")

    def pairs(tag: str) -> set[frozenset[str]]:
        return {frozenset(_text(x, ".", end) for end in ("link1", "link2")) for x in root.iter(tag)}

    listed = pairs("disable_collisions")
    if listed and not any(pair <= links for pair in listed):
        raise ValueError(f"{path} names no pair of this robot's links. Is it another robot's?")
    for element in root.iter("disable_default_collisions"):
        listed |= {frozenset((_text(element, ".", "link"), other)) for other in links}
    return dict.fromkeys(listed - pairs("enable_collisions"), "the SRDF exempts them")


def read_urdf(path: PathLike, srdf: PathLike | None, packages: Packages) -> Description:
    """The links, with their collision shapes, and the joints of a URDF file."""
    root = _robot_element(path := Path(path))
    link_elements, joint_elements = _named(root, "link", path), _named(root, "joint", path)
    if (count := len(root.findall("link/collision"))) > MAX_SHAPES:
        raise ValueError(f"{path} has {count:,} collision shapes; the limit is {MAX_SHAPES:,}.")
    links: dict[str, list[shapes.Shape]] = {name: [] for name in link_elements}
    joints, n_triangles, where = [], 0, ""
    try:
        for name, element in joint_elements.items():
            where = f", joint {name!r}"
            joints.append(_joint(name, element))
        where = ""
        joints = in_tree_order(list(links), joints)
        for name, element in link_elements.items():
            where = f", link {name!r}"
            for collision in element.findall("collision"):
                shape = _shape(collision, path.absolute().parent, packages)
                links[name].append(shape.at(_origin(collision)))
                n_triangles += shape.n_triangles
                if n_triangles > MAX_TRIANGLES:
                    raise ValueError(f"The meshes pass the limit of {MAX_TRIANGLES:,} triangles.")
    except ValueError as error:
        raise ValueError(f"{path}{where}: {error}") from None
    exempt = {} if srdf is None else _exempt_pairs(Path(srdf), set(links))
    files = (path,) if srdf is None else (path, Path(srdf))
    return Description(root.get("name", path.stem), links, joints, exempt, files=files)
