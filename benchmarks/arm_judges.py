"""Collision checks that share no code with bellgym. Pinocchio reads the files."""

from itertools import pairwise

import coal
import numba
import numpy as np
import pinocchio as pin
from arm_problems import example_robots
from scipy.spatial.transform import Rotation


def along(waypoints, step):
    """Configurations along a path, at most `step` apart."""
    counts = 2 + (np.linalg.norm(np.diff(waypoints, axis=0), axis=1) / step).astype(int)
    return np.concatenate(
        [np.linspace(*x, n) for x, n in zip(pairwise(waypoints), counts, strict=True)]
    )


def _pose(obstacle):
    turn = Rotation.from_quat(obstacle.get("quaternion_xyzw", (0, 0, 0, 1)))
    return pin.SE3(turn.as_matrix(), np.array(obstacle.get("center", (0, 0, 0)), float))


def _solid(obstacle):
    match obstacle["type"]:
        case "box":
            return coal.Box(*obstacle["size"])
        case "sphere":
            return coal.Sphere(obstacle["radius"])
        case "mesh":
            return coal.MeshLoader().load(str(obstacle["file"]))
    kind = coal.Capsule if obstacle["type"] == "capsule" else coal.Cylinder
    return kind(obstacle["radius"], obstacle["length"])


class Judge:
    """The robot of a URDF file, as Pinocchio and coal see it.

    Args:
        robot: Ours, for the names of its joints and links only.
    """

    def __init__(self, urdf, robot):
        self.robot, self.model = robot, pin.buildModelFromUrdf(str(urdf), mimic=False)
        self.urdf, self.data, self._links = urdf, self.model.createData(), None

    def configuration(self, values):
        """Pinocchio's form of a configuration, which lists every joint."""
        named = dict(zip(self.robot.joint_names, values, strict=True)) | self.robot.locked
        for joint in self.robot.description.joints:
            if mimic := joint.mimic:
                named[joint.name] = mimic.multiplier * named[mimic.leader] + mimic.offset
        joints = list(zip(self.model.names, self.model.joints, strict=True))[1:]
        parts = [
            (np.cos(named[x]), np.sin(named[x])) if j.nq == 2 else [named[x]] for x, j in joints
        ]
        return np.concatenate(parts)

    def link_pose(self, values, link):
        pin.framesForwardKinematics(self.model, self.data, self.configuration(values))
        return self.data.oMf[self.model.getFrameId(link, pin.BODY)].homogeneous

    def scene(self, obstacles, hulls=False):
        """The links and the obstacles, with the pairs of them that must not touch."""
        if self._links is None:
            folders = [str(example_robots().parents[1]), str(self.urdf.parent)]
            self._links = pin.buildGeomFromUrdf(
                self.model, str(self.urdf), pin.COLLISION, package_dirs=folders
            )
        scene, exempt = self._links.copy(), self.robot.unchecked_pairs
        parts = list(scene.geometryObjects)
        for part in parts:
            if hulls and isinstance(part.geometry, coal.BVHModelBase):
                part.geometry.buildConvexHull(True, "Qt")
                part.geometry = part.geometry.convex
        links = [self.model.frames[part.parentFrame].name for part in parts]
        bodies = [self.robot.kinematics.links[link][0] for link in links]
        for a in range(len(parts)):
            for b in range(a):
                if bodies[a] != bodies[b] and frozenset((links[a], links[b])) not in exempt:
                    scene.addCollisionPair(pin.CollisionPair(a, b))
        for k, one in enumerate(obstacles):
            added = scene.addGeometryObject(pin.GeometryObject(f"o{k}", 0, _pose(one), _solid(one)))
            for a in range(len(links)):
                scene.addCollisionPair(pin.CollisionPair(a, added))
        return scene

    def collision_test(self, obstacles):
        """A function that tells whether a configuration collides."""
        scene = self.scene(obstacles)
        both = self.model, self.data, scene, scene.createData()
        return lambda q: pin.computeCollisions(*both, self.configuration(q), True)

    def hull_gaps(self, obstacles, configurations):
        """The least distance between any two convex hulls, in each configuration."""
        scene = self.scene(obstacles, hulls=True)
        found, gaps = scene.createData(), []
        for q in configurations:
            pin.computeDistances(self.model, self.data, scene, found, self.configuration(q))
            gaps.append(min(result.min_distance for result in found.distanceResults))
        return np.array(gaps)

    def sphere_gap(self, obstacles, configurations):
        """The least gap of an arm of spheres among boxes, capsules and spheres. It is quick."""
        scene, model = self.scene([]), self.model
        frames = [np.broadcast_to(np.eye(4), (len(configurations), 4, 4))]
        for j in range(1, model.njoints):
            axis = np.eye(3)["XYZ".index(model.joints[j].shortname()[-1])]
            angles = configurations[:, self.robot.joint_names.index(model.names[j])]
            turn = frames[0].copy()
            turn[:, :3, :3] = Rotation.from_rotvec(np.outer(angles, axis)).as_matrix()
            frames.append(frames[model.parents[j]] @ model.jointPlacements[j].homogeneous @ turn)
        parts = scene.geometryObjects
        centers = [
            frames[x.parentJoint][:, :3] @ np.append(x.placement.translation, 1) for x in parts
        ]
        sizes = [
            [*x.get("size", (0, 0, x.get("length", 0))), x.get("radius", 0)] for x in obstacles
        ]
        return _least_gap(
            np.stack(centers, axis=1),
            np.array([part.geometry.radius for part in parts]),
            np.array([(pair.first, pair.second) for pair in scene.collisionPairs]),
            np.array([_pose(one).inverse().homogeneous for one in obstacles]),
            np.array(sizes, float),
        )


@numba.njit
def _least_gap(centers, radii, pairs, views, sizes):
    least = np.inf
    for p in centers:
        for a, b in pairs:
            squared = (p[a, 0] - p[b, 0]) ** 2 + (p[a, 1] - p[b, 1]) ** 2 + (p[a, 2] - p[b, 2]) ** 2
            least = min(least, np.sqrt(squared) - radii[a] - radii[b])
        for k, m in enumerate(views):
            for a in range(len(p)):
                squared = 0.0
                for i in range(3):
                    x = m[i, 0] * p[a, 0] + m[i, 1] * p[a, 1] + m[i, 2] * p[a, 2] + m[i, 3]
                    squared += max(abs(x) - sizes[k, i] / 2, 0.0) ** 2
                least = min(least, np.sqrt(squared) - radii[a] - sizes[k, 3])
    return least
