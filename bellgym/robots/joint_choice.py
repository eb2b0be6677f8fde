"""Which joints of a description move, and which link is the tool."""

import math
from collections.abc import Mapping, Sequence

from bellgym.core import checks
from bellgym.robots.description import Description, Joint

#: A value may pass its limit by this much, as 3.141593 passes π.
ROUNDING = 1e-6


def require_within_limits(what: str, joint: Joint, value: float) -> None:
    """Refuse a value beyond a joint's limits, or one that is plainly in degrees."""
    low, high = joint.limits
    could_be_degrees = joint.kind == "revolute" and abs(value) > 2 * math.pi
    advice = " It looks like degrees: give radians."
    if math.isinf(low) and could_be_degrees and value % 5 == 0:
        raise ValueError(f"{what} has {value:g} for {joint.name}.{advice}")
    if not low - ROUNDING <= value <= high + ROUNDING:
        raise ValueError(
            f"{what} has {value:.10g} for {joint.name}, outside its limits of {low:.10g} to "
            f"{high:.10g}.{advice * could_be_degrees}"
        )


def choose_joints(
    description: Description, joints: Sequence[str] | None, locked: Mapping[str, float] | None
) -> tuple[list[Joint], dict[str, float]]:
    """The joints that move, in the order of a configuration, and the value of each other one."""
    own = {x.name: x for x in description.joints if x.kind != "fixed" and not x.mimic}
    if not isinstance(locked, Mapping | None):
        raise ValueError(f"locked must map joints' names to their values; got {locked!r}.")
    if isinstance(joints, str):
        raise ValueError(f"joints must be a list of names; got {joints!r}.")
    given = locked or {}
    names = [name for name in own if name not in given] if joints is None else list(joints)
    for name in [*names, *given]:
        for joint in description.joints:
            if joint.name == name and name not in own:
                cause = f"mimics {joint.mimic.leader}" if joint.mimic else "is fixed"
                raise ValueError(f"The joint {name} {cause}, so it has no value of its own.")
        checks.one_of("A joint's name", name, own)
        if names.count(name) + (name in given) > 1:
            raise ValueError(f"The joint {name} is named twice in joints and locked.")
    if not names:
        raise ValueError("No joint is left to move.")
    values = {}
    for name in (name for name in own if name not in names):
        values[name] = checks.number(f"locked[{name!r}]", given.get(name, 0))
        what = "locked" if name in given else "locked, which is 0 for a joint left out of joints,"
        require_within_limits(what, own[name], values[name])
    return [own[name] for name in names], values


def last_shared_link(description: Description, moving: Sequence[str]) -> str:
    """The end of the chain with the most moving joints, or the link at which such chains part."""
    chains, counts = {description.root: [description.root]}, {description.root: 0}
    for joint in description.joints:
        leader = joint.mimic.leader if joint.mimic else joint.name
        chains[joint.child] = [*chains[joint.parent], joint.child]
        counts[joint.child] = counts[joint.parent] + (leader in moving)
    tips, most = set(chains) - {joint.parent for joint in description.joints}, max(counts.values())
    longest = [chains[tip] for tip in tips if counts[tip] == most]
    return next(link for link in longest[0][::-1] if all(link in chain for chain in longest))
