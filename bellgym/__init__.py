"""Gymnasium environments whose optimum is known exactly, with agents and planners.

Importing this package registers the environment ids. Everything else loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from bellgym.core.errors import NoPath

if TYPE_CHECKING:
    from bellgym.envs.making import make_vec
    from bellgym.planning import Model, evaluate, evaluate_q, evaluate_v, plan, solve
    from bellgym.wrappers import audit_shaping

__version__ = "0.2.0"
__all__ = [
    "ENV_IDS",
    "Model",
    "NoPath",
    "audit_shaping",
    "evaluate",
    "evaluate_q",
    "evaluate_v",
    "make_vec",
    "plan",
    "solve",
]

_ENV_CLASSES = {
    "ArmReach-v0": "bellgym.envs.reach.env:ArmReachEnv",
    "GridWorld-v0": "bellgym.envs.grid.env:GridWorldEnv",
    "Positioning-v0": "bellgym.envs.positioning.env:PositioningEnv",
    "RobotArm-v0": "bellgym.envs.arm.env:RobotArmEnv",
    "TabularMDP-v0": "bellgym.envs.tabular:TabularMDPEnv",
    "VisualPositioning-v0": "bellgym.envs.camera.env:VisualPositioningEnv",
    "AccessControl-v0": "bellgym.envs.textbook.access_control:AccessControlEnv",
    "Baird-v0": "bellgym.envs.textbook.baird:BairdEnv",
    "Bandit-v0": "bellgym.envs.textbook.bandit:BanditEnv",
    "CarRental-v0": "bellgym.envs.textbook.car_rental:CarRentalEnv",
    "DeepSea-v0": "bellgym.envs.textbook.deep_sea:DeepSeaEnv",
    "Gambler-v0": "bellgym.envs.textbook.gambler:GamblerEnv",
    "MaximizationBias-v0": "bellgym.envs.textbook.maximization_bias:MaximizationBiasEnv",
    "Racetrack-v0": "bellgym.envs.textbook.racetrack:RacetrackEnv",
    "RandomWalk-v0": "bellgym.envs.textbook.random_walk:RandomWalkEnv",
    "RiverSwim-v0": "bellgym.envs.textbook.river_swim:RiverSwimEnv",
    "ShortCorridor-v0": "bellgym.envs.textbook.short_corridor:ShortCorridorEnv",
}
_HOMES = {
    "Model": "planning",
    "audit_shaping": "wrappers",
    "evaluate": "planning",
    "evaluate_q": "planning",
    "evaluate_v": "planning",
    "make_vec": "envs.making",
    "plan": "planning",
    "solve": "planning",
}
_SUBPACKAGES = (
    "agents",
    "envs",
    "experiments",
    "lab",
    "planning",
    "plots",
    "robots",
    "sb3",
    "vision",
    "wrappers",
)
ENV_IDS = tuple(_ENV_CLASSES)
"""The ids that importing bellgym registers with Gymnasium."""


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"bellgym.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"bellgym.{name}")
    raise AttributeError(f"module 'bellgym' has no attribute {name!r}")


for _id, _env_class in _ENV_CLASSES.items():
    _vector_class = _env_class.removesuffix("Env") + "VectorEnv"
    gymnasium.register(_id, entry_point=_env_class, vector_entry_point=_vector_class)
