"""The exact value of any policy, and its gap to the optimum."""

from typing import Any

from bellgym.planning.criteria import discount_for
from bellgym.planning.evaluation.average import judge_average
from bellgym.planning.evaluation.discounted import Evaluation, judge_discounted
from bellgym.planning.evaluation.horizon import judge_within
from bellgym.planning.evaluation.look_alike import among_its_kind
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.solvers.horizon import FiniteHorizon
from bellgym.planning.solvers.solution import AverageSolution
from bellgym.planning.sources.envs import judged_model


def evaluate(
    policy: Any,
    problem: Any,
    gamma: float | None = None,
    *,
    deterministic: bool = True,
    horizon: int | None = None,
    criterion: str | None = None,
) -> Evaluation:
    """Judge a policy exactly, without running an episode.

    Args:
        policy: One of our agents, a Stable-Baselines3 model or anything else with `predict`; a
            PyTorch module, whose highest output is the action; a function from one observation
            to an action or to probabilities; or an array of actions (S,) or probabilities (S, A).
            With a horizon, it may also be a list or an array with one of these for each time.
        problem: An env, a vector env of one task, or a `Model`.
        gamma: The discount. By default the policy's own `gamma`, or else 0.99.
        deterministic: False judges an agent or an SB3 model by its action probabilities.
        horizon: Count only so many steps. A solution for a horizon brings its own.
        criterion: "discounted", or "average" for the reward per step in the long run. By
            default the first, unless the policy is a solution for the average.

    Returns:
        An `Evaluation`, with `value`, `gap`, `is_optimal` and more.

    Example:
        >>> import bellgym, gymnasium
        >>> env = gymnasium.make("GridWorld-v0", layout=["S..G"])
        >>> result = bellgym.evaluate(lambda state: 2, env, gamma=0.9)  # always go left
        >>> round(result.gap, 6), result.is_optimal
        (81.0, False)
    """
    if horizon is None and isinstance(policy, FiniteHorizon):
        horizon = policy.horizon
    if criterion is None:
        is_average = isinstance(policy, AverageSolution) and gamma is None and horizon is None
        criterion = "average" if is_average else "discounted"
    gamma = discount_for(criterion, horizon, gamma, getattr(policy, "gamma", 0.99))
    model = judged_model(problem)
    if horizon is not None:
        return judge_within(model, gamma, horizon, policy, deterministic)
    probabilities = action_probabilities(policy, model, deterministic)
    if criterion == "average":
        return judge_average(model, probabilities)
    return among_its_kind(judge_discounted(model, gamma, probabilities))
