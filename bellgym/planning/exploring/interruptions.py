"""Signals that must pass through a user's `except Exception`."""


class Interruption(BaseException):
    """Stops the env's code from within."""


class Refusal(Interruption):
    """The env has no exact model that we can find. The text gives the cause and the way out."""


class Restart(Interruption):
    """Something that the search took for granted is false, and has been corrected."""


def hidden_state(sign: str) -> Refusal:
    """The refusal for an env that does not do the same thing twice."""
    return Refusal(
        f"{sign}. So it has hidden state outside its attributes, such as a global variable, a "
        "class attribute, a clock or a C object, or it draws from another generator than "
        "np_random, np.random and random. Keep the state on self, in plain values or NumPy "
        "arrays, and draw from self.np_random"
    )
