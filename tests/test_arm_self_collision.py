"""Links that hit each other."""

from itertools import combinations

import numpy as np
import pytest
import shapely
from arm_oracles import densely, frames, make, touches

import bellgym
from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.presets import ARMS
from bellgym.envs.arm.read_arm import read_arm


def collisions(**arm):
    return Collisions(read_arm(arm), [])


@pytest.mark.parametrize("middle", [0.101, 0.1, 0.05, 0.004])
def test_a_link_cannot_swing_through_another_behind_a_short_one(middle):
    arm = {"links": [1, middle, 0.8], "radius": 0.05, "limits_deg": ["free", [90, 95], "free"]}
    scene = {"arm": arm, "start_deg": [0, 90, 45], "goal_deg": [0, 90, -150]}
    with pytest.raises(ValueError, match=r"goal_deg .* link 2 touches link 0"):
        make(scene)
    assert not collisions(**arm).can_move([0, 90, 45], [0, 90, 300])
    assert collisions(**arm).can_move([0, 90, 45], [0, 90, -60])


@pytest.mark.parametrize("seed", range(12))
def test_centre_lines_never_cross_however_short_the_links_between(seed):
    rng = np.random.default_rng(seed)
    links = [1.0, *rng.choice([0, 0.02, 0.05, 0.1], 2).tolist(), 0.8]
    links[1] = links[1] or 0.03
    arm = {"links": links, "radius": 0.06, "locked_deg": {0: 0}}
    env = make({"arm": arm, "start_deg": [0] * 3, "goal_deg": [30] * 3, "resolution": 12})
    space, solid = env.configuration_space, np.flatnonzero(links)
    reachable = np.flatnonzero(space.regions == space.regions[env.task.starts[0]])
    for start, goal in rng.choice(reachable, (10, 2)):
        ends = {"start": env.angles_deg(start), "goal": env.angles_deg(goal)}
        points = frames(arm, densely(bellgym.plan(env, shorten=True, **ends).angles_deg, 0.5))
        lines = [shapely.linestrings(points[:, k : k + 2, :2]) for k in solid]
        for i, j in combinations(range(len(lines)), 2):
            assert j == i + 1 or shapely.distance(lines[i], lines[j]).min() > 0.01


def test_links_that_part_in_few_poses_keep_their_full_thickness():
    """Links 0 and 5 part only when the four between, 0.1 long in all, are all but straight."""
    arm = {"dh": [{"a": 1}, *[{"a": 0.025, "offset_deg": 70}] * 4, {"a": 1}], "radius": 0.0495}
    assert read_arm(arm).robot.geometry.overlaps[0, 5] == 0


def test_links_that_cross_in_every_pose_are_refused():
    arm = {"links": [1, 0.3, 1], "locked_deg": {1: 120, 2: 120}}
    scene = {"arm": arm, "start_deg": [0], "goal_deg": [90]}
    with pytest.raises(ValueError, match=r"as in every pose.*self_collision = false"):
        make(scene)
    assert bellgym.plan(make(scene | {"arm": arm | {"self_collision": False}})).length == 90


@pytest.mark.parametrize("links", [[1, 1], [1, 0, 0, 1], [1, 1e-6, 1]])
def test_neighbours_may_fold_as_far_as_their_limits_allow(links):
    assert collisions(links=links, radius=0.05).is_free([0] * (len(links) - 1) + [180])


@pytest.mark.parametrize("preset", ["ur5", "puma560"])
def test_the_presets_links_all_have_their_full_thickness(preset):
    poses = np.random.default_rng(0).uniform(-180, 180, (400, 6))
    free = collisions(preset=preset, radius=ARMS[preset]["radius"], locked_deg={}).is_free(poses)
    scene = {"arm": ARMS[preset] | {"locked_deg": {}}}
    assert not (free & touches(scene, poses)).any()
    assert (free | touches(scene, poses, 1e-3)).all()
