"""Random arm scenes, and judges of them that share no code with bellgym."""

from itertools import combinations, pairwise

import fcl
import gymnasium as gym
import numpy as np
import shapely
from scipy.spatial.transform import Rotation


def make(scene="two-link", **options):
    return gym.make("bellgym:RobotArm-v0", scene=scene, **options).unwrapped


def dh_rows(arm):
    if "links" in arm:
        return [{"a": length} for length in arm["links"]]
    return arm["dh"]


def frames(arm, poses):
    """(poses, links + 1, 3) The frames' origins, from products of 4×4 matrices."""
    poses, locked = np.atleast_2d(poses), arm.get("locked_deg", {})
    moving, frame = iter(poses.T), np.tile(np.eye(4), (len(poses), 1, 1))
    origins = [frame[:, :3, 3]]
    for joint, row in enumerate(dh_rows(arm)):
        angles = np.full(len(poses), locked[joint]) if joint in locked else next(moving)
        turn, offset = np.tile(np.eye(4), (len(poses), 1, 1)), np.eye(4)
        angles = (angles + row.get("offset_deg", 0))[:, None]
        turn[:, :3, :3] = Rotation.from_euler("z", angles, degrees=True).as_matrix()
        offset[:3, :3] = Rotation.from_euler("x", row.get("alpha_deg", 0), degrees=True).as_matrix()
        offset[:3, 3] = row.get("a", 0), 0, row.get("d", 0)
        frame = frame @ turn @ offset
        origins.append(frame[:, :3, 3])
    return np.stack(origins, axis=1)


def _solid_links(arm):
    return [k for k, row in enumerate(dh_rows(arm)) if row.get("a") or row.get("d")]


def _distant_pairs(arm):
    solid = _solid_links(arm)
    return [(solid[i], solid[j]) for i, j in combinations(range(len(solid)), 2) if j > i + 1]


def _planar_touches(scene, poses, gap):
    arm, radius = scene["arm"], scene["arm"].get("radius", 0)
    points = frames(arm, poses)[..., :2]
    whole, touches = shapely.linestrings(points), np.zeros(len(points), bool)
    for one in scene.get("obstacles", []):
        circle = one["type"] == "circle"
        shape = shapely.Point(one["center"]) if circle else shapely.Polygon(one["vertices"])
        touches |= shapely.distance(shape, whole) <= radius + one.get("radius", 0) + gap
    for pair in _distant_pairs(arm):
        links = [shapely.linestrings(points[:, k : k + 2]) for k in pair]
        touches |= shapely.distance(*links) <= 2 * radius + gap
    return touches


def _fcl_obstacle(one):
    shape = fcl.Sphere(one["radius"]) if one["type"] == "sphere" else fcl.Box(*one["size"])
    roll, pitch, yaw = one.get("rpy_deg", (0, 0, 0))
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()
    return fcl.CollisionObject(shape, fcl.Transform(turn, np.array(one["center"], float)))


def _fcl_placements(ends):
    """For segments of shape (n, 2, 3): FCL's capsules lie along z, about their middle."""
    along = ends[:, 1] - ends[:, 0]
    tilt, heading = np.arctan2(np.hypot(*along.T[:2]), along[:, 2]), np.arctan2(*along.T[1::-1])
    turns = Rotation.from_euler("ZY", np.column_stack([heading, tilt])).as_matrix()
    return list(map(fcl.Transform, turns, ends.mean(axis=1)))


def _spatial_touches(scene, poses, gap):
    arm, points = scene["arm"], frames(scene["arm"], poses)
    links, placements = {}, {}
    for k in _solid_links(arm):
        length = np.linalg.norm(points[0, k + 1] - points[0, k])
        links[k] = fcl.CollisionObject(fcl.Capsule(arm["radius"] + gap, length))
        placements[k] = _fcl_placements(points[:, k : k + 2])
    obstacles = [_fcl_obstacle(one) for one in scene.get("obstacles", [])]
    pairs = [(link, obstacle) for link in links.values() for obstacle in obstacles]
    pairs += [(links[i], links[j]) for i, j in _distant_pairs(arm)]
    touches, request = np.zeros(len(points), bool), fcl.CollisionRequest()
    for i in range(len(points)):
        for k, link in links.items():
            link.setTransform(placements[k][i])
        touches[i] = any(fcl.collide(*pair, request) for pair in pairs)
    return touches


