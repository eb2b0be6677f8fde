"""Reward shaping: its rules, its wrappers and its audit."""
