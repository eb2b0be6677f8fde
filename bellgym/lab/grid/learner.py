"""A real agent on its own copy of the map, and the record of all that was done to it."""

from functools import cached_property
from typing import Any, cast

import numpy as np

from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.lab.grid.contestant import Beliefs, Contestant
from bellgym.lab.grid.problem import Problem
from bellgym.lab.grid.recipe import Recipe
from bellgym.lab.grid.updates import step_and_explain
from bellgym.lab.pacing import take_episode_lengths
from bellgym.lab.script import Call, Script, making_env, part_names, source
from bellgym.planning.model import model_of
from bellgym.wrappers import Audit, audit_shaping
from bellgym.wrappers.shaping.single import shaping_layers


class Learner(Contestant):
    """An agent that learns on the problem."""

    unit = "step"

    def __init__(self, problem: Problem, recipe: Recipe, title: str) -> None:
        super().__init__(problem)
        recipe.require_suitable(problem.model)
        self.recipe, self.title = recipe, title
        self.agent = recipe.method(
            recipe.shaped(GridWorldEnv(**problem.options)), **recipe.settings
        )
        self.initial_score = recipe.settings.get("initial_q", 0.0)
        self._beginning = problem.options, recipe
        #: After so many steps, the agent's attribute of this name was given this value.
        self._history: list[tuple[int, str, Any]] = []
        self._episodes, self._episode_is_under_way, self._has_failed = 0, False, False

    @property
    def env(self) -> GridWorldEnv:
        """The agent's env, without its shaping."""
        return cast(GridWorldEnv, self.agent.env.unwrapped)

    def can_become(self, fresh: "Learner") -> bool:
        """Whether it has learned something that it could keep with another's map and settings."""
        spaces = [(x.problem.maze.tiles.shape, x.agent.n_actions) for x in (self, fresh)]
        is_assignable = self.recipe.changes_to(fresh.recipe) is not None
        if fresh.env.model_changes and fresh.problem.options != self.problem.options:
            return False  # A new env would go back to the first of its mazes.
        return self.steps > 0 and not self._has_failed and is_assignable and spaces[0] == spaces[1]

    def turn_into(self, fresh: "Learner") -> "Learner":
        """Take on the map and settings of a learner that it `can_become`."""
        try:
            for name, value in (self.recipe.changes_to(fresh.recipe) or {}).items():
                setattr(self.agent, name, value)
                self._record(name, value)
        except ValueError:  # What it has learned does not suit the new setting.
            return fresh
        if fresh.problem.options != self.problem.options:
            self.agent.env, self._episode_is_under_way = fresh.agent.env, False
            self._record("env", fresh.problem.options)
        self.recipe, self.explanation = fresh.recipe, None
        self.follow(fresh.problem)
        return self

    def follow(self, problem: Problem) -> None:
        """Be judged on another problem from now on."""
        if problem is not self.problem:
            self.problem = problem
            vars(self).pop("audit", None)

    def _record(self, name: str, value: Any) -> None:
        if name == "env" and self._history and self._history[-1][:2] == (self.steps, name):
            self._history.pop()
        self._history.append((self.steps, name, value))

    def advance(self, steps: int, explain: bool) -> None:
        self.explanation = None
        try:
            if explain:
                self.explanation = step_and_explain(self.agent, self.problem)
            else:
                self.agent.learn(steps)
        except ValueError:
            self._has_failed = True  # No program could go on from here.
            raise
        finally:
            self.steps, self._episode_is_under_way = self.agent.num_timesteps, True
            self._episodes += len(take_episode_lengths(self.agent))

    @property
    def _potential(self) -> Any:
        """Φ of any potential-based shaping, by which the learned values are too low."""
        for layer in shaping_layers(self.agent.env):
            if layer.shaping_gamma is not None and (shaping := model_of(layer).shaping):
                return shaping.potential
        return None

    def beliefs(self) -> Beliefs:
        agent, potential = self.agent, self._potential
        if isinstance(agent, ActionValueAgent):
            scores = np.asarray(agent.q)
            values = scores.max(axis=1)
        else:
            values, scores = agent.v, agent.all_rows()
        return Beliefs(values if potential is None else values + potential, scores)

    @cached_property
    def audit(self) -> Audit | None:
        """What the shaping does to the optimum, if there is any."""
        if not self.recipe.shaping:
            return None
        return audit_shaping(self.recipe.shaped(self.problem.env), self.problem.gamma)

    def introduction(self) -> dict[str, Any]:
        return super().introduction() | {"audit": self.audit}

    def details(self) -> dict[str, Any]:
        return {
            "episodes": self._episodes,
            "at": int(self.env.copies.states[0]) if self._episode_is_under_way else None,
            "symbol": "Q" if isinstance(self.agent, ActionValueAgent) else "θ",
            "adds_potential": self._potential is not None,
        }

    def picture(self, inspected: int) -> dict[str, Any]:
        shown = super().picture(inspected)
        if shown["adds_potential"] and isinstance(self.agent, ActionValueAgent):
            shown |= {"symbol": "Q+Φ", "scores": shown["scores"] + self._potential[inspected]}
        return shown

    def script(self, name: str) -> Script:
        script, (options, first), done = Script(), self._beginning, 0
        script.needs("bellgym.agents", first.method.__name__, *part_names(first.settings))
        script.needs("bellgym.wrappers", *(wrapper.__name__ for wrapper, _ in first.shaping))
        shaped = first.shaped_in_script()
        script.lines += [
            making_env("GridWorld-v0", options),
            f"{name} = {Call(first.method.__name__, shaped, **first.settings)}",
        ]
        for steps, attribute, value in self._history:
            if steps > done:
                script.lines.append(f"{name}.learn({steps - done:_})")
            if attribute == "env":
                script.lines.append(making_env("GridWorld-v0", value))
                value = shaped
            script.needs("bellgym.agents", *part_names(value))
            script.lines.append(f"{name}.{attribute} = {source(value)}")
            done = steps
        if self.steps > done or not self.steps:
            note = "" if self.steps else "  # or as many steps as you like"
            script.lines.append(f"{name}.learn({self.steps - done:_}){note}")
        script.lines.append(f"{name}_gap = bellgym.evaluate({name}, env).gap")
        if self.recipe.shaping:
            script.lines.append(f"print(bellgym.audit_shaping({name}.env, {name}.gamma))")
        return script
