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
    """An agent's weights have blown up.

    On features, learning stops once a TD error exceeds 1,000·M / (1 − γ), where 1 − γ counts as at
    least 10⁻⁶. M is the largest reward so far or the largest weight that was set, times the size of
    the features if that is above 1.
    """
