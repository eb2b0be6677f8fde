"""The errors that callers may want to tell apart. All are `ValueError`s."""


class NoPath(ValueError):
    """No sequence of moves leads from the start to the goal."""


class UnknownLayer(ValueError):
    """An env or wrapper does something that bellgym cannot see into."""


class RemembersState(UnknownLayer):
    """A wrapper's reward depends on the previous state, which its env's model does not hold."""


class UnboundedValues(ValueError):
    """With gamma = 1, some return is infinite."""


class Diverged(FloatingPointError, ValueError):
    """An agent's weights have blown up."""
