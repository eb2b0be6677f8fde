"""What bellgym knows about other libraries' wrappers, vector envs and policies.

Nothing imports these modules by name. `core.support` loads each once its library is in use.
"""
