"""A critic's values beside the true ones of its policy."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.errors import UnboundedValues
from bellgym.planning.criteria import discount_for
from bellgym.planning.evaluation.asking import as_table, for_states
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.evaluation.readers import NamesCriterion, problem_of, reader_of
from bellgym.planning.evaluation.visits import step_shares
from bellgym.planning.model import Model
from bellgym.planning.solvers.average import LongRun
from bellgym.planning.solvers.chain import Chain


@dataclass(frozen=True, eq=False)
class VErrors(Displayed):
    """How far learned values are from V^π. A state counts as much as the policy visits it.

    Attributes:
        bias: The weighted mean of `errors`. Above 0, the learner overestimates.
        rmse: Their weighted root mean square, which Sutton and Barto call √VE.
        unweighted_rmse: The same, but with an equal weight for each of `states`.
        explained_variance: 1 less the variance of `errors` over that of `true_v`, both weighted.
            It is NaN if V^π is the same wherever the policy goes.
        gamma: The discount that was used.
        v: (S,) The learned values.
        true_v: (S,) V^π. For the average reward it is the policy's bias, plus the constant that
            fits `v` best.
        errors: (S,) `v` − `true_v`. It is NaN in terminal states, and where V^π is −∞.
        weights: (S,) The share of the policy's steps that it takes in each state, when episodes
            end at the env's time limit.
        states: The states that the policy can reach, and in which it acts.
        policy: (S, A) The action probabilities of π.
    """

    bias: float
    rmse: float
    unweighted_rmse: float
    explained_variance: float
    gamma: float
    v: Floats = field(repr=False)
    true_v: Floats = field(repr=False)
    errors: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    states: Ints = field(repr=False)
    policy: Floats = field(repr=False)
    model: Model = field(repr=False)


def _checked(v: Array, model: Model) -> Floats:
    n = model.n_states
    if v.shape not in ((n,), (n, 1)) or v.dtype.kind not in "iuf":
        raise ValueError(
            f"The values must be one number for each of {n} states; got shape {v.shape} and dtype "
            f"{v.dtype}. For action values, use bellgym.evaluate_q."
        )
    if not np.isfinite(v[~model.terminal]).all():
        raise ValueError("The values must be finite wherever an action is taken.")
    return np.where(model.terminal, 0.0, v.ravel().astype(float))


def _compared(model: Model, gamma: float, policy: Floats, v: Floats, is_average: bool) -> VErrors:
    reached = Chain(model.table, policy, model.start_states)
    weights = np.zeros(model.n_states)
    weights[reached.states] = step_shares(reached, model.start[reached.states], model.max_steps)
    states = np.sort(reached.states[~model.terminal[reached.states]])
    shares = weights[states]

    whole = Chain(model.table, policy, np.arange(model.n_states))
    true_v = LongRun(whole.steps).bias if is_average else whole.total(whole.rewards, gamma)
    if not np.isfinite(true_v[states]).all():
        raise UnboundedValues(
            "With gamma=1 this policy may pay or earn for ever, so its values are not finite. "
            "Use gamma < 1."
        )
    if is_average:  # Differential values are only defined up to a constant.
        true_v = true_v + np.average((v - true_v)[states], weights=shares)
    errors = v - np.where(~model.terminal & np.isfinite(true_v), true_v, np.nan)

    seen, truth = errors[states], true_v[states]
    bias, squared = (float(np.average(x, weights=shares)) for x in (seen, seen**2))
    unexplained, variance = (np.cov(x, aweights=shares, ddof=0) for x in (seen, truth))
    is_flat = variance**0.5 <= 1e-9 * abs(truth).max()
    explained = np.nan if is_flat else float(1 - unexplained / variance)
    numbers = bias, squared**0.5, float(np.mean(seen**2) ** 0.5), explained, gamma
    return VErrors(*numbers, v, true_v, errors, weights, states, policy, model)


def evaluate_v(
    learner: Any,
    problem: Any = None,
    gamma: float | None = None,
    *,
    policy: Any = None,
    deterministic: bool = False,
) -> VErrors:
    """Compare a critic or a predictor with V^π, the exact values of the policy that it is about.

    That is the policy with its exploration, on the rewards that the learner gets: shaped, and
    scaled by any `VecNormalize`. V^π does not stop at the env's time limit, since learners
    bootstrap there.

    Args:
        learner: An SB3 model with a critic, such as PPO, A2C or MaskablePPO; one of our
            predictors; `Reinforce` or `ActorCritic`. With `policy`, it may also be a PyTorch
            module, a function of one observation, or an array (S,).
        problem: The env that it trained on, with any shaping, or another env like it. By default
            the learner's own.
        gamma: The discount. By default the learner's own `gamma`, or else 0.99.
        policy: π, in any form that `evaluate` takes. By default the learner's own.
        deterministic: True takes the greedy actions of π in place of its probabilities.

    Returns:
        The errors, with `bias`, `rmse` and more.

    Raises:
        UnboundedValues: If γ = 1 and the policy may never end an episode.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> best = bellgym.solve(env := gym.make("GridWorld-v0"))
        >>> round(bellgym.evaluate_v(best.values + 2, env, policy=best).bias, 3)
        2.0
    """
    criterion = learner.v_criterion() if isinstance(learner, NamesCriterion) else "discounted"
    gamma = discount_for(criterion, None, gamma, getattr(learner, "gamma", 0.99))
    reader = reader_of(learner)
    model = reader.learned_model(problem_of(learner, problem))
    if policy is None and not reader.has_critic:
        reader.v_table(model)  # It may have a better reason to refuse.
        raise ValueError(
            f"A {type(learner).__name__} does not say which policy its values are for. Pass "
            "policy=, in any form that bellgym.evaluate takes."
        )
    chances = action_probabilities(learner if policy is None else policy, model, deterministic)
    v = _checked(for_states(as_table(reader.v_table(model)), model), model)
    return _compared(model, gamma, chances, v, criterion == "average")
