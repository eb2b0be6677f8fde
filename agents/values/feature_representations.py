"""Observations as features: from a matrix for numbered states, or computed as they come."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from scipy import sparse

from bellgym.agents.parts.step_sizes import Kesten, LearningRate, Normalized
from bellgym.agents.protocols import Values
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.bases import Basis, IdentityBasis
from bellgym.agents.values.feature_sources import FeatureRows, recent_observations
from bellgym.agents.values.features import Features, OneHot
from bellgym.agents.values.linear_values import LinearStores, weighted_sum
from bellgym.agents.values.recent_masks import RecentMasks
from bellgym.agents.values.representations import Batch, Demands, NumberedStates, Representation
from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats, all_finite
from bellgym.core.bsplines import active_features
from bellgym.core.jit import hot_loop
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env
from bellgym.planning.observations import each, is_batch

_MOST_MATRIX_ENTRIES = 10**8


def _damping(demands: Demands) -> float:
    """Traces multiply the effect of each error by up to 1 / (1 − γλ)."""
    return float(max(1 - demands.gamma * demands.trace_decay, 0.01) ** 0.5)


def _sparse_rows(features: Any, numbering: Numbering) -> Any:
    if isinstance(features, np.ndarray):
        return sparse.csr_array(features)
    n_states = checks.integer("The number of states", numbering.size, 1, _MOST_MATRIX_ENTRIES)
    if isinstance(features, OneHot):
        return sparse.eye_array(n_states, format="csr")
    low = np.array(numbering.lows, float)
    basis = features.basis(
        spaces.Box(low, low + np.maximum(numbering.sizes, 2) - 1, dtype=np.float64)
    )
    checks.integer(
        "States times active features", n_states * basis.n_active, 1, _MOST_MATRIX_ENTRIES
    )
    points = numbering.observations(np.arange(n_states)).reshape(n_states, -1)
    indices, levels = active_features(basis, points, len(low))
    starts = np.arange(n_states + 1) * basis.n_active
    return sparse.csr_array((levels.ravel(), indices.ravel(), starts), (n_states, basis.n_features))


class StateFeatures(NumberedStates):
    """A matrix of features with a row for each state. Only its nonzero entries cost time."""

    def __init__(
        self, numbering: Numbering, n_actions: int, memory: Memory, features: Any, demands: Demands
    ) -> None:
        super().__init__(numbering, n_actions, memory)
        self._matrix = matrix = _sparse_rows(features, numbering)
        matrix.sum_duplicates()
        self.n_features, self.most_active = matrix.shape[1], int(np.diff(matrix.indptr).max())
        self._stores = LinearStores(memory, self.n_features, demands.gamma)
        self._damping = _damping(demands)
        masks = memory.array("masks", (self.n_states, n_actions), valid=lambda masks: masks <= 0)
        self.masks.cover("masks", masks, 0.0)
        largest_square = float(matrix.multiply(matrix).sum(axis=1).max())
        indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        self._rows = FeatureRows(*indices, matrix.data, largest_square, masks)
        self._masked: set[str] = set()
        self.groups_states = bool((np.diff(matrix.indptr) == 1).all() and (matrix.data == 1).all())

    def new_values(
        self, name: str, columns: int, rate: LearningRate | None, initial: float, masked: bool
    ) -> Values:
        source = self._rows if masked else self._rows._replace(masks=np.zeros((self.n_states, 0)))
        self._masked |= {name} if masked else set()
        damping = self._damping if rate is None else 1.0
        rate = Kesten(10.0 * self.most_active) if rate is None else rate
        values = self._stores.new(name, source, columns, rate, damping)
        self.weights[name] = values.weights
        return values

    def read(self, name: str, batch: Batch) -> Floats:
        rows: Floats = self._matrix[batch.states] @ self.weights[name]
        if name in self._masked:
            masks = self._rows.masks[batch.states]
            return rows + self.masks.lift("masks", masks, batch.states, batch.legal)
        return rows

    def notice_edits(self) -> None:
        self._stores.notice_edits()

    def check_health(self) -> None:
        self._stores.check_health()


@hot_loop
def _fill_values(
    basis: Any, weights: Floats, points: Floats, indices: Array, levels: Floats, q: Floats
) -> None:
    for i in range(len(points)):
        basis.activate(points[i], indices, levels)
        for action in range(q.shape[1]):
            q[i, action] = weighted_sum(weights, action, indices, levels)


class ComputedFeatures(Representation):
    """Features that a basis computes from each observation."""

    def __init__(
        self,
        box: spaces.Box,
        basis: Basis,
        default_step: float,
        memory: Memory,
        demands: Demands,
        env: Env,
    ) -> None:
        super().__init__()
        self._box, self._basis, self._default_step = box, basis, default_step
        self.n_features, self.most_active = basis.n_features, basis.n_active
        self.groups_states = basis.n_active == 1 and not self.needs_python
        self._stores = LinearStores(memory, basis.n_features, demands.gamma)
        self._damping = _damping(demands)
        self._recent = recent_observations(
            memory, basis, box.low.size, demands.looks_back, demands.replayed_steps
        )
        self.masks: RecentMasks = RecentMasks(env, memory, self._recent)

    def new_values(
        self, name: str, columns: int, rate: LearningRate | None, initial: float, masked: bool
    ) -> Values:
        damping = self._damping if rate is None else 1.0
        rate = Normalized(self._default_step) if rate is None else rate
        values = self._stores.new(
            name, self.masks.source if masked else self._recent, columns, rate, damping
        )
        self.weights[name] = values.weights
        return values

    def sense(self, observation: Any) -> Floats:
        return boxes.flat_points(self._box, observation)

    def batch(self, observation: Any) -> Batch:
        points = boxes.flat_points(self._box, observation, batch=True)
        rows = np.atleast_2d(points)
        return Batch(rows, np.zeros(len(rows), np.int64), points.shape[:-1])

    def read(self, name: str, batch: Batch) -> Floats:
        weights, n_active = self.weights[name], self.most_active
        q, indices = np.empty((len(batch.inputs), weights.shape[1])), np.empty(n_active, np.int64)
        _fill_values(self._basis, weights, batch.inputs, indices, np.empty(n_active), q)
        return q

    def notice_edits(self) -> None:
        self._stores.notice_edits()

    def check_health(self) -> None:
        self._stores.check_health()


class FunctionFeatures(ComputedFeatures):
    """Features that a user's Python function computes from each observation."""

    needs_python = True

    def __init__(
        self,
        env: Env,
        function: Callable[[Any], Any],
        memory: Memory,
        demands: Demands,
    ) -> None:
        self._space, self._function = copy.deepcopy(env.observation_space), function
        self._space.seed(0)
        size = np.size(function(self._space.sample()))
        vectors = spaces.Box(-np.inf, np.inf, (size,), np.float64)
        super().__init__(vectors, IdentityBasis(size, size), 0.1, memory, demands, env)

    def sense(self, observation: Any) -> Floats:
        given = self._function(observation)
        vector = np.array(given, float).ravel()
        if len(vector) != self.n_features or not all_finite(vector):
            raise ValueError(
                f"features must give {self.n_features} finite numbers; got {given!r} for the "
                f"observation {observation!r}."
            )
        return vector

    def batch(self, observation: Any) -> Batch:
        observation = observation if self._space.shape is None else np.asarray(observation)
        if is_batch(self._space, observation):
            return super().batch([self.sense(one) for one in each(self._space, observation)])
        return super().batch(self.sense(observation))


def represent_with_features(
    env: Env, n_actions: int, memory: Memory, features: Any, demands: Demands
) -> Representation:
    """The representation for features that `checked_features` has passed."""
    space = env.observation_space
    if callable(features):
        return FunctionFeatures(env, features, memory, demands)
    if Numbering.suits(space):
        return StateFeatures(Numbering(space), n_actions, memory, features, demands)
    assert isinstance(features, Features)
    box = boxes.require_box(space, type(features).__name__)
    return ComputedFeatures(box, features.basis(box), features.default_step, memory, demands, env)
