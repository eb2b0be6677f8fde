import copy
import os
import signal
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import learned, noisy
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit, TransformReward
from helpers import assert_same, grid, python

from bellgym import Model, evaluate, solve
from bellgym.agents import (
    Agent,
    Boltzmann,
    DoubleQ,
    DynaQ,
    EpsilonGreedy,
    ExpectedSarsa,
    IntervalEstimation,
    LinearSchedule,
    QLearning,
    Replay,
    Sarsa,
    VisitDecay,
)
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

AGENTS = [
    (QLearning, {}),
    (Sarsa, {"exploration": Boltzmann(LinearSchedule(50, 1, 2000)), "trace_decay": 0.7}),
    (ExpectedSarsa, {"learning_rate": VisitDecay(), "replay": Replay(capacity=50)}),
    (DoubleQ, {"learning_rate": 0.5, "replay": Replay()}),
    (DynaQ, {"exploration": IntervalEstimation(), "planning_steps": 2}),
]
every_agent = pytest.mark.parametrize(("kind", "settings"), AGENTS)


@every_agent
def test_fused_stepped_and_resumed_runs_are_identical(kind, settings):
    def make():
        return BackstepPunishment(RewardDistanceReduction(noisy(observation="coordinates")))

    fused, stepped, resumed = (
        kind(env, seed=3, **settings) for env in (make(), gym.Wrapper(make()), make())
    )
    assert (fused.fused, stepped.fused) == (True, False)
    resumed.learn(777).predict([0, 0], deterministic=False)
    assert_same(learned(fused.learn(3000)), learned(stepped.learn(3000)))
    assert_same(learned(fused), learned(resumed.learn(2223)))
    assert_same(fused.env.step(1), stepped.env.step(1))
    assert len(fused.episode_returns) > 100


def test_limits_and_recorders_are_fused_with_their_records():
    inner, agents = [], []
    for outermost in (lambda env: env, gym.Wrapper):
        inner.append(RecordEpisodeStatistics(TimeLimit(noisy(), 7), 10, stats_key="inner"))
        env = outermost(RecordEpisodeStatistics(BackstepPunishment(inner[-1])))
        agents.append(QLearning(env, seed=0).learn(500).learn(500))
    assert agents[0].fused
    assert agents[0].episode_lengths.max() == 7
    assert list(agents[0].env.return_queue) == agents[0].episode_returns[-100:].tolist()
    for name in ("return_queue", "length_queue", "episode_count", "episode_returns"):
        assert getattr(inner[0], name) == getattr(inner[1], name)
    assert inner[0].env._elapsed_steps == inner[1].env._elapsed_steps


def test_no_layer_is_skipped():
    class Negated(GridWorldEnv):
        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, -reward, *rest

    patched = grid()
    patched.step = TransformReward(patched.env, np.negative).step
    for env in (TransformReward(grid(), np.negative), Negated(), patched):
        agent = QLearning(env, seed=0).learn(3000)
        assert agent.unfused_layer is env
        assert (agent.q.min(), agent.q.max()) == (-100, 0)


@pytest.mark.parametrize("kind", [QLearning, Sarsa])
def test_the_defaults_solve_random_maps(kind):
    envs = [grid("random", shape=(30, 30), layout_seed=seed) for seed in range(10)]
    agents = (kind(env, seed=seed).learn(20_000_000) for seed, env in enumerate(envs))
    assert sum(evaluate(agent, agent.env).is_optimal for agent in agents) >= 9


@pytest.mark.parametrize("kind", [QLearning, DoubleQ])
def test_values_converge_under_noise(kind):
    env = grid("russell-norvig")
    agent = kind(env, exploration=EpsilonGreedy(1), seed=0).learn(3_000_000)
    assert abs(agent.q - solve(env).q).max() < 0.03


