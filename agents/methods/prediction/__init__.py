"""Learning the values of a given policy (Sutton and Barto, chapters 6 and 9)."""
