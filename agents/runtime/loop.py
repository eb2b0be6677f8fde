"""The one training loop. It runs compiled on envs that fuse, and as plain Python on any other."""

from typing import Any, NamedTuple, Protocol, TypeAlias

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.world import CONTINUES, World

#: One more ending, for worlds that keep a time limit of their own.
TIMES_OUT = -1

#: What a learner carries from choosing an action to learning from it: any tuple of numbers.
Decision: TypeAlias = Any

#: What came of an action: the reward, whether the episode has terminated or was truncated, and
#: the episode's and the agent's steps before it. Python makes a plain tuple far more quickly.
Feedback: TypeAlias = tuple[float, bool, bool, int, int]


class Learner(Protocol):
    def blank_decision(self) -> Decision:
        """Any decision, to show their type."""

    def decide(self, observation: Any, time: int) -> Decision:
        """Choose an action without learning, as at the start of an episode."""

    def command(self, decision: Decision) -> Any:
        """The action to send to the world."""

    def advance(self, decision: Decision, observation: Any, feedback: Feedback) -> Decision:
        """Learn from a step and, unless the episode is over, decide on the next action."""


class Position(NamedTuple):
    """Where training stands. The decision counts only if it `is_decided`."""

    decision: Decision
    is_decided: bool
    time: int
    age: int
    episode_return: float


def interact(
    world: World,
    learner: Learner,
    stop: Ints | tuple[bool],
    position: Position,
    until: int,
    limit: int,
    returns: Floats,
    lengths: Ints,
) -> tuple[Decision, bool, int, int, float, int]:
    """Learn until the time `until`, until the episodes fill `returns`, or until `stop[0]` is set.

    Returns the new position's fields, and the number of episodes that ended.
    """
    decision, is_decided, time, age, total = position
    n_episodes = 0
    while time < until and not stop[0] and n_episodes < len(returns):
        if not is_decided:
            decision, is_decided = learner.decide(world.observe(0), time), True
        is_over = False
        while time < until and not stop[0] and not is_over:
            reward, ending = world.step(0, learner.command(decision))
            terminated, truncated = ending > CONTINUES, ending == TIMES_OUT or age + 1 >= limit
            feedback = reward, terminated, truncated, age, time
            decision = learner.advance(decision, world.observe(0), feedback)
            time, age, total, is_over = time + 1, age + 1, total + reward, terminated or truncated
        if is_over:
            returns[n_episodes], lengths[n_episodes] = total, age
            world.reset(0)
            n_episodes, age, total, is_decided = n_episodes + 1, 0, 0.0, False
    return decision, is_decided, time, age, total, n_episodes


interact_fused = hot_loop(interact)
