"""How a learner is made: its method, its settings and its shaping."""

import math
from dataclasses import dataclass, replace
from typing import Any

from bellgym.agents import ActorCritic
from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.agents.bases.policy_gradient import PolicyGradientAgent
from bellgym.core.world import Env
from bellgym.lab.script import Call, Name
from bellgym.lab.signatures import arguments_of
from bellgym.planning import Model

GridAgent = ActionValueAgent | PolicyGradientAgent


@dataclass(frozen=True)
class Recipe:
    """An agent's class and settings, and its shaping wrappers from the inside out."""

    method: type[GridAgent]
    settings: dict[str, Any]
    shaping: list[tuple[type, dict[str, Any]]]

    def require_suitable(self, model: Model) -> None:
        """Refuse at once what the agent could only find out by learning, since we know the map."""
        if "average_rate" in self.settings and self.method is ActorCritic and model.is_episodic:
            raise ValueError("average_rate is for tasks that never end, but this one has an end.")
        bound, highest = self.settings.get("max_reward", math.inf), model.table.rewards.max()
        if bound < highest and not self.shaping:
            raise ValueError(f"max_reward is {bound:g}, but this map can pay {highest:g}.")

    def shaped(self, env: Env) -> Env:
        """An env inside the wrappers."""
        for wrapper, arguments in self.shaping:
            env = wrapper(env, **arguments)
        return env

    def shaped_in_script(self) -> Any:
        """The same as an expression, for a variable `env`."""
        shaped: Any = Name("env")
        for wrapper, arguments in self.shaping:
            shaped = Call(wrapper.__name__, shaped, **arguments)
        return shaped

    def changes_to(self, other: "Recipe") -> dict[str, Any] | None:
        """The settings to assign to turn this agent into the other, if that can be done."""
        names = self.settings.keys() | other.settings.keys()
        changed = {name for name in names if self.settings.get(name) != other.settings.get(name)}
        fixed, defaults = {"gamma", *self.method.fixed_settings}, arguments_of(self.method)
        if replace(other, settings=self.settings) != self or changed & fixed or len(changed) > 1:
            return None
        return {name: other.settings.get(name, defaults[name].default) for name in changed}
