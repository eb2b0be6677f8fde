"""Checked models from the files that `Model.save` writes."""

from dataclasses import replace
from typing import Any

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.planning import storage
from bellgym.planning.model import Model
from bellgym.planning.observations import Shown
from bellgym.planning.problems import SavedFile
from bellgym.planning.sources.validity import checked_model
from bellgym.planning.transitions import Transitions


def from_file(problem: Any) -> Model | None:
    """See `Model.load`."""
    if not isinstance(problem, SavedFile):
        return None
    header, arrays = storage.read(problem.path)
    try:
        return _restored(header, arrays)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{problem.path} is damaged: {error}") from None


def _restored(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    legal = arrays["action_mask"]
    stored = Model(
        Transitions(legal.shape[1], *(arrays[name] for name in Transitions._fields[1:])),
        arrays["terminal"],
        arrays["start"],
        legal,
        bool(header["knows_goals"]),
        header["max_steps"],
        first_action=checks.integer("first_action", header["first_action"], -(2**31)),
        notes=tuple(map(str, header["notes"])),
    )
    model = checked_model(stored, "its model")
    if header["labels"] is not None:
        model = replace(model, labels=tuple(map(storage.label_from_data, header["labels"])))
        if len(model.states) != model.n_states:
            raise ValueError(f"it names {len(model.states)} of {model.n_states} states")
    if header["observations"] is not None:
        space, rows = storage.get_observations(header["observations"], arrays, model.n_states)
        model = replace(model, observation_space=space, present=Shown(rows))
    return model
