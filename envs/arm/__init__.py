"""RobotArm: its scenes, geometry, configuration space and plans."""
