"""Remembering what an exploration found, for as long as the env and all that it reads stay so."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from bellgym.planning.exploring.contents import Contents
from bellgym.planning.exploring.counters import Path
from bellgym.planning.exploring.interruptions import Interruption, Refusal
from bellgym.planning.exploring.roles import Roles, home_of
from bellgym.planning.exploring.runner import Runner
from bellgym.planning.model import Model

_MOST_REMEMBERED = 16


class _Irrelevant(NamedTuple):
    """What changes as an env is played, without changing its task."""

    attributes: frozenset[Path] = frozenset()
    variables: frozenset[tuple[str, str]] = frozenset()


_irrelevant: dict[Hashable, _Irrelevant] = {}
_answers: dict[Hashable, Model | Refusal] = {}


def _kind(runner: Runner) -> Hashable:
    return tuple(map(type, runner.sandbox.layers))


def _identity(runner: Runner, irrelevant: _Irrelevant) -> Hashable | None:
    """All that the env holds after a reset with fixed draws, and all that its code reads."""
    sandbox, snapshots = runner.sandbox, runner.snapshots
    runner.adopt(Roles())
    sandbox.generators.draw_really(0)
    try:
        runner.plain_reset()
    except (Exception, Interruption):  # Exploring it will say what is wrong.
        return None
    for path in irrelevant.attributes:
        home_of(path, snapshots).pop(path[-1], None)
    held = [
        sorted(pair for pair in values.items() if pair[0] not in getattr(layer, "not_state", ()))
        for layer, values in zip(sandbox.layers, snapshots.layers, strict=True)
    ]
    layers: dict[int, Any] = {
        key: number for key, number in snapshots.sealed.items() if type(number) is int
    }
    read = tuple(
        (name, *(variable.contents.key for variable in namesakes))
        for name, namesakes in sandbox.variables.items()
        if name not in irrelevant.variables
    )
    return _kind(runner), irrelevant, sandbox.limit, Contents(held, layers, set()).key, read


def recall(runner: Runner) -> Model | Refusal | None:
    """The answer for this very task, if there is one."""
    if (irrelevant := _irrelevant.get(_kind(runner))) is None:
        return None
    return _answers.get(_identity(runner, irrelevant))


def remember(runner: Runner, answer: Model | Refusal) -> None:
    """Keep the answer of the exploration that has just ended."""
    roles, changed = runner.roles, runner.sandbox.changed_variables()
    irrelevant = _Irrelevant(frozenset(roles.unread | roles.tallies), frozenset(changed))
    if (identity := _identity(runner, irrelevant)) is not None:
        _irrelevant[_kind(runner)], _answers[identity] = irrelevant, answer
    for kept in (_irrelevant, _answers):
        if len(kept) > _MOST_REMEMBERED:
            del kept[next(iter(kept))]
