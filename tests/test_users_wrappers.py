"""A user's own fused wrappers and continuous worlds: right if they are right, else refused."""

from dataclasses import replace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import corridor, grid

from bellgym import audit_shaping, plan, solve
from bellgym.agents import LinearQ, QLearning
from bellgym.core.jit import kernel
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome, known_layer
from bellgym.envs import CompiledEnv, Task
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

NONE, OBSERVATION, ACTION, STATE, REWARD, ENDING, OTHER_COST, OTHER_END = range(8)


@kernel
class Charged(NamedTuple):
    inner: Any
    cost: float
    mistake: int
    grace: np.ndarray  # the steps until the mistake shows

    def makes(self, mistake):
        return self.mistake == mistake and self.grace[0] < 0

    def reset(self, i):
        self.inner.reset(i)

    def step(self, i, action):
        self.grace[0] -= 1
        reward, ending = self.inner.step(i, 10**6 if self.makes(ACTION) else action)
        cost = 0.0 if self.makes(OTHER_COST) and ending == SUCCEEDS else self.cost
        ending = CONTINUES if self.makes(OTHER_END) else 9 if self.makes(ENDING) else ending
        return Outcome(np.nan if self.makes(REWARD) else reward - cost, ending)

    def state(self, i):
        return 10**9 if self.makes(STATE) else self.inner.state(i)

    def observe(self, i):
        return -(10**9) if self.makes(OBSERVATION) else self.inner.observe(i)


@known_layer
class StepCost(gym.RewardWrapper):
    def __init__(self, env, cost=1.0, mistake=NONE, grace=0, edit=None):
        super().__init__(env)
        self.cost, self.mistake, self.grace, self.edit = cost, mistake, grace, edit

    def reward(self, reward):
        return reward - self.cost

    def wrap_world(self, world):
        return Charged(world, float(self.cost), self.mistake, np.array([self.grace]))

    def wrap_model(self, model):
        model = replace(model, table=model.table._replace(rewards=model.table.rewards - self.cost))
        return self.edit(model) if self.edit else model


def noisy():
    return RewardDistanceReduction(StepCost(BackstepPunishment(grid(slip=0.2))))


def test_a_fused_wrapper_learns_as_its_python_form_does():
    fused, stepped = (QLearning(env, seed=0).learn(3000) for env in (noisy(), gym.Wrapper(noisy())))
    assert (fused.fused, stepped.fused) == (True, False)
    np.testing.assert_array_equal(fused.q, stepped.q)


def test_its_model_is_solved_afresh_and_follows_a_change():
    env = StepCost(RewardDistanceReduction(corridor(3), 1))
    assert solve(env.env, 1).value == pytest.approx(0)
    assert solve(env, 1).value == pytest.approx(-3)
    env.cost = 2
    assert solve(env, 1).value == pytest.approx(-6)
    assert plan(env).path.tolist() == [[0, 0], [0, 1], [0, 2], [0, 3]]


def test_a_change_to_the_wrapper_reaches_a_fused_agent():
    env = RewardDistanceReduction(StepCost(grid(slip=0.2, goal_reward=0, max_steps=5)), bonus=0)
    agent = QLearning(env, seed=0).learn(50)
    env.env.cost = 3.0
    assert agent.learn(50).fused
    assert agent.episode_returns[[0, -1]].tolist() == [-5, -15]


@pytest.mark.parametrize("grace", [0, 10_000], ids=["at once", "after the trial"])
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (OBSERVATION, "-1000000000, but those run from 0 to 24"),
        (ACTION, "action 1000000 inward"),
        (STATE, "1000000000, but those run from 0 to 24"),
        (REWARD, "reward nan"),
        (ENDING, "ending 9"),
    ],
)
def test_a_broken_contract_is_named(mistake, words, grace):
    env = RewardDistanceReduction(StepCost(grid(slip=0.2), mistake=mistake, grace=grace))
    with pytest.raises(ValueError, match=words):
        QLearning(env, seed=0).learn(20_000)


@pytest.mark.parametrize(("mistake", "words"), [(OTHER_COST, "reward"), (OTHER_END, "terminated")])
def test_a_kernel_that_differs_from_step_only_at_the_goal_is_refused(mistake, words):
    with pytest.raises(ValueError, match=f"StepCost's compiled world .* {words}"):
        QLearning(StepCost(grid("four-rooms"), mistake=mistake)).learn(10)


