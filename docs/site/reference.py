"""The pages of the API reference: one for each public package, the envs and the commands."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import griffe
import gymnasium

import bellgym

# Public names in modules that have no __all__.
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
# What users call on an agent. Its other members are for those who write a method.
AGENT_MEMBERS = {
    "Agent": "learn learn_episodes predict save load prepare settings num_timesteps "
    "episode_returns episode_lengths fused unfused_layer on_pause",
    "DiscreteAgent": "predict weights observations grows value_store behavior update_rule "
    "new_values looks_back",
    "TabularAgent": "q q_values",
    "LinearAgent": "q q_values",
}


class Page(NamedTuple):
    title: str
    opening: str
    paths: dict[str, str]
    """Where each name is defined."""

    @property
    def file(self) -> str:
        return f"reference/{self.title.lower().replace(' ', '-')}.md"

    def markdown(self) -> str:
        entries = [_entry(name, path) for name, path in self.paths.items()]
        return "\n\n".join([f"# {self.title}", self.opening, *entries]) + "\n"


def _entry(name: str, path: str) -> str:
    options: dict[str, object] = {"heading": name, "toc_label": name}
    if name in AGENT_MEMBERS:
        options |= {"members": AGENT_MEMBERS[name].split(), "inherited_members": True}
    return f"::: {path}\n    options: {json.dumps(options)}"


def pages() -> list[Page]:
    """The source is read and not imported, so the extras need not be installed."""
    package = griffe.load("bellgym", search_paths=[Path(bellgym.__file__).parents[1]])
    found = [_environments()]
    modules = [package, *(package[name] for name in bellgym._SUBPACKAGES)]
    while modules:
        module = modules.pop(0)
        names = VECTOR_WRAPPERS if module.path == "bellgym.wrappers.vector" else module.exports
        members = [module[name] for name in sorted(names, key=str.lower)]
        modules[:0] = [member for member in members if member.is_module]
        listed = {path for page in found for path in page.paths.values()}
        paths = {
            member.name: member.canonical_path
            for member in members
            if not member.is_module and member.canonical_path not in listed
        }
        found.append(Page(module.path, module.docstring.value, paths))
    return [*found, _building_blocks(), _commands()]


def _environments() -> Page:
    opening = "Make one with `gym.make(id, ...)`, or many copies with `bellgym.make_vec`."
    ids = sorted(bellgym.ENV_IDS)
    paths = {name: gymnasium.spec(name).entry_point.replace(":", ".") for name in ids}
    return Page("Environments", opening, paths)


def _building_blocks() -> Page:
    opening = "These are for [extending](../extending.md) the library."
    paths = {
        name: f"bellgym.{module}.{name}"
        for module, names in BUILDING_BLOCKS.items()
        for name in names
    }
    return Page("Building blocks", opening, paths)


def _commands() -> Page:
    typer = [sys.executable, "-X", "utf8", "-m", "typer", "bellgym.cli", "utils", "docs"]
    text = subprocess.check_output([*typer, "--name", "bellgym"], encoding="utf-8")
    return Page("Commands", text.partition("\n")[2], {})
