"""Judging an agent on the task's own rewards, while it trains and without disturbing it."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.classic_control import Continuous_MountainCarEnv, MountainCarEnv

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.values.legality import Legality, legality_of
from bellgym.core.errors import UnknownLayer
from bellgym.core.support import WrapsModel, implements, support
from bellgym.core.world import Env, layers
from bellgym.envs.grid.changes import ChangingMaze
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.experiments.exact_judge import ExactJudge, Measurement
from bellgym.experiments.regret import Yardstick
from bellgym.experiments.task_returns import recorder_of
from bellgym.experiments.wrapper_statistics import copy_statistics
from bellgym.planning import Model
from bellgym.planning.observations import Shown
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.sources.own_rewards import with_own_rewards

FIRST_EPISODE_SEED = 10**9  # Every agent meets the same episodes, and none has trained on them.
_LONGEST_EPISODE = 10_000  # for envs without a limit
#: These terminate only at the goal. A subclass with a `step` of its own may not.
_ENDING_AT_THE_GOAL = (MountainCarEnv.step, Continuous_MountainCarEnv.step)


class Found(NamedTuple):
    """What an earlier judge of the same env has found: a model, or that there is none."""

    model: Model | None


class Judge:
    """Measures exactly if the env has a model, or else over `episodes` fresh episodes.

    Args:
        explore: Arguments for `Model.explore`, which then finds the model or raises.

    Attributes:
        first_seed: That of the first of those episodes.
        model: The env's model, with the rewards that the task pays beneath the wrappers.
        moves_differ: Whether a wrapper gives the model other moves than the task has.
    """

    def __init__(
        self,
        env: Env,
        gamma: float,
        episodes: int,
        found: Found | None = None,
        explore: dict[str, Any] | None = None,
    ) -> None:
        self.env, self.gamma, self.episodes = env, gamma, episodes
        self.first_seed = FIRST_EPISODE_SEED
        self._recorder, self._explore = recorder_of(env), explore or {}
        self.model: Model | None = found.model if found else None
        self.moves_differ = False
        self._exact: ExactJudge | None = None
        if found is None and explore:
            explored: Any = partial(Model.explore, **explore)
            self.model = with_own_rewards(env, explored) if self._recorder else explored(env)
        elif found is None:
            with suppress(UnknownLayer):
                self.model = self._exact_model()

    @property
    def found(self) -> Found | None:
        """What exploring the env has given, or None if its model is quick to make again."""
        return (
            None if self.model and not isinstance(self.model.present, Shown) else Found(self.model)
        )

    @cached_property
    def yardstick(self) -> Yardstick | None:
        """What regret is counted against; None unless the model covers all of training."""
        if self.model is None or self._explore.keys() & {"seeds", "ignore"}:
            return None
        base = self.env.unwrapped
        if not (isinstance(base, GridWorldEnv) and isinstance(task := base.task, ChangingMaze)):
            return Yardstick([self.model])
        limit = self.model.max_steps
        phases = [replace(maze.current_model(), max_steps=limit) for maze in task.mazes]
        return None if self.moves_differ else Yardstick(phases, task.change_steps)

    def _exact_model(self) -> Model:
        if not self._recorder:
            return Model.from_env(self.env)
        if not all(implements(support(x), WrapsModel) for x in list(layers(self.env))[1:]):
            return with_own_rewards(self.env)
        return self._unshaped(Model.from_env(self.env), Model.from_env(self._recorder.env))

    def _unshaped(self, model: Model, task: Model) -> Model:
        """Nothing but its model shows that a user's compiled wrapper changes the rewards."""
        if model.table is task.table:
            return model
        moves = model.table._replace(rewards=task.table.rewards)
        pairs: Any = zip(moves, task.table, strict=True)
        self.moves_differ = not all(np.array_equal(*pair) for pair in pairs)
        return model if self.moves_differ else replace(model, table=moves, shaping=None, memo={})

    def prepare(self) -> None:
        """Solve the task now, so that one without an optimum fails before any training."""
        if self.model:
            best_optimum(self.model, self.gamma)

    def adopt_statistics(self, trained_on: Env) -> None:
        """Copy what the wrappers of the training env have gathered, and its maze as it is now."""
        if self.model is None:
            copy_statistics(trained_on, self.env)
        base, trained = self.env.unwrapped, trained_on.unwrapped
        are_grids = isinstance(base, GridWorldEnv) and isinstance(trained, GridWorldEnv)
        if self.model and are_grids and base.model_changes:  # type: ignore[attr-defined]
            base.catch_up_with(trained)  # type: ignore[attr-defined]
            self.model = self._exact_model()

    def __call__(self, agent: Any) -> Measurement:
        if self.model:
            if self._exact is None or self._exact.model is not self.model:
                self._exact = ExactJudge(self.model, self.gamma)
            return self._exact(agent)
        seeds = range(self.first_seed, self.first_seed + self.episodes)
        successes, returns = np.array([self._play(agent, seed) for seed in seeds]).T
        success = np.nan if np.isnan(successes).all() else np.nan_to_num(successes).mean()
        return Measurement(np.nan, np.nan, float(success), float(returns.mean()))

    def _play(self, agent: Any, seed: int) -> tuple[float, float]:
        observation, info = self.env.reset(seed=seed)
        total, terminated = 0.0, False
        legality = legality_of(self.env, None) if isinstance(agent, DiscreteAgent) else Legality()
        for _ in range(_LONGEST_EPISODE):
            masks = {} if (mask := legality.now(info)) is None else {"action_masks": mask}
            action = np.asarray(agent.predict(observation, deterministic=True, **masks)[0])
            step = self.env.step(action if action.ndim else action.item())
            observation, reward, terminated, truncated, info = step
            total += float(reward)
            if terminated or truncated:
                break
        if self._recorder:
            total = self._recorder.return_so_far
            self._recorder.forget()
        ends_at_the_goal = type(self.env.unwrapped).step in _ENDING_AT_THE_GOAL
        return float(info.get("is_success", terminated if ends_at_the_goal else np.nan)), total
