"""What every other package builds on: compilation, randomness, checks and protocols."""
