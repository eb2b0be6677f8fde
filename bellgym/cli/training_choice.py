"""The agent and the settings that `bellgym train` picks when it is not given an agent."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from gymnasium import spaces

from bellgym.cli.training_run import agent_options, describe_run
from bellgym.core.boxes import tolerance_of
from bellgym.core.world import Env
from bellgym.experiments.measuring import Judge
from bellgym.experiments.run import Run, env_parameters
from bellgym.planning import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.look_alike import all_look_alike
from bellgym.wrappers.shaping.single import shaping_layers

_SMALL = 2000  # pairs, for which Q-learning is done before R-max has compiled its solver
_USUAL_GAMMA, _FAR_GAMMA = 0.99, 0.9999
_OURS = "r-max", "q-learning", "linear-sarsa", "cascade", "td-prediction", "reinforce"
#: A setting of ours gives way to any of these that the user has given.
_RIVALS = {
    "epsilon": {"exploration", "temperature"},
    "exploration": {"epsilon", "temperature"},
    "trace_decay": {"n_steps"},
}


class Choice(NamedTuple):
    """An agent's name, the settings that differ from its defaults, and why it suits the task."""

    agent: str
    settings: dict[str, Any]
    reason: str


def _discount_hides_the_goal(model: Model) -> bool:
    """Whether steps cost something, and arriving is worth the same as never doing so."""
    if model.usual_reward >= 0 or not model.is_episodic:
        return False
    value = model.start @ best_optimum(model, _USUAL_GAMMA).values
    return math.isclose(value, model.usual_reward / (1 - _USUAL_GAMMA))


def _highest_return(model: Model) -> float:
    """A bound on any value, with a margin so that no hopeful value ties with a true one."""
    rewards, goes_on = model.table.rewards, model.onward > 0
    for_ever = rewards[goes_on].max(initial=0) / (1 - _USUAL_GAMMA)
    margin = abs(rewards).max() / 2
    return round(float(for_ever + rewards[~goes_on].max(initial=0) + margin), 12)


def _for_a_model(model: Model, is_shaped: bool, has_gamma: bool) -> Iterator[Choice]:
    if model.n_actions == 1:
        yield Choice("td-prediction", {"policy": "random"}, "there is no action to choose")
    elif model.n_states == 1 or not model.onward.any():
        averages = {"type": "VisitDecay", "omega": 1}
        parts = {"exploration": {"type": "UCB"}, "learning_rate": averages}
        yield Choice("q-learning", parts, "the task is a bandit")
    elif all_look_alike(model):
        yield Choice("reinforce", {}, "all states look alike, so the best policy may be random")
    elif is_shaped:
        yield Choice("q-learning", {}, "shaping is meant for an agent without a model")
    else:
        if model.is_deterministic and not has_gamma and model.action_mask.sum() <= _SMALL:
            hopeful = {"initial_q": _highest_return(model), "epsilon": 0.05}
            yield Choice("q-learning", hopeful, "the task is small and its moves are sure")
        settings: dict[str, Any] = {"known_after": 1 if model.is_deterministic else 8}
        settings |= {"gamma": _FAR_GAMMA} if _discount_hides_the_goal(model) else {}
        yield Choice("r-max", settings, "the task is finite")


def _choices(env: Env, model: Model | None, is_shaped: bool, has_gamma: bool) -> Iterator[Choice]:
    """The agents that suit a task, the best first."""
    shown, has_few_actions = env.observation_space, isinstance(env.action_space, spaces.Discrete)
    is_box = isinstance(shown, spaces.Box)
    is_picture = is_box and len(shown.shape or ()) == 3
    is_vector = is_box and not is_picture and shown.dtype.kind == "f"  # type: ignore[union-attr]
    if is_vector and tolerance_of(env) is not None:
        yield Choice("cascade", {}, "the task is to bring an error close to 0")
    if is_vector and has_few_actions:
        settings = {"trace_decay": 0.9, "epsilon": 0.01}
        yield Choice("linear-sarsa", settings, "the observations are continuous")
    elif has_few_actions and model:
        yield from _for_a_model(model, is_shaped, has_gamma)
        yield Choice("q-learning", {}, "the task is finite")
    elif has_few_actions and not is_picture:
        yield Choice("q-learning", {}, "the observations can be counted")
    else:
        yield Choice("ppo", {}, "pictures and continuous actions call for a neural network")


def _takes(agent: str, names: set[str]) -> bool:
    wanted = {"exploration" if name in _RIVALS["exploration"] else name for name in names}
    return wanted <= set(agent_options(agent))


def chosen_run(env_id: str, options: dict[str, Any], wrappers: list[str]) -> tuple[Run, Choice]:
    """The run with the most suitable agent that takes all of the user's options.

    Returns:
        The run, and the choice with those of its settings that the user has left to it.
    """
    for_agents = {name for agent in _OURS for name in agent_options(agent)}
    given = {name for name in options if name.startswith("agent.")}
    given |= options.keys() & for_agents - env_parameters(env_id).keys()
    others = {name: value for name, value in options.items() if name not in given}
    task = describe_run(env_id, others, wrappers, "q-learning")
    env, names = task.make_env(shaped=False), {name.removeprefix("agent.") for name in given}

    is_shaped = bool(wrappers and shaping_layers(task.make_env()))
    choices = list(_choices(env, Judge(env, task.gamma, 0).model, is_shaped, "gamma" in names))
    choice = next((one for one in choices if _takes(one.agent, names)), choices[-1])
    if choice is not choices[0]:
        choice = choice._replace(reason=f"{choices[0].agent} does not take all of your options")
    run = describe_run(env_id, options, wrappers, choice.agent)
    settings = {
        name: value
        for name, value in choice.settings.items()
        if not names & {name, *_RIVALS.get(name, ())}
    }
    return replace(run, settings=settings | run.settings), choice._replace(settings=settings)
