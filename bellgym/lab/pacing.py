"""Learning in bursts that are short enough for the page to stay lively."""

import time
from collections.abc import Callable
from typing import Annotated, TypeAlias

import msgspec

from bellgym.agents import Agent
from bellgym.core.arrays import Ints

Steps: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
_BURST_SECONDS = 0.04


def take_episode_lengths(agent: Agent) -> Ints:
    """Empty an agent's record of episodes, which at full speed would soon fill the memory."""
    lengths = agent.episode_lengths
    agent._record.clear()
    return lengths


class Pace:
    """Takes many steps in few calls, and finds out how many one call can take."""

    def __init__(self) -> None:
        self._stride = 1

    def run(self, steps: int, take: Callable[[int], int]) -> None:
        """Take up to so many steps. `take(n)` takes at most n of them, and says how many."""
        end = time.perf_counter() + _BURST_SECONDS
        while steps > 0 and (began := time.perf_counter()) < end:
            if not (taken := take(min(steps, self._stride))):
                return
            steps -= taken
            if time.perf_counter() - began > _BURST_SECONDS / 2:
                self._stride = max(1, taken // 2)
            elif taken == self._stride:
                self._stride *= 2
