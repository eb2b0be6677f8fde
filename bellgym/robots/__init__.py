"""Real robot arms: kinematics, collision checks and certified motions, in metres and radians."""

from bellgym.robots.planner import Motion, Planner
from bellgym.robots.robot import Robot

__all__ = ["Motion", "Planner", "Robot"]
