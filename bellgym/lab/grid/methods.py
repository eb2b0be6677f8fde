"""The methods and the shaping that the Grid view offers, found in the library's own lists."""

import inspect
from typing import Any

from bellgym import agents, wrappers
from bellgym.agents import LinearAgent
from bellgym.experiments.names import AGENTS, WRAPPERS
from bellgym.lab.form import Form
from bellgym.lab.grid.recipe import GridAgent, Recipe
from bellgym.lab.signatures import arguments_of, ask_arguments, summary
from bellgym.planning.solvers.convergence import TEXTBOOK_METHODS
from bellgym.wrappers.shaping.single import ShapingWrapper

_CLASSES = {name: getattr(agents, class_name) for name, class_name in AGENTS.items()}
#: Every agent that learns a policy in a table. On a grid, a linear agent is one of these again.
LEARNERS: dict[str, Any] = {
    name: cls
    for name, cls in _CLASSES.items()
    if issubclass(cls, GridAgent) and not issubclass(cls, LinearAgent)
}
TITLES = {name: cls.__name__ for name, cls in LEARNERS.items()}
TITLES |= {name: name.replace("_", " ").capitalize() for name in TEXTBOOK_METHODS}


def _own_arguments(wrapper: type) -> list[inspect.Parameter]:
    """Those after the env. The keyword-only ones are for other libraries' envs."""
    parameters = list(inspect.signature(wrapper).parameters.values())[1:]
    return [one for one in parameters if one.kind is not one.KEYWORD_ONLY]


#: The shaping wrappers that need nothing but numbers. A potential must lie innermost.
SHAPING: dict[str, type] = {
    name: cls
    for name, cls in ((name, getattr(wrappers, WRAPPERS[name])) for name in reversed(WRAPPERS))
    if issubclass(cls, ShapingWrapper)
    and all(one.default is not one.empty for one in _own_arguments(cls))
}
_SHAPING_LABELS = {"rdr": "Distance shaping", "bp": "Backstep penalty"}


def ask_recipe(form: Form, key: str, method: str, gamma: float, seed: int) -> Recipe:
    """The settings and the shaping of the learner whose method is the control `key`."""
    cls = LEARNERS[method]
    form.controls[key].help = summary(cls)
    settings = ask_arguments(form, cls, f"{key}.", without=["env", "gamma", "seed", "features"])
    shaping = []
    for name, wrapper in SHAPING.items():
        label = _SHAPING_LABELS.get(name, wrapper.__name__)
        if form.flag(f"{key}.{name}", label, help=summary(wrapper)):
            names = [one.name for one in _own_arguments(wrapper)]
            given = ask_arguments(form, wrapper, f"{key}.{name}.", only=names, without=["gamma"])
            discount = {"gamma": gamma} if "gamma" in arguments_of(wrapper) else {}
            shaping.append((wrapper, discount | given))
    form.explain_blank(f"{key}.rdr.bonus", "by potential")
    form.explain_blank(f"{key}.bp.penalty", "automatic")
    return Recipe(cls, {"gamma": gamma, **settings, "seed": seed}, shaping)