def test_other_libraries_envs():
    taxi = QLearning("Taxi-v4", exploration=EpsilonGreedy(0.5), replay=True, seed=0).learn(60_000)
    assert evaluate(taxi, taxi.env).gap < 0.1
    blackjack = QLearning("Blackjack-v1", seed=0).learn(20_000)
    assert [blackjack.predict(hand)[0] for hand in ((20, 10, 0), (8, 10, 0))] == [0, 1]
    assert blackjack.predict((np.array([20, 8]), np.array([10, 10]), np.zeros(2, int)))[
        0
    ].tolist() == [0, 1]
    whole = Sarsa("FrozenLake-v1", seed=1).learn(3000)
    assert_same(learned(whole), learned(Sarsa("FrozenLake-v1", seed=1).learn(1001).learn(1999)))


def test_only_legal_actions_are_used():
    mask = np.array([[True, False], [False, True]])
    model = Model.from_arrays(np.ones((2, 2, 2)) / 2, 100.0 * ~mask, action_mask=mask)
    env = gym.make("TabularMDP-v0", model=model)
    for agent in (QLearning(env, seed=0), QLearning(gym.Wrapper(env), seed=0)):
        assert agent.learn(3000).episode_returns.tolist() == [0, 0, 0]
        assert_same(np.isfinite(agent.q), mask)


@pytest.mark.parametrize("make", [grid, lambda: gym.make("CliffWalking-v1")])
def test_using_the_env_between_calls_teaches_nothing_false(make):
    agent, truth = QLearning(make(), learning_rate=1, seed=0, initial_q=-100), solve(make())
    for _ in range(300):
        agent.learn(3)
        agent.env.reset()
        agent.env.unwrapped.s = 35
        if hasattr(agent.env.unwrapped, "copies"):
            agent.env.unwrapped.copies.states[0] = 23
    assert (agent.q <= truth.q + 1e-6)[truth.q > -100].all()


def test_callbacks_and_the_progress_bar(capsys):
    calls = []

    def callback(agent):
        calls.append(agent.num_timesteps)
        return len(calls) < 3

    agent = QLearning(grid()).learn(1000, callback, callback_every=100, progress_bar=True)
    assert (calls, agent.num_timesteps) == ([100, 200, 300], 300)
    assert "300/1000" in capsys.readouterr().err


