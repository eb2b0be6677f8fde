"""The pages of the API reference: one for each public package, the envs and the commands."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import griffe
import gymnasium

import bellgym

# Public names that are in no package's __all__.
VECTOR_WRAPPERS = ["BackstepPunishment", "PotentialShaping", "RewardDistanceReduction"]
BUILDING_BLOCKS = {
    "core.jit": ["kernel", "inlined"],
    "core.random": ["uniform", "below", "normal"],
    "core.world": ["World", "Outcome", "known_layer"],
    "agents.protocols": ["Experience", "Values", "Policy", "Update", "highest", "step_from"],
    "agents.runtime.memory": ["Memory"],
    "agents.parts.lists": ["GrowingList"],
    "planning.transitions": ["Transition"],
}
# These families share deep base classes, so each class shows only the members that it adds.
OWN_MEMBERS_ONLY = ("bellgym.agents", "bellgym.envs", "bellgym.wrappers", "bellgym.sb3")
# Where that would show too much or too little, the members are named here.
MEMBERS = {
    "Agent": "learn learn_episodes predict save load prepare settings num_timesteps "
    "episode_returns episode_lengths fused unfused_layer on_pause",
    "DiscreteAgent": "predict weights observations grows value_store behavior update_rule "
    "new_values looks_back",
    "Predictor": "v v_values weights importance",
    "Memory": "array scratch growing_list random pause",
    **dict.fromkeys(["TabularAgent", "LinearAgent"], "q q_values"),
    **dict.fromkeys(["ActorCritic", "Reinforce"], "v v_values"),
    **dict.fromkeys(["PSRL", "RMax", "UCBVI"], "planned_q"),
}


class Page(NamedTuple):
    title: str
    opening: str
    entries: dict[str, griffe.Object]

    @property
    def file(self) -> str:
        return f"reference/{self.title.lower().replace(' ', '-')}.md"

    def markdown(self) -> str:
        entries = [_directive(name, entry) for name, entry in self.entries.items()]
        return "\n\n".join([f"# {self.title}", self.opening, *entries]) + "\n"


def _directive(name: str, entry: griffe.Object) -> str:
    if not entry.docstring:
        sys.exit(f"The public name {entry.path} needs a docstring.")
    classes = [entry, *entry.mro()] if entry.is_class else []
    text = "".join(cls.docstring.value for cls in classes if cls.docstring)
    options = {
        "heading": name,
        "toc_label": name,
        "inherited_members": not entry.path.startswith(OWN_MEMBERS_ONLY),
        # Nobody calls the constructor of a result.
        "merge_init_into_class": "Args:" in text or "Attributes:" not in text,
    }
    if name in MEMBERS:
        options |= {"members": MEMBERS[name].split(), "inherited_members": True}
    return f"::: {entry.path}\n    options: {json.dumps(options)}"


def pages() -> list[Page]:
    """The source is read and not imported, so the extras need not be installed."""
    root = griffe.load("bellgym", search_paths=[Path(bellgym.__file__).parents[1]])
    found = [_environments(root)]
    for module, names in [*_packages(root), (root["wrappers.vector"], VECTOR_WRAPPERS)]:
        listed = {entry.path for page in found for entry in page.entries.values()}
        entries = {
            name: module[name].final_target if module[name].is_alias else module[name]
            for name in sorted(names, key=str.lower)
            if not module[name].is_module and module[name].canonical_path not in listed
        }
        if entries:
            found.append(Page(module.path, module.docstring.value, entries))
    return [*found, _building_blocks(root), _commands()]


def _packages(package: griffe.Module) -> Iterator[tuple[griffe.Module, list[str]]]:
    """A package and all those within it, each with its `__all__`."""
    yield package, package.exports or []
    for _, member in sorted(package.members.items()):
        if not member.is_alias and member.is_module and member.is_init_module:
            yield from _packages(member)


def _environments(root: griffe.Module) -> Page:
    opening = "Make one with `gym.make(id, ...)`, or many copies with `bellgym.make_vec`."
    entries = {
        name: root.modules_collection[gymnasium.spec(name).entry_point.replace(":", ".")]
        for name in sorted(bellgym.ENV_IDS)
    }
    return Page("Environments", opening, entries)


def _building_blocks(root: griffe.Module) -> Page:
    opening = "These are for writing [a method](../extending.md) or [an env](../extending-envs.md)."
    entries = {
        name: root[module][name] for module, names in BUILDING_BLOCKS.items() for name in names
    }
    return Page("Building blocks", opening, entries)


def _commands() -> Page:
    typer = [sys.executable, "-X", "utf8", "-m", "typer", "bellgym.cli", "utils", "docs"]
    text = subprocess.check_output([*typer, "--name", "bellgym"], encoding="utf-8")
    return Page("Commands", text[text.index("\n## ") :], {})  # without the list of commands