def touches(scene, poses, gap=0.0):
    """Whether each pose comes within `gap` of a collision, by Shapely or by FCL."""
    return (_planar_touches if "links" in scene["arm"] else _spatial_touches)(scene, poses, gap)


def densely(waypoints, spacing_deg):
    """Poses along a motion, with no joint turning by more than `spacing_deg` between them."""
    stretches = [
        np.linspace(one, other, 2 + int(abs(other - one).max() / spacing_deg))
        for one, other in pairwise(np.asarray(waypoints, float))
    ]
    return np.concatenate([waypoints[:1], *stretches])


def _star(rng, center):
    """A polygon that is usually concave, and often has thin spikes."""
    n = rng.integers(4, 9)
    headings = (np.arange(n) + rng.uniform(0, 0.9, n)) * 2 * np.pi / n
    tips = rng.uniform(0.005, 0.25, n) * np.exp(1j * headings)
    return (center + np.column_stack([tips.real, tips.imag]))[:: rng.choice([-1, 1])].tolist()


def _random_obstacle(rng, dims):
    center = rng.normal(size=dims)
    center *= rng.uniform(0.45, 1.0) / np.linalg.norm(center)
    if rng.random() < 0.4:
        kind = "circle" if dims == 2 else "sphere"
        return {"type": kind, "center": center.tolist(), "radius": rng.uniform(0.002, 0.1 * dims)}
    if dims == 2:
        return {"type": "polygon", "vertices": _star(rng, center)}
    size = rng.permutation([rng.choice([0.002, 0.2]), *rng.uniform(0.1, 0.6, 2)])
    turns = rng.uniform(-180, 180, 3) * rng.integers(2)
    return {"type": "box", "center": center.tolist(), "size": size, "rpy_deg": turns}


def _random_arm(rng, dims):
    n = rng.integers(2, 4) + (dims == 3)
    lengths = rng.uniform(1, 2, n)
    lengths /= lengths.sum()
    arm = {"radius": rng.uniform(0.002, 0.03) * (dims == 3 or rng.random() < 0.7)}
    arm["limits_deg"] = [
        "free" if rng.random() < 0.6 else [rng.uniform(-200, -90), rng.uniform(90, 200)]
        for _ in range(n)
    ]
    if dims == 2:
        return arm | {"links": lengths.tolist()}
    arm["dh"] = [
        {
            "d": length * np.sin(slant),
            "a": length * np.cos(slant),
            "alpha_deg": rng.choice([0, 90, -90, 37]),
            "offset_deg": rng.choice([0, 25]),
        }
        for length, slant in zip(lengths, rng.choice([0, 0, 0.5, -1.2, 3], n), strict=True)
    ]
    return arm | {"locked_deg": {int(rng.integers(n)): 40.0} if n == 4 else {}}


def random_scene(seed, dims):
    """A 1 m arm on a coarse lattice, with a free start and goal off the lattice."""
    rng = np.random.default_rng([seed, dims])
    while True:
        arm = _random_arm(rng, dims)
        obstacles = [_random_obstacle(rng, dims) for _ in range(rng.integers(2, 6))]
        scene = {"arm": arm, "obstacles": obstacles, "resolution": int(rng.integers(9, 19))}
        moving = [x for k, x in enumerate(arm["limits_deg"]) if k not in arm.get("locked_deg", {})]
        low, high = np.array([(-180, 180) if x == "free" else x for x in moving]).T
        poses = rng.uniform(low, high, (8, len(low)))
        free = poses[~touches(scene, poses, 1e-3)]
        if len(free) >= 2:
            return scene | {"start_deg": free[0], "goal_deg": free[1]}
