"""Searching ranges of parameters with Optuna, and measuring the winners on fresh seeds."""
