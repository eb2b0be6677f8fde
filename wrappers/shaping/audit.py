"""Whether shaping changes what is optimal, decided exactly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.errors import UnboundedValues
from bellgym.core.support import support
from bellgym.core.world import CONTINUES, is_known, layers
from bellgym.planning.evaluation.discounted import Evaluation
from bellgym.planning.evaluation.gap import evaluate
from bellgym.planning.model import Model, model_of
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.optimum import Optimum
from bellgym.planning.solvers.solution import follow
from bellgym.planning.sources.envs import with_layer
from bellgym.planning.sources.own_rewards import true_and_paid
from bellgym.planning.sources.vector_envs import common_answer
from bellgym.planning.transitions import entry_rows, from_entries
from bellgym.wrappers.shaping.reward_scale import keeps_rewards
from bellgym.wrappers.shaping.single import ShapingWrapper


@dataclass(frozen=True, eq=False)
class Audit(Displayed):
    """What an agent that masters the shaped task does on the original one.

    Attributes:
        preserves_optimum: Whether every policy that is best for the shaped rewards is optimal.
        return_lost: The true return that such a policy gives up.
        optimal_value: The true optimum.
        gamma: The discount that was used.
        mistakes: The states in which it takes an action that is truly worse.
        path: Its likeliest states, from the start if that meets a mistake, or else from one.
        loop: The cycle that this path runs into, or None if it ends.
        detour: The part of this path from its first mistake, if it ends; or else None.
    """

    preserves_optimum: bool
    return_lost: float
    optimal_value: float
    gamma: float
    mistakes: list[int]
    path: list[int]
    loop: list[int] | None
    detour: list[int] | None

    def __str__(self) -> str:
        if self.preserves_optimum:
            return f"The shaping keeps the optimal policy at gamma={self.gamma}."
        states = self.loop or self.detour or []
        route = " → ".join(map(str, states[:8])) + (f" … {states[-1]}" if len(states) > 8 else "")
        return (
            f"The shaping changes the optimal policy at gamma={self.gamma}. Its best policy loses "
            f"{self.return_lost:.4g} against the true optimum of {self.optimal_value:.4g}: it "
            f"{'loops' if self.loop else 'takes a detour'} through the states {route}."
        )


def _with_previous_state(model: Model) -> tuple[Model, Ints, Ints]:
    """The model on (previous, current) pairs, and each pair's two states.

    The first S pairs are (s, s), which stands for having no previous state.
    """
    table, n, n_actions = model.table, model.n_states, model.n_actions
    rows = entry_rows(table)
    moves = (table.endings == CONTINUES) & (table.successors != rows // n_actions)
    edges, edge_of = np.unique(
        (rows // n_actions * n + table.successors)[moves], return_inverse=True
    )
    previous, current = np.r_[np.arange(n), edges // n], np.r_[np.arange(n), edges % n]
    leads_to = table.successors.astype(np.int64)
    leads_to[moves] = n + edge_of

    bounds = table.offsets[::n_actions].astype(np.int64)
    sizes = np.diff(bounds)[current]
    pairs = np.repeat(np.arange(len(current)), sizes)
    entries = np.arange(len(pairs)) + np.repeat(bounds[current] - (sizes.cumsum() - sizes), sizes)
    stays = (table.endings[entries] == CONTINUES) & ~moves[entries]
    lifted = from_entries(
        (len(current), n_actions),
        pairs * n_actions + rows[entries] % n_actions,
        np.where(stays, pairs, leads_to[entries]),
        table.probabilities[entries],
        table.rewards[entries],
        table.endings[entries],
    )
    start = np.r_[model.start, np.zeros(len(edges))]
    return (
        Model(lifted, model.terminal[current], start, model.action_mask[current]),
        previous,
        current,
    )


def _custom_rewards(model: Model, reward: Callable[[int, int, int], float]) -> Floats:
    states, actions = np.divmod(entry_rows(model.table), model.n_actions)
    steps = zip(states.tolist(), actions.tolist(), model.table.successors.tolist(), strict=True)
    return np.array([checks.number("reward(s, a, s′)", reward(*step)) for step in steps])


def _unshaped(problem: Any) -> tuple[Model, list[tuple[ShapingWrapper, Model]]]:
    """The model without shaping, and each shaping layer with the model as that layer sees it."""
    if isinstance(problem, Model):
        return problem, []
    stack = list(layers(problem))
    first = next((i for i, x in enumerate(stack) if isinstance(x, ShapingWrapper)), len(stack))
    model, outer, shapers = model_of(stack[first - 1]), stack[first:], []
    for layer in outer:
        if isinstance(layer, ShapingWrapper) and is_known(layer):
            shapers.append((layer, model))
        else:
            model = with_layer(model, layer)
    return model, shapers


def _changes_rewards_in_python(problem: Any) -> bool:
    """Whether there is a wrapper that must be explored, and that may be shaping of a user's own."""
    wrappers = list(layers(problem))[1:]
    return any(support(layer) is None and not keeps_rewards(layer) for layer in wrappers)


