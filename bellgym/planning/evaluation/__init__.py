"""Exact judgements of policies and of learned values."""
