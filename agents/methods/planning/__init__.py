"""Planning with a learned model (Sutton and Barto, chapter 8)."""
