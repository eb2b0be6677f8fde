"""Temporal-difference control (Sutton and Barto, chapters 6, 7, 10 and 12)."""
