"""Telling whether an env is one of Gymnasium's, just as Gymnasium wrote it."""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv, MountainCarEnv
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from bellgym.core.trials import once
from bellgym.envs.standard.acrobot import AcrobotTask
from bellgym.envs.standard.blackjack import BlackjackTask
from bellgym.envs.standard.cart_pole import CartPoleTask
from bellgym.envs.standard.generator import is_default
from bellgym.envs.standard.mountain_car import MountainCarTask
from bellgym.envs.standard.tables import TableTask
from bellgym.envs.standard.task import CannotCompile, StandardTask
from bellgym.envs.standard.taxi import TaxiTask
from bellgym.envs.standard.trial import agrees_with_gymnasium

#: For exactly these classes. A subclass may override anything.
TASKS: dict[Any, type[StandardTask]] = {
    AcrobotEnv: AcrobotTask,
    BlackjackEnv: BlackjackTask,
    CartPoleEnv: CartPoleTask,
    CliffWalkingEnv: TableTask,
    FrozenLakeEnv: TableTask,
    MountainCarEnv: MountainCarTask,
    TaxiEnv: TaxiTask,
}
_GYMNASIUMS_FOLDER = str(Path(gymnasium.__file__).parent / "envs")


def _is_gymnasiums(function: Any) -> bool:
    """Its code tells where a function was written, whatever name a patch has given it."""
    is_plain = inspect.isfunction(function)
    return is_plain and function.__code__.co_filename.startswith(_GYMNASIUMS_FOLDER)


def _options(task: StandardTask) -> tuple[Any, ...]:
    """The env's numbers, texts and flags. A later release may have some that we do not know."""
    passing = {*task.episode, "_np_random_seed", "render_mode"}
    return tuple(
        (name, value)
        for name, value in vars(task.env).items()
        if isinstance(value, int | float | str) and name not in passing
    )


def mirrored_rules(env: Any) -> StandardTask | None:
    """A bare env's rules in compiled form; None unless they are sure to be the env's own."""
    if type(env) not in TASKS:
        return None
    try:
        task = TASKS[type(env)](env)
    except (CannotCompile, AttributeError):  # A later release may have renamed a setting.
        return None
    task.seal()
    code = task.code()
    if not all(map(_is_gymnasiums, code)):
        return None
    return task if once((code, _options(task)), partial(agrees_with_gymnasium, task)) else None


def standard_task(env: Any) -> StandardTask | None:
    """The same, if a kernel can also take the env's steps: it has no window, and our generator."""
    task = mirrored_rules(env)
    return task if task and env.render_mode != "human" and is_default(env.np_random) else None
