"""Playing real episodes against a model, to catch a `step` that does something else."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bellgym.core.errors import UnknownLayer
from bellgym.core.keys import key_function
from bellgym.core.trials import (
    env_stamp,
    once,
    stamp,
    too_surprising,
    twin_of,
    unnoticed,
)
from bellgym.core.world import Env
from bellgym.planning.model import Model
from bellgym.planning.observations import each

_OVER = -1  # in place of a next state
_STEPS = 10_000
_LONGEST_EPISODE = 1000
_MOST_SECONDS = 10  # for an env whose steps are very slow


class _Sight(NamedTuple):
    """All that a player can tell of a step. An episode's last observation plays no part."""

    observation: Hashable
    reward: float
    terminated: bool

    def resembles(self, other: "_Sight") -> bool:
        alike = self.observation == other.observation and self.terminated == other.terminated
        return alike and math.isclose(self.reward, other.reward, rel_tol=1e-6, abs_tol=1e-9)


def _first_observation(env: Any) -> Any:
    """What `reset` shows. Old Gym gave no info beside it."""
    reply = env.reset()
    return reply[0] if isinstance(reply, tuple) and isinstance(reply[-1], dict) else reply


class Player:
    """Follows an env through the states of a model, trying each action in turn.

    Attributes:
        knows_rewards: False if the model has only the means of noisy rewards.
        may_end_late: Whether the env may end one step after it has entered a terminal state.
    """

    def __init__(self, env: Any, model: Model) -> None:
        self.env, self.model, self.knows_rewards = env, model, True
        self.may_end_late = True
        self._key = key_function(model.observation_space)
        self.starts = defaultdict(list)
        for state, key in zip(model.start_states, self._keys(model.start_states), strict=True):
            self.starts[key].append(int(state))
        self.turns: Counter[int] = Counter()
        # Pairs with the same probabilities are counted together, so that fewer steps tell more.
        self.tallies: dict[tuple[float, ...], Counter[int]] = defaultdict(Counter)
        self.examples: dict[tuple[float, ...], str] = {}
        self.ambiguous: set[tuple[float, ...]] = set()
        self.outcomes = cache(self._outcomes)

    def _keys(self, states: Any) -> Iterable[Hashable]:
        return map(self._key, each(self.model.observation_space, self.model.present(states)))

    def _outcomes(self, state: int, action: int) -> dict[_Sight, dict[int, float]]:
        """The probability of each next state, grouped by what a player would see."""
        table, found = self.model.table, defaultdict[_Sight, Any](Counter)
        entries = range(*table.entries(state, action))
        successors = table.successors[entries.start : entries.stop].astype(np.int64)
        for k, key in zip(entries, self._keys(successors), strict=True):
            ends = bool(table.endings[k])
            sight = _Sight(
                None if ends else key, float(table.rewards[k]) * self.knows_rewards, ends
            )
            found[sight][int(table.successors[k])] += float(table.probabilities[k])
        return found

    def _step(self, states: list[int]) -> list[int]:
        """The states that the env may be in after one more step; none once the episode is over."""
        state = states[0]
        legal = np.flatnonzero(self.model.action_mask[state])
        action = int(legal[self.turns[state] % len(legal)])
        self.turns[state] += 1
        observation, reward, terminated, truncated, *_ = self.env.step(action)
        paid = float(reward) * self.knows_rewards
        seen = _Sight(None if terminated else self._key(observation), paid, bool(terminated))
        following: list[int] = []
        for candidate in states:
            following += self._explain(candidate, action, seen, is_sure=len(states) == 1)
        if not following:
            shown = observation if len(repr(observation)) < 50 else "its observation"
            raise UnknownLayer(
                f"in state {state}, action {action} gave {shown}, the reward {reward} and "
                f"terminated={bool(terminated)}, which is not among the outcomes"
            )
        is_cut_off = truncated and not isinstance(truncated, dict)  # Old Gym has its info there.
        return [] if is_cut_off or _OVER in following else list(dict.fromkeys(following))

    def _explain(self, state: int, action: int, seen: _Sight, is_sure: bool) -> list[int]:
        """The next states that fit what was seen."""
        outcomes = self.outcomes(state, action)
        fitting = [sight for sight in outcomes if seen.resembles(sight)] or [
            sight
            for sight, to in outcomes.items()
            if self.may_end_late and self._ends_late(seen, sight, list(to))
        ]
        if is_sure and fitting and len(outcomes) > 1:
            chances = tuple(sum(to.values()) for to in outcomes.values())
            self.tallies[chances][list(outcomes).index(fitting[0])] += 1
            self.examples.setdefault(chances, f"state {state}, action {action}")
            if len(fitting) > 1:
                self.ambiguous.add(chances)
        return [_OVER if sight.terminated else to for sight in fitting for to in outcomes[sight]]

    def _ends_late(self, seen: _Sight, listed: _Sight, successors: list[int]) -> bool:
        """An env may enter a terminal state first, and only end with the next step."""
        keys = self._keys(np.array(successors))
        has_entered = any(
            self.model.terminal[state] and seen.resembles(_Sight(key, listed.reward, False))
            for state, key in zip(successors, keys, strict=True)
        )
        return has_entered and tuple(self.env.step(0)[1:3]) == (0, True)

    def play(self, n_steps: int = _STEPS) -> None:
        """Raise `UnknownLayer` at the first sign of a difference."""
        states: list[int] = []
        deadline = time.monotonic() + _MOST_SECONDS
        for step in range(n_steps):
            if time.monotonic() > deadline:
                break
            if not states or step % _LONGEST_EPISODE == 0:
                if (key := self._key(_first_observation(self.env))) not in self.starts:
                    raise UnknownLayer("reset() gave an observation that no start state has")
                states = [s for s in self.starts[key] if not self.model.terminal[s]]
            states = states and self._step(states)
        for chances, tally in self.tallies.items():
            counts = np.array([tally[i] for i in range(len(chances))])
            if (
                chances not in self.ambiguous
                and too_surprising(counts, counts.sum(), chances).any()
            ):
                shares = (counts / counts.sum()).round(3)
                raise UnknownLayer(
                    f"outcomes with the probabilities {np.round(chances, 3)}, as at "
                    f"{self.examples[chances]}, came in the shares {shares}"
                )


def require_agreement(env: Env, model: Model, claim: str, shared: Iterable[object] = ()) -> None:
    """Play some thousands of steps on a copy of `env`, and refuse a model that they contradict.

    Args:
        claim: What to call the model in an error.
        shared: As for `twin_of`.
    """

    def trial() -> bool:
        bare = env.unwrapped
        can_reset = "reset" not in vars(bare) and type(bare).reset is not gym.Env.reset
        if can_reset and (twin := twin_of(env, shared)) is not None:
            try:
                with unnoticed():
                    Player(twin, model).play()
            except UnknownLayer as error:
                name = type(env).__name__
                raise UnknownLayer(f"{name} does not do what {claim} says: {error}.") from None
        return True

    once((env_stamp(env), stamp((model.table, model.start))), trial)
