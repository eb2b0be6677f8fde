"""The machinery that runs and stores any agent."""
