"""GridWorld: its maps, rules and pictures."""
