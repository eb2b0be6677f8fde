"""An arm from a table, in the form that `bellgym.robots` takes."""

import math
from functools import cached_property
from itertools import combinations

import numpy as np

from bellgym.envs.arm.collisions import pair_checks
from bellgym.envs.arm.kinematics import MARGIN, Table
from bellgym.robots import Robot
from bellgym.robots.description import UNLIMITED, Description, Joint, serial_arm
from bellgym.robots.shapes import Shape, transform


class TableArm(Table):
    """See `Table` for the attributes."""

    @cached_property
    def robot(self) -> Robot:
        table = np.column_stack([self.dh[:, :2], np.radians(self.dh[:, 2:])])
        limits = dict(
            zip(self.joints, map(tuple, np.radians(self.limits_deg).tolist()), strict=True)
        )
        ranges = [limits.get(k, UNLIMITED) for k in range(len(table))]
        base = transform((self.base[0], 0, 0), (math.radians(self.base[1]), 0, 0))
        plain = serial_arm(table, self.radius, ranges, base)._replace(contact=MARGIN * self.reach)
        locked = {f"joint_{k}": math.radians(angle) for k, angle in self.locked_deg.items()}
        described = self._housed(plain) if self.housings else self._as_capsules(plain)
        return Robot(described, locked=locked, tool="tool")

    def _housed(self, plain: Description) -> Description:
        links = {**plain.links, **dict(zip(plain.links, self.housings, strict=False))}
        pairs = [] if self.self_collision else combinations(links, 2)
        exempt = dict.fromkeys(map(frozenset, pairs), "self_collision is off")
        return plain._replace(links=links, exempt=exempt)

    def _as_capsules(self, plain: Description) -> Description:
        """Two links that must overlap each get a thinner core, and those are checked instead."""
        links, joints, checked = dict(plain.links), list(plain.joints), set()
        for link, other, gap in pair_checks(self):
            names = [f"link_{link}", f"link_{other}"]
            if gap < 2 * self.radius:
                cores = [
                    f"the core of {names[0]} facing {other}",
                    f"the core of {names[1]} facing {link}",
                ]
                for name, core in zip(names, cores, strict=True):
                    links[core] = [Shape(links[name][0].vertices, gap / 2)]
                    joints.append(Joint(core, "fixed", name, core, np.eye(4)))
                names = cores
            checked.add(frozenset(names))
        exempt = set(map(frozenset, combinations(links, 2))) - checked
        return plain._replace(
            links=links, joints=joints, exempt=dict.fromkeys(exempt, "they must overlap")
        )
