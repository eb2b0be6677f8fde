"""Methods whose point is how they explore: bandits, and planners in a hopeful model."""
