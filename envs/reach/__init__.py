"""An arm that moves freely among obstacles, and a planner as its expert."""
