"""The numerical method behind every exact answer. Read `iteration.py` first."""
