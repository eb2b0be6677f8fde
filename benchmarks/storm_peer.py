"""Public undiscounted MDPs, and Storm's sound solvers on them."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from timing import public_data

from bellgym import Model

#: From the PRISM Benchmark Suite (Kwiatkowska, Norman and Parker, 2012), as arrays.
NAMES = ("consensus-steps", "consensus-disagree", "csma", "firewire", "wlan", "zeroconf")
_CHANCES = ("consensus-disagree", "zeroconf")


def load(name):
    """The model and its published value, from the folder that BELLGYM_DATA names."""
    arrays = np.load(public_data() / "mdps" / f"{name}.npz")
    rewards, entries = arrays["rewards"], (arrays["row"], arrays["successor"])
    transitions = sparse.coo_array((arrays["probability"], entries), (rewards.size, len(rewards)))
    options = {key: arrays[key] for key in ("goal", "start", "action_mask")}
    return Model.from_arrays(transitions, rewards, **options), float(arrays["value"])


def _drn_lines(model, sign, targets):
    table = model.table
    offsets, successors, chances = (column.tolist() for column in table[1:4])
    n_choices = model.action_mask.sum() + model.terminal.sum()
    yield "@type: MDP\n@parameters\n\n@reward_models\nr"
    yield f"@nr_states\n{model.n_states}\n@nr_choices\n{n_choices}\n@model"
    for state in range(model.n_states):
        labels = " init" * bool(model.start[state]) + " goal" * bool(targets[state])
        yield f"state {state} [0]{labels}"
        if model.terminal[state]:
            yield f"\taction 0 [0]\n\t\t{state} : 1"
        for action in np.flatnonzero(model.action_mask[state]).tolist():
            row = state * model.n_actions + action
            yield f"\taction {action} [{sign * model.rewards[state, action]:z.17g}]"
            entries = range(offsets[row], offsets[row + 1])
            yield from (
                f"\t\t{j} : {p!r}" for j, p in sorted((successors[k], chances[k]) for k in entries)
            )


def storm_solvers(name, model):
    """Functions that give the start's value, each by one of Storm's sound methods.

    Storm gets the question in its native form: a chance of reaching a state, or a total reward.
    """
    import stormpy
    from stormpy import environments

    sign = -1 if model.rewards.max() <= 0 else 1
    targets, question = model.terminal, f'R{"max" if sign > 0 else "min"}=? [F "goal"]'
    if name in _CHANCES:
        table, question = model.table, 'Pmax=? [F "goal"]'
        targets = np.zeros(model.n_states, bool)
        targets[table.successors[table.endings == table.endings.max()]] = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.drn")
        path.write_text("\n".join(_drn_lines(model, sign, targets)) + "\n")
        built = stormpy.build_model_from_drn(str(path))
    formula = stormpy.parse_properties(question)[0]

    def check(environment):
        result = stormpy.model_checking(built, formula, environment=environment)
        return sign * result.get_value(model.likeliest_start)

    optimistic = environments.sound()
    minmax = optimistic.solver().min_max()
    minmax.method = environments.MinMaxMethod.OPTIMISTIC_VALUE_ITERATION
    return {
        "sound": partial(check, environments.sound()),
        "optimistic VI": partial(check, optimistic),
    }
