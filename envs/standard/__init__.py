"""Compiled forms of Gymnasium's own envs, which give the same episodes for a seed."""
