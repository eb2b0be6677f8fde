"""The env's rules, and its plans and policies."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from arm_oracles import densely, frames, make, random_scene, touches
from gymnasium.utils.env_checker import check_env
from scipy.sparse import csgraph, csr_array

import bellgym
from bellgym.envs.arm.presets import ARMS, SCENES


def turntable(limits="free", **changes):
    arm = {"links": [1], "limits_deg": [limits]}
    return {"arm": arm, "start_deg": [179], "goal_deg": [-179], "resolution": 360} | changes


@pytest.mark.parametrize("resolution", [360, 72, 7])
@pytest.mark.parametrize(("limits", "length"), [("free", 2), ([-180, 180], 358)])
def test_a_free_joint_wraps_and_a_limited_one_does_not(limits, length, resolution):
    env = make(turntable(limits), resolution=resolution)
    plan = bellgym.plan(env, shorten=resolution == 7)
    assert plan.length == pytest.approx(length)
    assert plan.angles_deg[[0, -1], 0].tolist() == [179, 181 if limits == "free" else -179]
    assert abs(np.diff(plan.angles_deg, axis=0)).sum() == pytest.approx(length)


@pytest.mark.parametrize(("limits", "steps"), [("free", 2), ([-180, 180], 358)])
def test_rewards_count_the_same_steps(limits, steps):
    solution = bellgym.solve(make(turntable(limits), step_reward=-1, goal_reward=7), gamma=1)
    assert solution.value == pytest.approx(7 - (steps - 1))


@pytest.mark.parametrize("resolution", [3, 4, 7, 36])
def test_any_walk_on_the_lattice_is_safe_to_interpolate(resolution):
    env = make(turntable(goal_deg=[0]) | {"resolution": resolution})
    steps = np.random.default_rng(0).integers(-1, 2, 2000)
    angles = env.angles_deg(steps.cumsum() % resolution)
    np.testing.assert_allclose(np.diff(angles[:, 0]), steps[1:] * 360 / resolution, atol=1e-9)


def test_states_that_are_no_path_keep_their_own_angles():
    env = make(turntable(goal_deg=[0]), resolution=36)
    assert env.angles_deg([35, 0, 18]).tolist() == [[170], [-180], [0]]
    assert make("clutter", resolution=12).angles_deg(np.arange(144)).max() == 150
    with pytest.raises(ValueError, match="A plan has its own angles_deg"):
        env.angles_deg(bellgym.plan(env).path)


def test_waypoints_of_the_ur5_are_safe_to_interpolate():
    scene = SCENES["ur5"] | {"arm": ARMS["ur5"]}
    env, n_crossing = make(scene, resolution=18), 0
    space = env.configuration_space
    states = np.flatnonzero(space.regions == space.regions[env.task.starts[0]])
    for start, goal in np.random.default_rng(0).choice(states, (8, 2)):
        env.reset(options={"start": env.angles_deg(start), "goal": env.angles_deg(goal)})
        path = bellgym.solve(env).path()
        for angles in (bellgym.plan(env, shorten=True).angles_deg, env.angles_deg(path)):
            assert not touches(scene, densely(angles, 1)).any()
            n_crossing += abs(angles).max() > 180
    assert n_crossing >= 2


def graph_of(env, metric):
    neighbors = env.configuration_space.neighbors
    states, moves = np.nonzero(neighbors != np.arange(len(neighbors))[:, None])
    lengths = np.linalg.norm(env.moves * 360 / np.array(env.scene.resolution), axis=1)
    weights = lengths[moves] if metric == "euclidean" else np.ones(len(moves))
    return csr_array((weights, (states, neighbors[states, moves])), (len(neighbors),) * 2)


@pytest.mark.parametrize("metric", ["euclidean", "steps"])
@pytest.mark.parametrize("seed", range(8))
def test_plans_and_regions_agree_with_scipy(seed, metric):
    scene = random_scene(seed, 2)
    resolution = [24, 17, 10][: len(scene["start_deg"])]
    env, rng = make(scene, resolution=resolution), np.random.default_rng(seed)
    space, graph = env.configuration_space, graph_of(env, metric)
    free = np.flatnonzero(space.free)
    labels = csgraph.connected_components(graph)[1][free]
    assert len(set(zip(labels, space.regions[free], strict=True))) == len(set(labels))
    assert np.array_equal(space.movable, graph.sum(axis=1) > 0)
    for start, goal in rng.choice(free, (10, 2)):
        ends = {"start": env.angles_deg(start), "goal": env.angles_deg(goal)}
        expected = csgraph.dijkstra(graph, indices=start)[goal]
        if np.isinf(expected):
            with pytest.raises(bellgym.NoPath):
                bellgym.plan(env, metric, **ends)
        else:
            assert bellgym.plan(env, metric, **ends).length == pytest.approx(expected)


@pytest.mark.parametrize("moves", ["all", "single"])
def test_a_plans_actions_walk_its_path(moves):
    env = make("clutter", start=[1, 2], goal=[178, -1], moves=moves, step_reward=-2)
    assert env.action_space.n == {"all": 8, "single": 4}[moves]
    plan, (observation, info) = bellgym.plan(env), env.reset()
    for k, action in enumerate(plan.actions):
        assert observation.tolist() == plan.path[k].tolist()
        assert info["action_mask"][action]
        observation, reward, terminated, _, info = env.step(action)
        assert (reward, terminated) == ((100, True) if k == len(plan.actions) - 1 else (-2, False))
    assert env.angles_deg().tolist() == [-180, 0]


def test_a_blocked_action_is_masked_and_leaves_the_arm_in_place():
    env = make(step_reward=-1, resolution=18)
    for action, move in enumerate(env.moves):
        _, info = env.reset(options={"start": [20, 0]})
        target = np.array([20, 0]) + 20 * move
        free = not touches(SCENES["two-link"], densely(np.array([[20, 0], target]), 0.2)).any()
        assert info["action_mask"][action] == env.action_masks()[action] == free
        assert env.step(action)[1] == -1
        assert env.angles_deg().tolist() == (target.tolist() if free else [20, 0])
    assert not env.reset(options={"start": [20, 0]})[1]["action_mask"].all()
    _, info = env.reset(options={"start": [-20, -120]})
    assert env.moves[info["action_mask"] == 1].tolist() == [[0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("scene", "gamma", "theta", "step", "goal"),
    [("two-link", 0.9, 1e-3, 0, 100), ("two-link", 1, 1e-6, -1, 0), ("clutter", 0.95, 0.1, -1, 10)],
)
def test_policy_iteration_finds_a_free_path_of_the_fewest_steps(scene, gamma, theta, step, goal):
    env = make(scene, step_reward=step, goal_reward=goal)
    solution = bellgym.solve(env, gamma, method="policy_iteration", theta=theta)
    n = int(bellgym.plan(env, "steps").length)
    expected = sum(step * gamma**k for k in range(n - 1)) + goal * gamma ** (n - 1)
    assert solution.value == pytest.approx(expected, abs=1e-6)
    poses = env.angles_deg(solution.path())
    assert len(poses) == n + 1
    assert not touches(SCENES[scene], densely(poses, 0.05)).any()
    acting = np.flatnonzero(~solution.model.terminal)
    assert (env.configuration_space.neighbors[acting, solution.policy[acting]] != acting).all()


def test_every_pose_that_puts_the_tool_at_the_goal_counts():
    scene = {"arm": {"links": [1, 1]}, "start_deg": [0, 0], "resolution": 36}
    scene |= {"goal_position": [1, 1], "goal_tolerance": 0.2}
    env = make(scene)
    tools = frames(scene["arm"], env.angles_deg(np.arange(36**2)))[:, -1, :2]
    near = np.linalg.norm(tools - 1, axis=1) <= 0.2
    assert np.array_equal(bellgym.Model.from_env(env).terminal, near)
    for start, elbow in (([-40, 90], 1), ([140, -90], -1)):
        plan = bellgym.plan(env, start=start)
        assert np.sign(plan.angles_deg[-1, 1]) == elbow
        distances = csgraph.dijkstra(graph_of(env, "euclidean"), indices=plan.path[0] @ [36, 1])
        assert plan.length == pytest.approx(distances[near].min())
    with pytest.raises(bellgym.NoPath, match="beyond the arm's reach of 2"):
        bellgym.plan(env, goal_position=[3, 0])
    with pytest.raises(bellgym.NoPath, match="larger goal_tolerance"):
        bellgym.plan(env, goal_position=[1.01, 1.02], goal_tolerance=1e-6)


def pin(angle_deg):
    center = 0.9 * np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
    return {"type": "circle", "center": center, "radius": 0.001}


def test_an_end_is_joined_to_a_lattice_point_that_it_can_really_reach():
    scene = turntable(resolution=36, start_deg=[2], goal_deg=[48], obstacles=[pin(1), pin(49)])
    plan = bellgym.plan(make(scene))
    assert plan.path[[0, -1], 0].tolist() == [19, 22]
    assert plan.length == pytest.approx(46)
    with pytest.raises(bellgym.NoPath, match="joins the start"):
        bellgym.plan(make(scene | {"obstacles": [pin(1), pin(3)]}))


def test_a_scene_without_a_path_can_be_built_but_not_run():
    env = make(turntable(start_deg=[0], goal_deg=[90], obstacles=[pin(45.5), pin(-45.5)]))
    for attempt in (bellgym.plan, bellgym.solve, lambda env: env.reset()):
        with pytest.raises(bellgym.NoPath, match="finer resolution"):
            attempt(env)
    assert bellgym.plan(env, goal=[40]).length == 40
    env.reset(options={"goal": [40]})


def test_a_start_at_the_goal_has_a_plan_but_no_episode():
    env = make(turntable(), resolution=72)
    assert len(bellgym.plan(env).actions) == 0
    assert bellgym.plan(env, start=[5], goal=[5], shorten=True).angles_deg.tolist() == [[5]]
    with pytest.raises(ValueError, match="already at the goal"):
        env.reset()


def test_options_last_one_episode_and_bad_ones_change_nothing():
    env = make()
    env.reset(options={"start_deg": [0, -30], "goal": [0, -60]})
    assert bellgym.plan(env).length == 30
    for options in (
        {"start": [30, 0]},
        {"strat": [0, 0]},
        {"goal": [0]},
        {"goal": [0, 0]},
    ):
        with pytest.raises(ValueError, match=r"start|goal"):
            env.reset(options=options)
    assert env.step(env.moves.tolist().index([0, -1]))[1:3] == (100, True)
    env.reset()
    assert bellgym.plan(env).angles_deg[[0, -1]].tolist() == [[0, 0], [90, -30]]


def test_random_starts_can_all_reach_the_goal():
    scene = turntable(resolution=36, start_deg="random", goal_deg=[0])
    env = make(scene | {"obstacles": [pin(25), pin(-15)]})
    starts = {env.reset(seed=seed)[0].item() for seed in range(40)}
    assert starts == {17, 19, 20}
    with pytest.raises(ValueError, match="starts at random"):
        bellgym.plan(env)


def test_planning_needs_no_exact_model():
    env = make()
    env.reset()
    bellgym.plan(env, shorten=True)
    assert "model" not in vars(env.task)


@pytest.mark.parametrize("scene", ["two-link", "ur5"])
@pytest.mark.parametrize("observation", ["coordinates", "index", "features"])
def test_observations(observation, scene):
    env = make(scene, observation=observation, resolution=18)
    check_env(env, skip_render_check=observation != "index" or scene != "two-link")
    solution = bellgym.solve(env)
    assert bellgym.evaluate(solution, env).is_optimal
    (seen, _), terminated = env.reset(), False
    for _ in range(len(solution.path()) - 1):
        seen, _, terminated, _, _ = env.step(solution.predict(seen)[0])
        assert env.observation_space.contains(seen)
    assert terminated


def test_features_by_hand():
    arm = {"links": [3, 1], "limits_deg": ["free", [-90, 180]]}
    env = make({"arm": arm, "start_deg": [90, -90], "goal_deg": [0, 0]}, observation="features")
    np.testing.assert_allclose(env.reset()[0], [0, 1, -1, 0.25, 0.75], atol=1e-7)


def test_the_vector_env_and_a_copy_step_like_single_envs():
    native, plain = (
        gym.make_vec("RobotArm-v0", 3, mode, start="random", max_steps=30)
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_equal(native.reset(seed=1), plain.reset(seed=1))
    for k, actions in enumerate(np.random.default_rng(0).integers(8, size=(200, 3))):
        native = copy.deepcopy(native) if k == 50 else native
        np.testing.assert_equal(native.step(actions), plain.step(actions))
