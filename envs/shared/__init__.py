"""The machinery that every family of envs is built on."""
