"""Settings that are compared are judged alike, on the task's own rewards."""

import re
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv, MountainCarEnv
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import rows, run, small

from bellgym import evaluate
from bellgym.agents import QLearning
from bellgym.core.world import known_layer
from bellgym.experiments import Run
from bellgym.experiments.arguments import parameters, read_arguments
from bellgym.experiments.measuring import Judge
from bellgym.experiments.task_returns import TrainingRecord

CLIFF = {"id": "GridWorld-v0", "layout": "cliff", "slip": 0.1}


def report(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_one_gamma_judges_a_sweep_over_gamma(tmp_path):
    study = small(gamma={"sweep": [0.1, 0.99]}, env=CLIFF) | {"seeds": 10, "steps": 100_000}
    results = run(study, tmp_path / "a", report=True)
    env = grid("cliff", slip=0.1)
    hasty = QLearning(env, gamma=0.1, seed=0).learn(100_000)
    assert results.curves(results.labels[0]).gap[0, -1] == evaluate(hasty, env, 0.99).gap
    page = report(tmp_path / "a")
    assert "judged exactly at γ = 0.99" in page
    assert "The best of 2 settings is gamma=0.99." in page
    chosen = run(study | {"eval_gamma": 0.5}, tmp_path / "b")
    assert chosen.curves(results.labels[0]).gap[0, -1] == evaluate(hasty, env, 0.5).gap
    with pytest.raises(ValueError, match="different study: 'eval_gamma'"):
        run(study, tmp_path / "b")


def test_only_settings_on_one_task_are_compared(tmp_path):
    variants = [
        {"name": "a", "gamma": 0.5},
        {"name": "b", "gamma": 0.9, "env": {"observation": "index"}},
        {"name": "c", "gamma": 0.7, "env": {"goal_reward": 1}},
    ]
    run(small() | {"variants": variants, "seeds": 1}, tmp_path, report=True)
    assert [row["eval_gamma"] for row in rows(tmp_path / "runs.csv")] == ["0.9", "0.9", "0.7"]
    assert set(re.findall(r">\d\. (\w)</td>", report(tmp_path))) == {"a", "b"}


def test_exact_and_sampled_returns_are_not_compared(tmp_path):
    sticky = {"name": "StickyAction", "repeat_action_probability": 0}
    study = small() | {"env": {"id": "Taxi-v4"}, "test_episodes": 1}
    study["variants"] = [{"name": "exact"}, {"name": "sampled", "wrappers": [sticky]}]
    run(study, tmp_path, report=True)
    assert "By final value<" not in report(tmp_path)


class Bribe(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 5, *rest


@known_layer
class ModelledBribe(Bribe):
    def wrap_world(self, world):
        return None

    def wrap_model(self, model):
        table = model.table._replace(rewards=model.table.rewards + 5)
        return replace(model, table=table, memo={})


@pytest.mark.parametrize(
    "wrapper",
    ["rdr", {"name": "ClipReward", "min_reward": 0}, "NormalizeReward", ModelledBribe, Bribe],
)
def test_no_wrapper_changes_the_rewards_that_are_reported(tmp_path, wrapper):
    env = {"layout": "S.G", "step_reward": -1, "max_steps": 1}
    curves = run(small(wrappers=[wrapper], env=env), tmp_path).curves("q-learning")
    assert (curves.training_return[:, 1:] == -1).all()
    if wrapper is Bribe:  # It could do anything, so episodes are played.
        assert (curves.value == -1).all()
    else:
        assert curves.value + curves.gap == pytest.approx(-1 + 0.99 * 100)


@pytest.mark.parametrize(("wrappers", "steps"), [(["rdr"], 700_000), (["rdr", Bribe], 500)])
def test_the_record_holds_every_episode_without_its_shaping(wrappers, steps):
    described = Run("GridWorld-v0", {"layout": "S.G", "step_reward": -1, "max_steps": 2}, wrappers)
    agent = described.make_agent(env := described.make_env(), seed=0)
    record = TrainingRecord(agent, env)
    record.learn(steps)
    returns, lengths = record.episodes()
    assert agent.fused == (Bribe not in wrappers)
    assert lengths.tolist() == agent.episode_lengths.tolist() == [2] * (steps // 2)
    assert set(returns) == {99, -2} != set(agent.episode_returns)


def test_sb3s_training_returns_are_the_tasks_own(tmp_path):
    env = {"step_reward": -1, "max_steps": 3}
    study = small(agent="ppo", n_steps=64, wrappers=["rdr"], env=env) | {"seeds": 1}
    assert run(study, tmp_path).curves("ppo").training_return[:, 1:].tolist() == [[-3, -3]]


class Centred(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.seen = []

    def observation(self, observation):
        self.seen.append(observation)
        return observation - np.mean(self.seen, axis=0)


@pytest.mark.parametrize("wrapper", ["NormalizeObservation", Centred])
def test_the_judge_shows_what_training_would_and_leaves_it_alone(wrapper):
    described = Run("MountainCar-v0", wrappers=[wrapper])
    env, twin = described.make_env(), described.make_env()
    for one in env, twin:
        one.reset(seed=0)
        for _ in range(2000):
            one.step(2)
    judge = Judge(described.make_env(shaped=False), 0.99, episodes=1)
    judge.adopt_statistics(env)
    shown, expected = judge.env.reset(seed=1)[0], twin.reset(seed=1)[0]
    assert shown == pytest.approx(expected, rel=0.02, abs=1e-4)
    assert env.reset(seed=1)[0].tolist() == expected.tolist()


class Peeking(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.states = env.unwrapped.copies.states

    def observation(self, observation):
        return int(self.states[0])


def test_a_wrapper_of_the_judge_keeps_looking_at_its_own_env():
    described = Run("GridWorld-v0", {"layout": "S.G"}, [Peeking])
    judge = Judge(described.make_env(shaped=False), 0.99, episodes=1)
    judge.adopt_statistics(described.make_env())
    assert [judge.env.reset()[0], judge.env.step(3)[0]] == [0, 1]


class Pushing:
    def predict(self, observation, deterministic):
        return 2 * int(observation[1] >= 0), None


def test_success_is_not_guessed_from_an_envs_name():
    class Hill(MountainCarEnv):
        pass

    class MountainCarWithAPole(CartPoleEnv):
        def step(self, action):
            return super().step(action // 2)

    assert Judge(Hill(), 0.99, 1)(Pushing()).success_rate == 1
    assert np.isnan(Judge(MountainCarWithAPole(), 0.99, 1)(Pushing()).success_rate)


def test_a_users_agent_is_asked_for_its_gamma_and_keeps_its_epsilon():
    class Hasty(QLearning):
        def __init__(self, env, seed, epsilon):
            super().__init__(env, gamma=1 - epsilon, seed=seed)

    described = Run("GridWorld-v0", {}, ["rdr"], Hasty, {"epsilon": 0.5})
    assert described.gamma == described.make_env().shaping_gamma == 0.5


def example(flag=True, maybe: "bool | None" = None, text="off", rate=0.5, untold=None):
    pass


@given(st.sampled_from(["no", "Off", " FALSE ", "n", "0", 0]), st.sampled_from(["flag", "maybe"]))
def test_words_are_flags_only_where_a_flag_is_expected(word, name):
    read = read_arguments({name: word, "text": "no", "untold": "y"}, parameters(example))
    assert read == {name: False, "text": "no", "untold": "y"}
    assert read[name] is False


@pytest.mark.parametrize(
    "given", [{"flag": 2}, {"flag": None}, {"rate": "0.5"}, {"rate": True}, {"untold": "no"}]
)
def test_what_a_parameter_would_misread_is_refused(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        read_arguments(given, parameters(example))
