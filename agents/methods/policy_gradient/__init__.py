"""Learning a policy directly (Sutton and Barto, chapter 13)."""
