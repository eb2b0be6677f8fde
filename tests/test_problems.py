"""The textbook's problems, against published values and independent simulations."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import bellgym
from bellgym import evaluate, solve
from bellgym.agents import QLearning

IDS = [name for name in bellgym.ENV_IDS if ".textbook." in gym.spec(name).entry_point]


def draws(env_id, action, start=None, n=20_000, **options):
    """The next states, rewards and endings of n first steps."""
    envs = gym.make_vec(env_id, n, **options)
    envs.reset(seed=0)
    if start is not None:
        envs.copies.states[:] = start
    return envs.step(np.full(n, action))[:3]


def test_the_gambler():
    best = solve(gym.make("Gambler-v0"), gamma=1)
    assert best.values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert best.value == pytest.approx(0.4)
    assert np.flatnonzero(best.model.action_mask[97]).tolist() == [1, 2, 3]


@settings(max_examples=15)
@given(goal=st.integers(2, 30), heads=st.floats(0.51, 0.9))
def test_with_the_odds_on_his_side_the_gambler_stakes_one(goal, heads):
    odds = (1 - heads) / heads
    ruin = (1 - odds ** np.arange(goal)) / (1 - odds**goal)
    values = solve(gym.make("Gambler-v0", goal=goal, heads=heads), gamma=1).values
    assert values[:-1] == pytest.approx(ruin, abs=1e-6)


def test_the_car_rental():
    env = gym.make("CarRental-v0")
    best = solve(env, gamma=0.9)
    values = best.values.reshape(env.unwrapped.state_shape)
    assert values.diagonal()[::10] == pytest.approx([421.414, 574.948, 636.990], abs=5e-4)
    assert best.value == pytest.approx(values[10, 10])
    assert best.policy.reshape(21, 21)[[20, 0], [0, 20]].tolist() == [5 + 5, 5 - 4]


def test_the_car_rental_pays_for_the_cars_that_were_rented():
    states, rewards, _ = draws("CarRental-v0", action=5 + 2, start=5 * 21 + 19)
    rng, n = np.random.default_rng(0), len(states)
    rented = np.minimum(rng.poisson([3, 4], (n, 2)), [3, 20])
    evening = np.minimum([3, 20] - rented + rng.poisson([3, 2], (n, 2)), 20)
    assert set((rewards + 4) % 10) == {0}
    ours = np.column_stack([*np.divmod(states, 21), rewards])
    plain = np.column_stack([evening, 10 * rented.sum(axis=1) - 4])
    assert ours.mean(axis=0) == pytest.approx(plain.mean(axis=0), rel=0.01)
    assert np.corrcoef(ours.T) == pytest.approx(np.corrcoef(plain.T), abs=0.03)


def test_the_random_walks():
    assert solve(gym.make("RandomWalk-v0"), 1).values[1:-1] == pytest.approx(np.arange(1, 6) / 6)
    longer = gym.make("RandomWalk-v0", size=19, left_reward=-1)
    assert solve(longer, 1).values[1:-1] == pytest.approx(np.arange(-9, 10) / 10, abs=1e-6)
    longest = gym.make("RandomWalk-v0", size=1000, jump=100, left_reward=-1)
    assert (longer.reset()[0], longest.reset()[0]) == (10, 500)
    ends = {state: (p, reward) for p, state, reward, over in longest.unwrapped.P[950][0] if over}
    assert ends == {1001: pytest.approx((0.25, 1))}


def test_access_control():
    best = solve(gym.make("AccessControl-v0"), criterion="average")
    assert best.value == pytest.approx(2.747642, abs=1e-6)


def test_river_swim():
    env = gym.make("RiverSwim-v0")
    assert env.unwrapped.exact_model().max_steps == 20
    assert solve(env, 1, horizon=20).value == pytest.approx(3.397264, abs=1e-6)
    assert solve(env, criterion="average").value == pytest.approx(0.428622, abs=1e-6)
    assert evaluate(lambda state: 0, env, 1, horizon=20).value == pytest.approx(0.1)


@pytest.mark.parametrize("size", [1, 2, 10, 50])
def test_only_going_right_throughout_finds_the_treasure(size):
    env = gym.make("DeepSea-v0", size=size, problem_seed=3)
    assert solve(env, 1).value == pytest.approx(0.99)
    at_random = evaluate(lambda state: [0.5, 0.5], env, 1)
    assert at_random.success_probability == pytest.approx(0.5**size, rel=1e-6, abs=0)
    env.reset()
    steps = [env.step(action) for action in env.unwrapped.right_actions.diagonal()[:-1]]
    assert [step[2] for step in steps] == [False] * (size - 1) + [True]
    assert sum(step[1] for step in steps) == pytest.approx(0.99)


def test_the_deep_sea_shuffles_its_actions_by_its_own_seed():
    one, same, other, plain = (
        gym.make("DeepSea-v0", **options).unwrapped.right_actions
        for options in ({}, {}, {"problem_seed": 1}, {"shuffle_actions": False})
    )
    assert (one == same).all()
    assert 0.3 < (one == other).mean() < 0.7
    assert plain.all()


def test_the_testbed():
    bandits = [gym.make("Bandit-v0", problem_seed=seed, offset=4) for seed in range(500)]
    means = np.array([bandit.unwrapped.means for bandit in bandits])
    assert means.max(axis=1).mean() == pytest.approx(4 + 1.539, abs=0.08)
    assert solve(bandits[0]).q[0] == pytest.approx(means[0])
    assert evaluate(np.full((1, 10), 0.1), bandits[0]).success_probability == pytest.approx(0.1)
    _, rewards, ended = draws("Bandit-v0", action=1, arms=[0, 3], reward_noise=2)
    assert ended.all()
    assert stats.kstest((rewards - 3) / 2, "norm").pvalue > 0.001


def test_only_the_rewards_in_b_are_noisy():
    states, rewards, _ = draws("MaximizationBias-v0", action=0, n=100)
    assert (set(states), set(rewards)) == ({1}, {0})
    _, rewards, ended = draws("MaximizationBias-v0", action=7, start=1)
    assert ended.all()
    assert stats.kstest(rewards + 0.1, "norm").pvalue > 0.001


def test_the_expected_update_diverges_on_bairds_example():
    env = gym.make("Baird-v0")
    baird = env.unwrapped
    visits = evaluate(baird.behavior_policy, env, criterion="average").occupancy
    assert visits == pytest.approx(np.full(7, 1 / 7))
    assert evaluate(baird.target_policy, env, criterion="average").occupancy[6] == pytest.approx(1)
    x = baird.features
    drift = x.T @ np.diag(visits) @ (0.99 * x[6] - x)
    assert np.linalg.matrix_rank(x) == 7
    assert np.linalg.eigvals(drift).real.max() > 0.01


@given(p=st.floats(0.05, 0.95))
@settings(max_examples=10)
def test_the_short_corridor_has_the_closed_form(p):
    env = gym.make("ShortCorridor-v0")
    value = evaluate(lambda observation: [1 - p, p], env, gamma=1).value
    assert value == pytest.approx((2 * p - 4) / (p * (1 - p)))


def test_the_short_corridor_shows_nothing_unless_asked():
    env = gym.make("ShortCorridor-v0")
    assert [env.reset()[0], *(env.step(action)[0] for action in (1, 0, 1))] == [0, 0, 0, 0]
    assert solve(gym.make("ShortCorridor-v0", observation="index"), gamma=1).value == -3


def drive(track, actions, **options):
    env = gym.make("Racetrack-v0", track=track, slip=0, observation="coordinates", **options)
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    return steps[-1][0].tolist(), steps[-1][2]


def test_the_car_gains_speed_and_neither_stops_nor_jumps_a_wall():
    slower, hold, faster, up_right = 3, 4, 5, 8
    straight = ["S...........G"]
    assert drive(straight, [faster] * 3) == ([0, 6, 0, 3], False)
    assert drive(straight, [faster] * 3, max_speed=2) == ([0, 5, 0, 2], False)
    assert drive(straight, [faster, slower, hold]) == ([0, 3, 0, 1], False)
    assert drive(straight, [faster] * 5) == ([0, 12, 0, 4], True)
    assert drive([".....", "S.#.G"], [faster] * 2, reverse=True) == ([1, 0, 0, 0], False)
    assert drive(["#.G", "S.."], [up_right]) == ([1, 0, 0, 0], False)
    assert drive(["G......S"], [slower] * 2, reverse=True) == ([0, 4, 0, 7], False)


def test_a_crash_leads_anywhere_on_the_starting_line(tmp_path):
    (path := tmp_path / "track.txt").write_bytes(b"\xef\xbb\xbf..g\r\nss#\r\n\r\n")
    env = gym.make("Racetrack-v0", track=path).unwrapped
    left, right = env.exact_model().start_states
    assert {state: p for p, state, _, _ in env.P[right][5]} == pytest.approx(
        {left: 0.45, right: 0.55}
    )


@pytest.mark.parametrize("track", ["corner", "bend", "hairpin"])
def test_our_tracks_can_be_finished(track):
    env = gym.make("Racetrack-v0", track=track)
    assert -15 < (best := solve(env, gamma=1)).value < -5
    assert evaluate(best, env).success_probability == pytest.approx(1)


@pytest.mark.parametrize(
    ("env_id", "options", "state", "action"),
    [
        ("RandomWalk-v0", {"size": 1000, "jump": 100}, 950, 0),
        ("AccessControl-v0", {"free_probability": 0.4}, 9, 1),
        ("RiverSwim-v0", {}, 3, 1),
        ("Baird-v0", {}, 6, 0),
        ("CarRental-v0", {"max_cars": 3}, 6, 6),
    ],
)
def test_samples_follow_the_model(env_id, options, state, action):
    listed = Counter()
    for p, successor, _, _ in gym.make(env_id, **options).unwrapped.P[state][action]:
        listed[successor] += p
    states = draws(env_id, action, state, **options)[0]
    assert set(states) <= set(listed)
    for successor, p in listed.items():
        assert stats.binomtest(int((states == successor).sum()), len(states), p).pvalue > 1e-5


@pytest.mark.parametrize("env_id", IDS)
def test_fused_and_stepped_runs_agree(env_id):
    options = {"reward_noise": 0.5, "max_steps": 30}
    fused = QLearning(gym.make(env_id, **options), seed=0).learn(300)
    stepped = QLearning(gym.Wrapper(gym.make(env_id, **options)), seed=0).learn(300)
    assert fused.fused
    assert not stepped.fused
    assert np.array_equal(fused.q, stepped.q)


def test_an_episode_can_start_elsewhere():
    env = gym.make("CarRental-v0")
    assert env.reset(options={"start": (1, 2)})[0] == env.reset(options={"start": 23})[0] == 23
    assert env.reset()[0] == 220
    for start in (-1, 441, (21, 0), (1, 2, 3), "left"):
        with pytest.raises(ValueError, match="start"):
            env.reset(options={"start": start})
    with pytest.raises(ValueError, match="terminal"):
        gym.make("Gambler-v0").reset(options={"start": 0})


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("Bandit-v0", {"arms": [1, 2], "problem_seed": 1}, "Leave one out"),
        ("Bandit-v0", {"arms": [1, np.nan]}, "arms"),
        ("Bandit-v0", {"arms": []}, "arms"),
        ("RandomWalk-v0", {"size": 10**6, "jump": 10**6}, "limit"),
        ("Gambler-v0", {"goal": 10**9}, "limit"),
        ("Gambler-v0", {"heads": 40}, "heads"),
        ("CarRental-v0", {"requests": 3}, "two means"),
        ("AccessControl-v0", {"priorities": []}, "priorities"),
        ("DeepSea-v0", {"size": 0}, "size"),
        ("RiverSwim-v0", {"reward_noise": -1}, "reward_noise"),
        ("Racetrack-v0", {"track": "corners"}, "Did you mean 'corner'"),
        ("Racetrack-v0", {"track": ["S.."]}, "finish line"),
        ("Racetrack-v0", {"track": ["S#G"]}, "cut"),
        ("Racetrack-v0", {"track": ["G.S"]}, "reverse=True"),
        ("Racetrack-v0", {"track": ["SHG"]}, "holes"),
    ],
)
def test_bad_arguments_are_refused(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **options)
