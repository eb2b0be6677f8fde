"""Kernels that stand between a user's compiled code and ours, which trusts every number."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Bools, Floats
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random
from bellgym.core.spaces import Numbering
from bellgym.core.users_code import is_ours
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, Outcome, World
from bellgym.planning.transitions import Dynamics, Transition

#: Compiled code can only raise constant messages, so it leaves the numbers for one here.
REPORT = np.zeros(3)


class Mistake(ValueError):
    """A user's kernel has broken its contract. The message is filled in from `REPORT`."""

    def __init__(self, template: str) -> None:
        super().__init__(template.format(*(f"{number:.15g}" for number in REPORT)))


def has_users_code(kernels: Any) -> bool:
    """Whether a nest of kernels holds one that is not ours."""
    if type(kernels) is not tuple and not is_ours(type(kernels)):
        return True
    return any(has_users_code(part) for part in kernels if isinstance(part, tuple))


@inlined
def _note(report: Floats, first: Any, second: Any, third: Any) -> None:
    report[0], report[1], report[2] = first, second, third


@inlined
def _is_ending(ending: Any) -> bool:
    return bool((ending == CONTINUES) | (ending == FAILS) | (ending == SUCCEEDS))


@kernel
class GuardedDynamics(NamedTuple):
    """A user's dynamics, with every transition checked."""

    inner: Dynamics
    terminal: Bools
    report: Floats

    def checked(self, state: int, action: int, transition: Transition) -> Transition:
        successor, reward, ending = transition
        if not (0 <= successor < len(self.terminal) and successor == int(successor)):
            _note(self.report, state, action, successor)
            raise Mistake("The dynamics lead from state {}, action {} to {}, which is no state.")
        if not math.isfinite(reward):
            _note(self.report, state, action, reward)
            raise Mistake("At state {}, action {} the reward is {}. Rewards must be finite.")
        if not _is_ending(ending):
            _note(self.report, state, action, ending)
            raise Mistake(
                "At state {}, action {} the ending is {}, and not CONTINUES, FAILS or SUCCEEDS."
            )
        if ending == CONTINUES and self.terminal[int(successor)]:
            _note(self.report, state, action, successor)
            raise Mistake(
                "The dynamics lead from state {}, action {} to the terminal state {}, so the "
                "ending must be FAILS or SUCCEEDS."
            )
        return Transition(int(successor), float(reward), int(ending))

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        return self.checked(state, action, self.inner.sample(state, action, rng))

    def n_outcomes(self, state: int, action: int) -> int:
        return self.inner.n_outcomes(state, action)

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        probability, transition = self.inner.outcome(state, action, k)
        if probability == 0:  # It never happens, wherever it would lead.
            return 0.0, Transition(state, 0.0, CONTINUES)
        return float(probability), self.checked(state, action, transition)


@kernel
class Numbers(NamedTuple):
    """The whole numbers below `size`."""

    size: int

    def holds(self, value: Any, report: Floats) -> bool:
        if 0 <= value < self.size and value == int(value):
            return True
        _note(report, value, 1, self.size - 1)
        return False

    def refuse_action(self) -> None:
        raise Mistake("wrap_world passed the action {0} inward, but actions run from 0 to {2}.")

    def refuse_observation(self) -> None:
        raise Mistake("A world gave the observation or state {0}, but those run from 0 to {2}.")


@kernel
class Vectors(NamedTuple):
    """The vectors of `size` finite numbers."""

    size: int

    def holds(self, value: Any, report: Floats) -> bool:
        total = 0.0
        for axis in range(len(value)):
            total += value[axis]
        if len(value) == self.size and math.isfinite(total):
            return True
        _note(report, total, len(value), self.size)
        return False

    def refuse_action(self) -> None:
        raise Mistake(
            "wrap_world passed an action of {1} numbers with the sum {0} inward, but an action "
            "is {2} finite numbers."
        )

    def refuse_observation(self) -> None:
        raise Mistake(
            "A world gave an observation or state of {1} numbers with the sum {0}, but it must "
            "be {2} finite numbers."
        )


@kernel
class GuardedWorld(NamedTuple):
    """A world with everything checked that goes in or comes out."""

    inner: World
    actions: Any
    observations: Any
    states: Any
    report: Floats

    def reset(self, i: int) -> None:
        self.inner.reset(i)

    def step(self, i: int, action: Any) -> Outcome:
        if not self.actions.holds(action, self.report):
            self.actions.refuse_action()
        reward, ending = self.inner.step(i, action)
        if not (math.isfinite(reward) and _is_ending(ending)):
            _note(self.report, reward, ending, 0)
            raise Mistake(
                "A world's step gave the reward {} and the ending {}. The reward must be finite, "
                "and the ending CONTINUES, FAILS or SUCCEEDS."
            )
        return Outcome(float(reward), int(ending))

    def state(self, i: int) -> Any:
        state = self.inner.state(i)
        if not self.states.holds(state, self.report):
            self.states.refuse_observation()
        return state

    def observe(self, i: int) -> Any:
        observation = self.inner.observe(i)
        if not self.observations.holds(observation, self.report):
            self.observations.refuse_observation()
        return observation


def elements_of(space: spaces.Space[Any]) -> Numbers | Vectors:
    """The elements of a space, in the form that a world gives and takes them."""
    if Numbering.suits(space):
        return Numbers(Numbering(space).size)
    return Vectors(math.prod(space.shape or ()))


def guarded(world: World, owner: Any, states: Array, n_states: int) -> World:
    """A world that is held to the spaces of its owner, a task or a layer.

    Args:
        states: Those of the task's copies.
        n_states: How many there can be, if they are numbers.
    """
    valid_states = Numbers(n_states) if states.ndim == 1 else Vectors(states.shape[1])
    actions, observations = elements_of(owner.action_space), elements_of(owner.observation_space)
    return GuardedWorld(world, actions, observations, valid_states, REPORT)
