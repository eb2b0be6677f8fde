"""A Griffe extension that fits our docstrings, which are written for `help()`, to the site."""

import re
from collections.abc import Iterator

import griffe

_ARGUMENT = re.compile(r"^    (\w+): .*(?:\n        .*)*", re.M)
_ARGS = re.compile(r"\n\nArgs:\n((?:    .*\n?)*?)(?=\n\n|\Z)")


class ForTheSite(griffe.Extension):
    def __init__(self, links: dict[str, str]) -> None:
        """`links` has the path of each public name."""
        self.links = links

    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        documented = [found for found in _objects(pkg) if found.docstring]
        texts = [_with_inherited_arguments(found) for found in documented]
        for found, text in zip(documented, texts, strict=True):
            text = re.sub(r"^Example:$", "Examples:", text, flags=re.M)
            text = re.sub(r"^## (.*)\n+", r"**\1.** ", text, flags=re.M)  # an env's headings
            found.docstring.value = re.sub(r"`([\w-]+)(\([^`]*)?`|`[^`]*`", self._link, text)

    def _link(self, code: re.Match[str]) -> str:
        is_name = code[1] in self.links and (code[1][0].isupper() or "_" in code[1])
        return f"[{code[0]}][{self.links[code[1]]}]" if is_name else code[0]


def _objects(parent: griffe.Object) -> Iterator[griffe.Object]:
    for member in parent.members.values():
        if not member.is_alias:
            yield member
            yield from _objects(member)


def _with_inherited_arguments(found: griffe.Object) -> str:
    """A docstring whose `Args:` also has the arguments that only a base class describes."""
    text = found.docstring.value
    if not found.is_class:
        return text
    described = {
        argument[1]: argument[0]
        for cls in reversed([found, *found.mro()])
        if cls.docstring and (section := _ARGS.search(cls.docstring.value))
        for argument in _ARGUMENT.finditer(section[1])
    }
    lines = [described[each.name] for each in found.parameters if each.name in described]
    if not lines:
        return text
    section = "\n\nArgs:\n" + "\n".join(lines)
    place = _ARGS.search(text) or re.search(r"(?=\n\n\w+:\n)|\Z", text)
    return text[: place.start()] + section + text[place.end() :]