def audit_shaping(
    env: Any, gamma: float | None = None, *, reward: Callable[[int, int, int], float] | None = None
) -> Audit:
    """Solve the shaped task exactly, and judge its best policies on the original rewards.

    With a wrapper in plain Python, the env is explored, and the original rewards are those that the
    bare env pays.

    Args:
        env: A finite env with shaping wrappers, ours or your own. With `reward`, it may also be
            a bare env or a `Model`.
        gamma: The learner's discount. By default the wrappers' own, or else 0.99.
        reward: Your own function of (s, a, s′), with states as numbers. It replaces the env's
            reward, and the wrappers' bonuses come on top.

    Returns:
        An `Audit`, which says whether the optimum is kept, and else what is lost and where.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("GridWorld-v0", layout=["S..G"])
        >>> bellgym.audit_shaping(bellgym.wrappers.RewardDistanceReduction(env, bonus=50)).loop
        [1, 2]
    """
    audit = partial(_audit, gamma=gamma, reward=reward)
    return common_answer(env, audit, lambda found: vars(found).values())


def _audit(
    problem: Any, gamma: float | None, reward: Callable[[int, int, int], float] | None
) -> Audit:
    if reward is None and _changes_rewards_in_python(problem):
        true, paid = true_and_paid(problem)
        names = np.arange(true.n_states)
        if isinstance(problem.observation_space, spaces.Discrete):
            names = true.present(names)[0]
        gammas = (x.shaping_gamma for x in layers(problem) if isinstance(x, ShapingWrapper))
        gamma = next(filter(None, gammas), 0.99) if gamma is None else gamma
        return _compare(true, paid, checks.discount(gamma), names)
    model, shapers = _unshaped(problem)
    if gamma is None:
        gamma = next((x.shaping_gamma for x, _ in shapers if x.shaping_gamma is not None), 0.99)
    gamma = checks.discount(gamma)
    # A potential for this γ moves all of a state's action values by the same amount. Adding it
    # would only drown the small differences far from the goal in rounding error.
    shapers = [(layer, seen) for layer, seen in shapers if layer.shaping_gamma != gamma]

    true, shaped = model, model
    previous: Ints = np.arange(model.n_states)
    current = previous
    if reward:
        shaped = replace(model, table=model.table._replace(rewards=_custom_rewards(model, reward)))
    if any(layer.recipe.remembers for layer, _ in shapers):
        true, previous, current = _with_previous_state(model)
        shaped = _with_previous_state(shaped)[0] if reward else true
    table = shaped.table
    rewards = table.rewards + sum(x.bonuses(seen, table, previous, current) for x, seen in shapers)
    shaped = replace(shaped, table=table._replace(rewards=rewards), shaping=None)
    return _compare(true, shaped, gamma, current)


def _best_shaped_actions(shaped: Model, gamma: float) -> tuple[Optimum, Bools]:
    """The shaped optimum, and those of its actions that can also be repeated for ever."""
    endless = shaped.endings == CONTINUES
    try:
        best = best_optimum(shaped, gamma)
    except UnboundedValues:
        # A loop earns for ever, so no prize at the end matters. A discount near 1 finds the loop.
        table = shaped.table._replace(
            rewards=shaped.table.rewards * (shaped.table.endings == CONTINUES)
        )
        return best_optimum(replace(shaped, table=table), 1 - 1e-6), np.zeros_like(endless)
    resting = best.choices.resting
    return best, np.zeros_like(endless) if resting is None else resting


def _compare(true: Model, shaped: Model, gamma: float, names: Ints) -> Audit:
    truth = best_optimum(true, gamma)
    tempting, resting = _best_shaped_actions(shaped, gamma)
    wrong = tempting.optimal_actions & ~truth.optimal_actions
    policy = np.where(wrong.any(axis=1), wrong.argmax(axis=1), tempting.policy)

    def judge_all(actions: Bools) -> Evaluation:
        choices = actions | true.terminal[:, None]
        return evaluate(choices / choices.sum(axis=1, keepdims=True), true, gamma)

    any_best, rests = judge_all(tempting.optimal_actions), np.asarray(resting.any(axis=1))
    if any_best.is_optimal and rests.any():  # A mix of all best actions ends; some of them do not.
        any_best = judge_all(np.where(rests[:, None], resting, tempting.optimal_actions))
        policy = np.where(rests, resting.argmax(axis=1), policy)
    worst = evaluate(policy, true, gamma)

    path, ends = follow(true, policy, true.likeliest_start)
    loop = detour = None
    if not any_best.is_optimal:
        mistakes = set(any_best.mistakes.tolist())
        if mistakes.isdisjoint(path):
            path, ends = follow(true, policy, min(mistakes))
        if ends:
            first = next(i for i, state in enumerate(path) if state in mistakes)
            detour = names[path[first:]].tolist()
        else:
            loop = names[path[path.index(path[-1]) : -1]].tolist()
    return Audit(
        any_best.is_optimal,
        worst.gap,
        worst.optimal_value,
        gamma,
        np.unique(names[any_best.mistakes]).tolist(),
        names[path].tolist(),
        loop,
        detour,
    )
