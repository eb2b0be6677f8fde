"""The Positioning view: a cascade learns to bring a tool to its target."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bellgym.agents import Cascade
from bellgym.envs.positioning.env import PositioningEnv
from bellgym.lab.form import Form, Setup
from bellgym.lab.pacing import Pace, Steps, take_episode_lengths
from bellgym.lab.script import Call, Name, Script, making_env, part_names
from bellgym.lab.signatures import ask_arguments, explain_defaults
from bellgym.lab.view import View, action

_OF_THE_TASK = "tolerance", "rotation_deg", "noise"
_NOT_OFFERED = "env", "seed", "tolerance", "limits"
_MOST_CELLS, _MOST_STAGES = 9, 16
_WATCHED_STEPS = 40  # Of a long burst, only the last steps are drawn.


@dataclass
class _Point:
    """A point of the learning curve. It averages an eighth as many episodes as came `before` it."""

    before: int
    episodes: int = 0
    steps: int = 0

    @property
    def last(self) -> int:
        return self.before + self.episodes

    @property
    def room(self) -> int:
        return self.before // 8 + 1 - self.episodes


class PositioningView(View):
    """A cascade on the two-dimensional task, with the tool's latest episode.

    Attributes:
        agent: The cascade.
    """

    name = "positioning"
    examples: ClassVar[dict[str, Setup]] = {
        "To a thousandth, with turned motors": {"tolerance": 1e-3, "rotation_deg": 40},
        "To a millionth": {"tolerance": 1e-6, "rotation_deg": 40},
        "Motors wired backwards": {"tolerance": 1e-3, "rotation_deg": 180},
        "Five cells to a side": {"tolerance": 1e-4, "agent.cells": 5},
    }

    def build(self, form: Form, *, afresh: bool) -> None:
        """A cascade learns in moments, so every change begins afresh."""
        form.section = "Task"
        options = ask_arguments(form, PositioningEnv, "", only=_OF_THE_TASK)
        seed = form.number("seed", "Seed", 0, help="The same seed gives the same run.")
        form.section = "Cascade"
        settings = ask_arguments(form, Cascade, "agent.", without=_NOT_OFFERED) | {"seed": seed}
        if settings.get("cells", 0) > _MOST_CELLS:
            raise ValueError(f"The lab shows at most {_MOST_CELLS} cells to a side.")
        env = PositioningEnv(**options)
        agent = Cascade(env, **settings)
        if agent.n_stages > _MOST_STAGES:
            raise ValueError(
                f"That takes {agent.n_stages} stages, and the lab shows at most {_MOST_STAGES}."
            )
        explain_defaults(form, "agent.", agent.settings)
        self.env, self.agent, self._options, self._settings = env, agent, options, settings
        self._trail: list[list[float]] = []
        self._first_step, self._has_ended = 0, False
        self._curve, self._pace = [_Point(0)], Pace()

    @action
    def advance(self, steps: Steps) -> None:
        """Take so many steps, or as many as fit in a moment."""
        self._pace.run(steps, self._take)

    def _take(self, steps: int) -> int:
        if steps > _WATCHED_STEPS:
            self.agent.learn(steps - _WATCHED_STEPS)
            self._trail = []
        for _ in range(min(steps, _WATCHED_STEPS)):
            self._take_watched_step()
        self._tally_episodes()
        return steps

    def _take_watched_step(self) -> None:
        agent, copies = self.agent, self.env.copies
        agent.prepare()
        if self._has_ended or not self._trail:
            self._trail = [self.env.task.errors(copies.states[0]).tolist()]
            self._first_step = int(copies.elapsed[0])
        agent.learn(1)
        # After an episode's last step the env is reset at once. Only the agent has seen the end.
        self._trail.append(agent.learner.latest[: agent.dims].tolist())
        self._has_ended = bool(copies.elapsed[0] == 0)

    def _tally_episodes(self) -> None:
        lengths = take_episode_lengths(self.agent)
        while len(lengths):
            if not (point := self._curve[-1]).room:
                self._curve.append(point := _Point(point.last))
            some, lengths = lengths[: point.room], lengths[point.room :]
            point.episodes, point.steps = point.episodes + len(some), point.steps + int(some.sum())

    def scene(self) -> dict[str, Any]:
        agent = self.agent
        return {"radii": agent.radii, "cells": agent.cells, "tolerance": self.env.task.tolerance}

    def frame(self) -> dict[str, Any]:
        agent = self.agent
        greedy = np.take_along_axis(agent.commands, agent.q.argmax(axis=2)[..., None], axis=1)
        moves = greedy @ self.env.task.actuators.T * agent.q.any(axis=2, keepdims=True)
        return {
            "steps": agent.num_timesteps,
            "episodes": self._curve[-1].last,
            "moves": moves,
            "trail": self._trail,
            "first_step": self._first_step,
            "stage": int(agent.locate(self._trail[-1])[0]) if self._trail else None,
            "has_ended": self._has_ended,
            "curve": [(x.last, x.steps / x.episodes) for x in self._curve if x.episodes],
        }

    def python(self) -> str:
        script = Script()
        script.needs("bellgym.agents", "Cascade", *part_names(self._settings))
        script.needs("bellgym.plots", "cascade_figure")
        script.lines += [
            making_env("Positioning-v0", self._options),
            f"agent = {Call('Cascade', Name('env'), **self._settings)}",
            f"agent.learn({self.agent.num_timesteps:_})",
            'print("The last episodes took", agent.episode_lengths[-5:], "steps.")',
            'cascade_figure(agent, env).savefig("cascade.png")',
        ]
        return str(script)
