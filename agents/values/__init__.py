"""Where an agent keeps what it has learned: tables, and weights on features."""
