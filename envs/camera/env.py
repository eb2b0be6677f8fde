"""VisualPositioning-v0."""

from typing import Any

from bellgym.core.world import known_layer
from bellgym.envs.camera.optics import build_camera
from bellgym.envs.camera.scenes import load_scene
from bellgym.envs.camera.task import VisualPositioningTask
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.vector import NativeVectorEnv


@known_layer
class VisualPositioningEnv(CompiledEnv):
    """`Positioning-v0` in two dimensions, seen only through a camera on the tool.

    ## Actions and rewards
    As in `Positioning-v0`. The workspace spans −0.5 to 0.5, with x to the right and y up.

    ## Observations
    What the camera sees of the scene below it: uint8, (image_size, image_size, 1 or 3).
    `info["position"]` is the tool's true position, on which success is judged.

    ## Start and end
    The start is uniform, or `reset(options={"start": (x, y)})`. The target is always the taught
    pose (0, 0), over the middle of the scene, so the position is also the error.

    Args:
        scene: "parts", "clouds", or a photograph: a path, a Pillow image, or an array of integers
            up to 255 or floats up to 1. The camera sweeps its central square.
        scene_seed: The seed of a generated scene: 0.
        image_size: The image's side in pixels. SB3's `CnnPolicy` needs at least 36.
        color: Three channels, not one.
        field_of_view: The width that an image shows, in widths of the workspace.
        lighting: How much the light changes between episodes, from 0 to 0.9. The gain is within
            1 ± lighting, and changes by up to ± lighting / 4 of that towards the image's edges.
            Up to ± 64·lighting grey levels are added.
        sensor_noise: The deviation of each pixel's normal noise, as a share of white.
        tolerance: The distance from the taught pose that counts as arrival.

    The other arguments are those of `Positioning-v0`.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> gym.make("VisualPositioning-v0").reset(seed=0)[0].shape
        (64, 64, 1)
    """

    task: VisualPositioningTask
    default_task: VisualPositioningTask

    def __init__(
        self,
        scene: Any = "parts",
        *,
        scene_seed: int | None = None,
        image_size: int = 64,
        color: bool = False,
        field_of_view: float = 2.0,
        lighting: float = 0.0,
        sensor_noise: float = 0.0,
        tolerance: float = 0.05,
        noise: float = 0.1,
        rotation_deg: float = 0.0,
        max_step: float = 0.1,
        actions: str = "continuous",
        reward: str = "sparse",
        goal_reward: float = 100.0,
        step_reward: float = 0.0,
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
    ) -> None:
        picture = load_scene(scene, scene_seed)
        task = VisualPositioningTask(
            picture,
            build_camera(picture, image_size, color, field_of_view, lighting, sensor_noise),
            tolerance=tolerance,
            noise=noise,
            rotation_deg=rotation_deg,
            max_step=max_step,
            actions=actions,
            reward=reward,
            goal_reward=goal_reward,
            step_reward=step_reward,
            max_steps=max_steps,
        )
        super().__init__(task, render_mode)

    @property
    def tolerance(self) -> float:
        """The distance that counts as arrival."""
        return self.task.tolerance

    @property
    def max_step(self) -> float:
        """How far a full command moves the tool along one axis."""
        return self.task.max_step


@known_layer
class VisualPositioningVectorEnv(NativeVectorEnv):
    env_class = VisualPositioningEnv