def test_a_wrapper_that_draws_in_python_or_has_no_kernel_is_stepped():
    @known_layer
    class RandomCost(StepCost):
        def reward(self, reward):
            return reward - self.np_random.random()

    @known_layer
    class Idle(gym.Wrapper):
        pass

    for env in (RandomCost(grid()), Idle(grid())):
        assert QLearning(env).unfused_layer is env


def with_column(name, change):
    def edit(model):
        column = change(getattr(model.table, name))
        return replace(model, table=model.table._replace(**{name: column}))

    return edit


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda model: None, "must be a bellgym.Model"),
        (lambda model: replace(model, start=np.ones(2)), "start must be"),
        (lambda model: replace(model, action_mask=model.action_mask[1:]), "action_mask"),
        (with_column("rewards", lambda x: x[1:]), "offsets"),
        (with_column("rewards", lambda x: x * np.nan), "state 0, action 0 pays nan"),
        (with_column("successors", lambda x: x + 99), "no state"),
        (with_column("probabilities", lambda x: x / 2), "sums to 0.5"),
        (with_column("endings", lambda x: x * 0), "without ending"),
        (with_column("rewards", lambda x: np.minimum(x, 50)), "the reward 99"),
    ],
)
def test_a_bad_wrap_model_is_refused(edit, words):
    with pytest.raises(ValueError, match=words):
        solve(StepCost(grid(), edit=edit))


def test_the_audit_tries_a_wrapper_out_too():
    env = StepCost(grid(), edit=with_column("rewards", lambda x: x + 1))
    with pytest.raises(ValueError, match="does not do what its wrap_model says"):
        audit_shaping(BackstepPunishment(env, 1))


def test_a_plan_follows_a_wrapper_that_changes_the_moves():
    @known_layer
    class Mirrored(gym.ActionWrapper):
        def action(self, action):
            return 3 - action

        def wrap_model(self, model):
            table, flip = model.table, lambda x: x.reshape(-1, 4)[:, ::-1].ravel()
            return replace(model, table=type(table)(*table[:2], *map(flip, table[2:])))

    assert plan(Mirrored(corridor(2))).actions.tolist() == [0, 0]


@kernel
class Slide(NamedTuple):
    states: np.ndarray
    width: int
    scale: float
    reward: float

    def reset(self, i):
        self.states[i, 0] = 0.0

    def step(self, i, action):
        self.states[i, 0] = max(0.0, self.states[i, 0] + (0.25 if action else -0.25))
        self.states[i, 1] = self.scale * self.states[i, 0]
        return Outcome(self.reward, SUCCEEDS if self.states[i, 0] >= 1 else CONTINUES)

    def state(self, i):
        return self.states[i]

    def observe(self, i):
        self.states[i, 1] = self.scale * self.states[i, 0]
        return self.states[i, 1 : 1 + self.width]


class SlideTask(Task):
    observation_space, action_space, max_steps = spaces.Box(0, 1, (1,)), spaces.Discrete(2), 50

    def __init__(self, width=1, scale=1.0, reward=-1.0):
        self.settings = width, scale, reward

    def blank_states(self, n):
        return np.zeros((n, 3))

    def world(self, copies):
        return Slide(copies.states, *self.settings)

    def observations(self, states):
        return states[:, :1].astype(np.float32)

    def draw(self, state):
        return np.zeros((1, 1, 3), np.uint8)


@known_layer
class SlideEnv(CompiledEnv):
    pass


def test_a_continuous_world_of_ones_own():
    agent = LinearQ(SlideEnv(SlideTask()), seed=0).learn(20_000)
    assert agent.fused
    assert agent.predict(np.array([[0], [0.25], [0.5], [0.75]]))[0].all()
    for mistake, words in (
        ({"width": 2}, "of 2 numbers"),
        ({"scale": np.nan}, "sum nan"),
        ({"scale": 0.5}, "observation after action"),
        ({"reward": np.inf}, "reward inf"),
    ):
        with pytest.raises(ValueError, match=words):
            LinearQ(SlideEnv(SlideTask(**mistake))).learn(10)
