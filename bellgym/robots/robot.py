"""A robot: its joints, its shapes and its tool."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import PathLike
from bellgym.robots import fields
from bellgym.robots.checker import Checker
from bellgym.robots.description import UNLIMITED, Description, Joint, serial_arm
from bellgym.robots.geometry import Geometry
from bellgym.robots.joint_choice import choose_joints, last_shared_link, require_within_limits
from bellgym.robots.kinematics import Kinematics
from bellgym.robots.meshes import Packages
from bellgym.robots.obstacles import Obstacle, read_obstacle
from bellgym.robots.packing import checker_for
from bellgym.robots.urdf import read_urdf

MAX_VALUE = 1e6


class Robot:
    """An arm, in metres and radians. Make one with `from_urdf`, `from_dh` or `planar`.

    A *configuration* holds a value for each of `joint_names`.

    Attributes:
        joint_names: The joints that move.
        limits: (joints, 2) Each one's lowest and highest value; ±∞ for a continuous joint.
        locked: The value of each other joint.
        tool: The name of the link that `tool_pose` and goals refer to.
    """

    def __init__(
        self,
        description: Description,
        joints: Sequence[str] | None = None,
        locked: Mapping[str, float] | None = None,
        tool: str | None = None,
    ) -> None:
        self.description = description
        self.joints, self.locked = choose_joints(description, joints, locked)
        self.joint_names = [joint.name for joint in self.joints]
        self.kinematics = Kinematics(description, self.joint_names, self.locked)
        self.limits = self.kinematics.limits.copy()
        self.limits.flags.writeable = False
        self._plain_ranges = self.kinematics.spans().tolist()
        if tool is None:
            tool = last_shared_link(description, self.joint_names)
        self.tool = checks.one_of("tool", tool, description.links)

    @classmethod
    def from_urdf(
        cls,
        path: PathLike,
        srdf: PathLike | None = None,
        *,
        joints: Sequence[str] | None = None,
        locked: Mapping[str, float] | None = None,
        tool: str | None = None,
        packages: Packages | None = None,
    ) -> "Robot":
        """Read a URDF file, with the meshes of its `<collision>` elements.

        Args:
            path: The URDF file.
            srdf: An SRDF file, which lists pairs of links that need no check.
            joints: The joints that move, in the order of a configuration. By default, all that
                are not locked and mimic no other, from the base outward.
            locked: Values for the joints that stay still. One that is left out stays at 0.
            tool: A link's name. By default, the end of the arm, or the link at which it branches.
            packages: For `package://` paths: each package's folder by its name, or folders that
                hold packages. The folders above the file are searched too.

        Returns:
            The robot.

        Raises:
            ValueError: If a file is missing or wrong. The message names the link or the joint.
        """
        return cls(read_urdf(path, srdf, packages or ()), joints, locked, tool)

    @classmethod
    def from_dh(cls, table: ArrayLike, radius: float = 0.0, limits: Any = None) -> "Robot":
        """An arm of capsules, each from one frame's origin to the next.

        Args:
            table: For each joint, d, a, α and an offset: Rz(q + offset)·Tz(d)·Tx(a)·Rx(α).
            radius: Of every link.
            limits: For each joint, its lowest and highest angle. By default, all turn freely.

        Returns:
            The robot, with joints `joint_0`, `joint_1`, ...
        """
        rows = enumerate(fields.items("table", table, "rows", 1, 64))
        dh = np.array([fields.numbers(f"table[{k}]", row, 4) for k, row in rows])
        if abs(dh[:, 2:]).max() > 2 * np.pi:
            raise ValueError("table has an angle above 2π, which looks like degrees. Give radians.")
        ranges = [UNLIMITED] * len(dh)
        given = [] if limits is None else fields.items("limits", limits, "pairs", len(dh))
        for k, pair in enumerate(given):
            low, high = fields.numbers(f"limits[{k}]", pair, 2)
            ranges[k] = low, checks.number(f"limits[{k}][1]", high, low)
        return cls(serial_arm(dh, fields.length("radius", radius, 0), ranges, np.eye(4)))

    @classmethod
    def planar(cls, lengths: Sequence[float], radius: float = 0.0, limits: Any = None) -> "Robot":
        """An arm in the plane z = 0, with links of these lengths. See `from_dh` for the rest.

        Example:
            >>> from bellgym.robots import Robot
            >>> Robot.planar([1.0, 0.8]).tool_pose([0, 1.5708])[:3, 3].round(3).tolist()
            [1.0, 0.8, 0.0]
        """
        lengths = fields.items("lengths", lengths, "numbers", 1, 64)
        return cls.from_dh([(0, length, 0, 0) for length in lengths], radius, limits)

    def __repr__(self) -> str:
        return f"<Robot {self.description.name!r}: {len(self.joints)} joints, tool {self.tool!r}>"

    def holding(self, thing: Mapping[str, Any] | Obstacle, touching: Sequence[str] = ()) -> "Robot":
        """The same robot, with an object fixed to its tool.

        Args:
            thing: A dict like an obstacle's, in the tool's frame. A mesh counts as its hull.
            touching: Links that may touch the object, such as fingers that move.

        Returns:
            A new robot. This one stays as it is.

        Example:
            >>> from bellgym.robots import Planner, Robot
            >>> ball = {"type": "sphere", "center": [0.2, 0, 0], "radius": 0.15}
            >>> wall = {"type": "box", "center": [1.4, 0, 0], "size": [0.2, 1, 1]}
            >>> Planner(Robot.planar([1.0]).holding(ball), [wall]).contact([0])
            'the held object (sphere) touches obstacle 0 (box)'
        """
        link, pose, shape = read_obstacle("thing", "the held object", thing)
        _, links, joints, exempt, *_ = self.description
        while link in links:
            link += "'"
        touching = [touching] if isinstance(touching, str) else touching
        allowed = {frozenset((link, checks.one_of("touching", x, links))) for x in touching}
        description = self.description._replace(
            links={**links, link: [shape]},
            joints=[*joints, Joint(link, "fixed", self.tool, link, pose)],
            exempt={**exempt, **dict.fromkeys(allowed, "it holds the object")},
            held=(*self.description.held, link),
        )
        return Robot(description, self.joint_names, self.locked, self.tool)

    @cached_property
    def geometry(self) -> Geometry:
        """The shapes, as the checker uses them."""
        return Geometry(self.description, self.kinematics)

    @cached_property
    def checker(self) -> Checker:
        """The geometry, as compiled code reads it."""
        return checker_for(self.geometry)

    @property
    def unchecked_pairs(self) -> dict[frozenset[str], str]:
        """The pairs of links that may touch each other, each with the reason."""
        return dict(self.geometry.exempt)

    def configurations(self, q: ArrayLike, name: str = "q") -> Floats:
        """`q` as an array of shape (..., joints), which may lie outside the limits."""
        try:
            values = np.array(q, np.float64, order="C")
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape[-1:] != (len(self.joints),) or not abs(values).max(initial=0) <= MAX_VALUE:
            raise ValueError(
                f"{name} must hold {len(self.joints)} finite numbers, one for each of "
                f"{', '.join(self.joint_names)}; got {brief(q)}."
            )
        return values

    def checked(self, q: ArrayLike, name: str = "q") -> Floats:
        """One configuration. It is refused if it is outside the limits, or plainly in degrees."""
        try:  # Nearly every one is plainly right, and a plan takes only microseconds.
            values = np.array(q, np.float64)
            pairs = zip(values.tolist(), self._plain_ranges, strict=True)
            if all([low <= value <= high for value, (low, high) in pairs]):  # noqa: C419
                return values
        except (TypeError, ValueError):
            pass
        if (values := self.configurations(q, name)).ndim != 1:
            raise ValueError(f"{name} must be one configuration; got the shape {values.shape}.")
        for joint, value in zip(self.joints, values.tolist(), strict=True):
            require_within_limits(name, joint, value)
        return values

    def link_pose(self, q: ArrayLike, link: str) -> Floats:
        """(..., 4, 4) A link's frame in that of the root, for configurations (..., joints)."""
        body, mount = self.kinematics.links[checks.one_of("link", link, self.description.links)]
        return self.kinematics.body_poses(self.configurations(q))[..., body, :, :] @ mount

    def tool_pose(self, q: ArrayLike) -> Floats:
        """Where the tool is, and how it is turned.

        Args:
            q: (..., joints) One configuration or many.

        Returns:
            (..., 4, 4) Its frame, with the axes as columns and the position in `[:3, 3]`.
        """
        return self.link_pose(q, self.tool)
