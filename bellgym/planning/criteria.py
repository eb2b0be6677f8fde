"""What a policy is judged by: a discounted sum, perhaps within a horizon, or an average."""

from bellgym.core import checks


def discount_for(criterion: str, horizon: int | None, gamma: float | None, default: float) -> float:
    """The γ that these arguments of `solve` or `evaluate` stand for, if they go together."""
    if checks.one_of("criterion", criterion, ["discounted", "average"]) == "discounted":
        return checks.discount(default if gamma is None else gamma)
    if horizon is not None or gamma not in (None, 1):
        raise ValueError('criterion="average" takes neither a horizon nor a gamma.')
    return 1.0
