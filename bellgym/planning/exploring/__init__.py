"""The exact model of an env in plain Python: its states are searched, and its draws enumerated.

Read `search` first. It runs the env in a `sandbox`, which puts `stand_ins` in place of its
generators and returns it to any state by `snapshots`. `chance` runs a step once for each way that
its draws can fall. `roles` keeps out of the state what does not belong there, and `building` makes
the model.
"""
