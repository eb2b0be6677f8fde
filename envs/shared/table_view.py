"""A model in the form of Gymnasium's toy_text, to read but not to edit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from bellgym.core.frozen import Unchangeable
from bellgym.planning.model import Model

Listed = tuple[float, int, float, bool]


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise Unchangeable(
        "P only shows the env's rules, so an edit would change nothing. Make a new env with other "
        "arguments, or build a bellgym.Model from arrays and run it in TabularMDP-v0."
    )


class _Outcomes(list[Listed]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = _refuse

    def __reduce__(self) -> Any:
        return list, (list(self),)


class _Actions(dict[int, list[Listed]]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class TableP(Mapping[int, _Actions]):
    """A model as `P`. Each state's entry is made when it is asked for."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getitem__(self, state: int) -> _Actions:
        if not 0 <= state < len(self):
            raise KeyError(state)
        table, outcomes = self._model.table, {}
        for action in range(table.n_actions):
            merged: dict[tuple[int, float, bool], float] = defaultdict(float)
            for k in range(table.n_outcomes(state, action)):
                probability, (successor, reward, ending) = table.outcome(state, action, k)
                merged[successor, reward, bool(ending)] += float(probability)
            listed = [(probability, *outcome) for outcome, probability in merged.items()]
            outcomes[action] = _Outcomes(listed or [(1.0, int(state), 0.0, True)])
        return _Actions(outcomes)

    __setitem__ = __delitem__ = _refuse

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._model.n_states

    def __repr__(self) -> str:
        return f"P of {self._model!r}"
