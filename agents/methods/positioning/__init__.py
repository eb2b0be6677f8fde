"""The cascade of learners, for fine positioning."""
