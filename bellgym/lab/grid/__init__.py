"""The Grid view: learners and planners on a map, beside its optimum."""
