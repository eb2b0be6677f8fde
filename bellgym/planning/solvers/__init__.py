"""Optimal values and policies."""
