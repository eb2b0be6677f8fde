"""No mistake in a user's own dynamics crashes the interpreter, or passes in silence."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest

from bellgym import solve
from bellgym.agents import QLearning
from bellgym.core.jit import kernel
from bellgym.core.random import uniform
from bellgym.core.world import CONTINUES, SUCCEEDS, known_layer
from bellgym.envs import FiniteEnv, FiniteTask, NativeVectorEnv
from bellgym.planning.transitions import Transition

NONE, OVERSHOOTS, UNDERSHOOTS, SUM, NAN, ENDING, GOES_ON, UNFAIR, UNLISTED, RARE = range(10)


@kernel
class Ladder(NamedTuple):
    """The manual's example with a choice of mistakes, so that one compilation serves them all."""

    top: int
    mistake: int
    cost: np.ndarray

    def n_outcomes(self, state, action):
        return 1 + action

    def outcome(self, state, action, k):
        rung = 0 if k else state + 1 + 2 * action
        rung = rung if self.mistake == OVERSHOOTS else min(rung, self.top)
        mistake = self.mistake if state == 8 and action == 1 and k == 0 else NONE
        ending = SUCCEEDS if rung == self.top and mistake != GOES_ON else CONTINUES
        return 0.75 if mistake == SUM else 1 / (1 + action), Transition(
            -1 if mistake == UNDERSHOOTS else rung,
            np.nan if mistake == NAN else -self.cost[0],
            7 if mistake == ENDING else ending,
        )

    def sample(self, state, action, rng):
        mistake = self.mistake if state == 8 and action == 1 else NONE
        draw = uniform(rng)
        if mistake == UNLISTED and draw < 0.01:
            return Transition(3, -1.0, CONTINUES)
        if self.mistake == RARE and draw < 1e-6:
            return Transition(10**9, -1.0, CONTINUES)
        k = int(draw < 0.45) if mistake == UNFAIR else int(draw * self.n_outcomes(state, action))
        return self.outcome(state, action, k)[1]


@known_layer
class LadderEnv(FiniteEnv):
    def __init__(self, mistake=NONE, top=10, starts=(0,), weights=None):
        terminal = np.arange(top + 1) == top
        dynamics = Ladder(top, mistake, np.ones(1))
        super().__init__(FiniteTask(dynamics, 2, terminal, starts, 100, weights))


@known_layer
class LadderVectorEnv(NativeVectorEnv):
    env_class = LadderEnv


def step(env, action):
    env.reset(seed=0)
    env.step(action)


USES = {
    "step": lambda mistake: step(LadderEnv(mistake), 0),
    "vector": lambda mistake: step(LadderVectorEnv(2, mistake=mistake), [0, 0]),
    "learn": lambda mistake: QLearning(LadderEnv(mistake)).learn(10),
    "solve": lambda mistake: solve(LadderEnv(mistake)),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (OVERSHOOTS, "to 11, which is no state"),
        (UNDERSHOOTS, "to -1, which is no state"),
        (SUM, "sums to 1.25"),
        (NAN, "reward is nan"),
        (ENDING, "ending is 7"),
        (GOES_ON, "terminal state 10"),
        (UNFAIR, "probability 0.5"),
        (UNLISTED, "does not list"),
    ],
)
def test_a_mistake_is_named_with_its_state_and_action(use, mistake, words):
    with pytest.raises(ValueError, match="state 8, action 1") as caught:
        USES[use](mistake)
    assert words in str(caught.value)


def test_a_mistake_too_rare_for_the_trial_is_caught_when_it_happens():
    agent = QLearning(LadderEnv(RARE, top=2), seed=0)
    agent.learn(1)
    with pytest.raises(ValueError, match=r"state \d, action \d to 1000000000"):
        agent.learn(50_000_000)


def test_correct_dynamics_pass_and_follow_an_edit_to_their_own_array():
    env = LadderEnv()
    assert solve(env, 1).value == pytest.approx(-9)
    assert QLearning(env, seed=0).learn(1000).fused
    env.task.dynamics.cost[0] = 2
    assert env.step(0)[1] == -2
    assert solve(env, 1).value == pytest.approx(-18)


@pytest.mark.parametrize(
    "arguments",
    [{"starts": bad} for bad in ([11], [-1], [], [0.5], [10], 0)]
    + [{"starts": [0, 1], "weights": bad} for bad in ([1], [0.7, 0.7], [2, -1], [np.nan, 1])],
)
def test_bad_starts(arguments):
    with pytest.raises(ValueError, match="start"):
        LadderEnv(**arguments)


def test_a_start_that_is_listed_twice_counts_twice():
    assert LadderEnv(starts=[0, 0, 0, 9]).initial_state_distrib[[0, 9]].tolist() == [0.75, 0.25]


def test_dynamics_that_are_defined_again_as_in_a_notebook_are_compiled_again():
    def value(reward):
        @kernel
        class Exit(NamedTuple):
            to: int

            def n_outcomes(self, state, action):
                return 1

            def outcome(self, state, action, k):
                return 1.0, Transition(self.to, reward, SUCCEEDS)

            def sample(self, state, action, rng):
                return self.outcome(state, action, 0)[1]

        return solve(FiniteTask(Exit(1), 1, [False, True], [0], None).model).value

    assert [value(1.0), value(2.0)] == pytest.approx([1, 2])


def test_a_task_that_shows_less_than_its_state_is_stepped():
    @known_layer
    class ParityEnv(FiniteEnv):
        def __init__(self):
            task = LadderEnv().task.copied()
            task.observe_as(gym.spaces.Discrete(2), lambda states: states % 2)
            super().__init__(task)

    agent = QLearning(ParityEnv(), seed=0).learn(100)
    assert not agent.fused
    assert agent.q.shape == (2, 2)


def test_a_vector_env_never_skips_the_single_envs_own_step():
    class Doubled(LadderEnv):
        def step(self, action):
            return gym.Env.step(self, action)

    class DoubledVectorEnv(NativeVectorEnv):
        env_class = Doubled

    with pytest.raises(ValueError, match="sync"):
        DoubledVectorEnv(2)
