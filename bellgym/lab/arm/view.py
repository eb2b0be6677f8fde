"""The Arm view: a two-link arm among obstacles, beside its configuration space."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.errors import NoPath
from bellgym.envs.arm.env import RobotArmEnv
from bellgym.envs.arm.scene import load_scene
from bellgym.envs.shared.polylines import subdivided
from bellgym.lab.arm import poses
from bellgym.lab.arm.examples import EXAMPLES
from bellgym.lab.arm.obstacles import (
    LARGEST,
    MOST_OBSTACLES,
    SMALLEST,
    Kind,
    Obstacle,
    Obstacles,
    Place,
    as_tables,
    new_obstacle,
)
from bellgym.lab.arm.regions import PIXELS, region_of
from bellgym.lab.arm.settings import ask_scene
from bellgym.lab.form import Form
from bellgym.lab.script import Call, Name, Script, source
from bellgym.lab.view import View, action
from bellgym.planning import plan

Angle: TypeAlias = Annotated[float, msgspec.Meta(ge=-360, le=360)]
Pose: TypeAlias = tuple[Angle, Angle]
End: TypeAlias = Literal["start", "goal"]
_FRAME_SPACING_DEG = 1.0
_MOST_DRAWN_RESOLUTION = 36


class ArmView(View):
    """A start or a goal may lie in an obstacle, as it must while it is dragged across one."""

    name = "arm"
    examples = EXAMPLES

    def build(self, form: Form, *, afresh: bool) -> None:
        """Once a path was asked for, it is planned anew after each change."""
        obstacles: list[Obstacle] = form.data("obstacles", Obstacles, [])
        described, moves, shorten = ask_scene(form, obstacles)
        scene, is_planning = load_scene(described), form.data("planning", bool, False)
        self._scene, self._described, self._obstacles = scene, described, obstacles
        self._moves, self._shorten, self._is_planning = moves, shorten, is_planning
        self._arm, self._links = scene.arm, tuple(described["arm"]["links"])
        self._ends = {end: np.array(described[f"{end}_deg"], float) for end in ("start", "goal")}
        self._extent = max([1.08 * scene.arm.reach, *(np.abs(x.center).max() for x in obstacles)])
        self._pointed: list[Floats] = []

    def _shown(self, pose: Floats) -> dict[str, Any]:
        contact = self._scene.layout.collisions.contact(pose)
        return {"pose": pose, "points": self._arm.points(pose), "contact": contact}

    def _path(self) -> dict[str, Any]:
        try:
            found: Any = plan(RobotArmEnv(self._scene, moves=self._moves), shorten=self._shorten)
        except NoPath as error:
            return {"failure": str(error)}
        frames = subdivided(found.angles_deg, _FRAME_SPACING_DEG)
        return {
            "length": found.length,
            "waypoints": poses.on_map(found.angles_deg),
            "poses": poses.on_map(frames).round(2),
            "points": self._arm.points(frames).round(4),
        }

    def scene(self) -> dict[str, Any]:
        ends = {end: self._shown(pose) for end, pose in self._ends.items()}
        sizes = self._links, self._arm.radius, self._scene.clearance
        obstacles = [
            table | {"center": one.center, "radius": one.radius} | region_of(one, *sizes)
            for one, table in zip(self._obstacles, as_tables(self._obstacles), strict=True)
        ]
        has_free_ends = not any(end["contact"] for end in ends.values())
        resolution = self._scene.resolution[0]
        return ends | {
            "obstacles": obstacles,
            "pixels": PIXELS,
            "extent": self._extent,
            "reach": self._arm.reach,
            "radius": self._arm.radius,
            "limits": self._arm.limits_deg[:, 1],
            "lattice_step": 360 / resolution if resolution <= _MOST_DRAWN_RESOLUTION else None,
            "is_planning": self._is_planning,
            "path": self._path() if self._is_planning and has_free_ends else None,
        }

    def frame(self) -> dict[str, Any]:
        return {"pointed": [self._shown(pose) for pose in self._pointed]}

    @action
    def point_at_pose(self, pose: Pose | None) -> None:
        """Show a pose of the map in the workspace too."""
        self._pointed = [] if pose is None else [poses.allowed(self._arm, np.array(pose))]

    @action
    def point_at_place(self, place: Place) -> None:
        """Show the poses that put the tool at a place of the workspace."""
        found = poses.allowed(self._arm, poses.reaching(self._links, place))
        misses = np.linalg.norm(self._arm.tool_position(found) - place, axis=1)
        self._pointed = list(np.unique(found[misses < 0.005 * self._arm.reach], axis=0))

    def _move_end(self, end: End, pose: Floats) -> None:
        angles = enumerate(poses.allowed(self._arm, pose).tolist())
        self.apply(self.setup | {f"{end}_{joint}": angle for joint, angle in angles})

    @action
    def set_pose(self, end: End, pose: Pose, is_relative: bool = False) -> None:
        """Move the start or the goal to a pose, or turn its joints by these angles."""
        self._move_end(end, pose + is_relative * self._ends[end])

    @action
    def pull(self, end: End, link: Literal[0, 1], place: Place, is_relative: bool = False) -> None:
        """Pull the far end of a link of the start or the goal to a place, or by these distances."""
        pose = self._ends[end]
        target = place + is_relative * self._arm.points(pose)[link + 1]
        self._move_end(end, poses.dragged(self._arm, self._links, pose, link, target))

    def _obstacle(self, number: int) -> Obstacle:
        return self._obstacles[checks.integer("number", number, 0, len(self._obstacles) - 1)]

    def _replace(self, number: int, *new: Obstacle) -> None:
        obstacles = [*self._obstacles[:number], *new, *self._obstacles[number + 1 :]]
        self.apply(self.setup | {"obstacles": as_tables(obstacles)})

    @action
    def move_obstacle(self, number: int, place: Place, is_relative: bool = False) -> None:
        """Move an obstacle's centre to a place in the picture, or by these distances."""
        one = self._obstacle(number)
        center = place + is_relative * np.array(one.center)
        self._replace(number, one.fitted(center.clip(-self._extent, self._extent), one.radius))

    @action
    def resize_obstacle(self, number: int, radius: float, is_relative: bool = False) -> None:
        """Give an obstacle a radius, or multiply its radius by this."""
        one = self._obstacle(number)
        radius = min(max(radius * (one.radius if is_relative else 1), SMALLEST), LARGEST)
        self._replace(number, one.fitted(np.array(one.center), radius))

    @action
    def add_obstacle(self, kind: Kind) -> int:
        """Put one where there is room, and return its number."""
        if (number := len(self._obstacles)) == MOST_OBSTACLES:
            raise ValueError(f"The lab shows at most {MOST_OBSTACLES} obstacles.")
        joints = self._arm.points(list(self._ends.values())).reshape(-1, 2)
        taken = np.vstack([joints, *(one.center for one in self._obstacles)])
        self._replace(number, new_obstacle(kind, self._arm.reach, taken))
        return number

    @action
    def remove_obstacle(self, number: int) -> None:
        """Take an obstacle away."""
        self._obstacle(number)
        self._replace(number)

    @action
    def set_planning(self, is_on: bool) -> None:
        """Show the shortest path from now on, or no longer."""
        self.apply(self.setup | {"planning": is_on})

    def python(self) -> str:
        script = Script()
        script.needs("bellgym.plots", "arm")
        make = Call("gym.make", "RobotArm-v0", scene=Name("scene"), moves=self._moves)
        script.lines += [
            f"scene = {source(self._described)}",
            f"env = {make}",
            f"plan = {Call('bellgym.plan', Name('env'), shorten=self._shorten)}",
            'print(f"The path is {plan.length:.0f} degrees long.")',
            'arm.overview(env, plan).savefig("arm.png")',
        ]
        return str(script)
