"""Positioning: move a tool to a target in a continuous workspace."""