def test_ctrl_c_leaves_the_agent_intact():
    class Interrupted(gym.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            if self.steps == 100:
                signal.raise_signal(signal.SIGINT)
            return super().step(action)

    code = """if True:
        import os, signal, threading, bellgym.agents
        agent = bellgym.agents.QLearning("GridWorld-v0", seed=0).learn(1)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            agent.learn(10**15)
        except KeyboardInterrupt:
            twin = bellgym.agents.QLearning("GridWorld-v0", seed=0).learn(agent.num_timesteps + 99)
            print((agent.learn(99).episode_lengths == twin.episode_lengths).all())
    """
    assert python("-c", code).stdout == "True\n"
    agent = QLearning(Interrupted(noisy()), seed=0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            agent.learn(10**12)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_same(
        learned(agent.learn(50)), learned(QLearning(noisy(), seed=0).learn(agent.num_timesteps))
    )


@every_agent
def test_saving_keeps_everything(kind, settings, tmp_path):
    agent = kind(gym.Wrapper(noisy()), seed=0, **settings).learn(1000)
    agent.save(tmp_path / "agent")
    for twin in (Agent.load(tmp_path / "agent", agent.env), copy.deepcopy(agent)):
        assert (type(twin), twin.settings) == (kind, agent.settings)
        assert_same(learned(twin), learned(agent))
        assert twin.learn(100).num_timesteps == 1100
        assert (twin.q != agent.q).any()


def test_a_loaded_agent_acts_the_same_in_another_process(tmp_path):
    agent = QLearning(grid(), seed=0).learn(500)
    agent.save(tmp_path / "a.npz")
    code = (
        "from bellgym.agents import QLearning; agent = QLearning.load('a.npz', 'GridWorld-v0');"
        "print(agent.predict(range(25))[0].tolist(), agent.learn(10**5).q.max())"
    )
    assert (
        python("-c", code, cwd=tmp_path).stdout == f"{agent.predict(range(25))[0].tolist()} 100.0\n"
    )


def test_files_of_format_version_1_load():
    path = Path(__file__).with_name("stored") / "dyna-q-v1.npz"
    agent = DynaQ.load(path, grid())
    assert (agent.num_timesteps, agent.settings["replay"]) == (2000, Replay(capacity=20))
    assert evaluate(agent, grid()).is_optimal


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    agent = QLearning(grid()).learn(10)
    agent.save(tmp_path / "a")

    def full_disk(_):
        raise OSError("No space left")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="space"):
        agent.learn(10).save(tmp_path / "a")
    assert QLearning.load(tmp_path / "a", grid()).num_timesteps == 10
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_bad_files_are_refused(tmp_path):
    path = tmp_path / "a.npz"
    QLearning(grid(), replay=Replay(capacity=4)).save(path)
    content = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)

    def refused(message, kind=QLearning, env="GridWorld-v0"):
        with pytest.raises(ValueError, match=message):
            kind.load(path, env)

    refused("holds a QLearning", Sarsa)
    refused("Discrete.25., but this env has Discrete.48.", env=grid("cliff"))
    for broken in (b"", content[:-40], b"\x80\x04K\x01."):
        path.write_bytes(broken)
        refused("cut short, or is not an agent")
    for change, message in (
        ({"header": np.array("{}")}, "not a bellgym agent"),
        ({"header": np.strings.replace(arrays["header"], '"version": 2', '"version": 9')}, "newer"),
        ({"replay_steps": arrays["replay_steps"] + 99}, "out of range"),
        ({"q": np.array([print], object)}, "Cannot load"),
    ):
        np.savez(path, **(arrays | change))
        refused(message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: QLearning(grid(), gamma=float("nan")), "gamma"),
        (lambda: QLearning(grid(), learning_rate=0), "learning_rate"),
        (lambda: QLearning(grid(), learning_rate=LinearSchedule(2, 0, 5)), "learning_rate"),
        (lambda: QLearning(grid(), exploration=0.1), "exploration"),
        (lambda: QLearning(grid(), seed=-1), "seed"),
        (lambda: DoubleQ(grid(), trace_decay=0.5), "trace_decay"),
        (lambda: EpsilonGreedy(1.5), "epsilon"),
        (lambda: Boltzmann(-1), "temperature"),
        (lambda: Replay(capacity=0), "capacity"),
        (lambda: QLearning("CartPole-v1"), "discretise"),
        (lambda: QLearning(gym.make_vec("GridWorld-v0", 2)), "one Gymnasium env"),
        (lambda: QLearning(grid()).learn(-1), "total_timesteps"),
        (lambda: QLearning(grid()).predict(25), "observation"),
        (lambda: QLearning(grid()).predict(1.5), "observation"),
        (lambda: QLearning(TransformReward(grid(), lambda _: np.nan)).learn(1), "reward"),
        (
            lambda: QLearning(
                gym.wrappers.TransformObservation(grid(), lambda s: s - 1, None)
            ).learn(1),
            "observation",
        ),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("answer", [0, 0.0, None, np.zeros(2)])
def test_only_false_stops_learning(answer):
    assert QLearning(grid()).learn(30, lambda _: answer, callback_every=10).num_timesteps == 30


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper])
def test_learning_by_episodes_stops_where_learning_by_steps_would(wrap):
    counted = Sarsa(wrap(grid()), seed=0).learn_episodes(7).learn_episodes(0).learn_episodes(5)
    assert len(counted.episode_lengths) == 12
    assert counted.num_timesteps == counted.episode_lengths.sum()
    stepped = Sarsa(grid(), seed=0).learn(counted.num_timesteps)
    np.testing.assert_array_equal(counted.q, stepped.q)


@pytest.mark.parametrize(
    ("typed", "ours"), [("alpha", "learning_rate"), ("epsilon", "exploration")]
)
def test_the_books_names_lead_to_ours(typed, ours):
    with pytest.raises(ValueError, match=f"Did you mean '{ours}'"):
        Sarsa(grid(), **{typed: 0.1})
