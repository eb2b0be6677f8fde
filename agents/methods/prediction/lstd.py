"""Least-squares TD (Bradtke and Barto, 1996; Sutton and Barto, section 9.8)."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from bellgym.agents.bases.predictor import Predictor
from bellgym.agents.parts.importance import Importance
from bellgym.agents.parts.least_squares import checked_regularization, fixed_point
from bellgym.agents.parts.sums import Sums, product_sums
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.agents.values.representations import Batch
from bellgym.core.arrays import Floats
from bellgym.core.frozen import read_only
from bellgym.core.jit import kernel
from bellgym.core.world import Env

PRESENT, FOLLOWING = range(2)


@kernel
class LSTDRule(NamedTuple):
    importance: Importance
    products: Sums  # Σρ·φ·φᵀ and Σρ·φ·φ′ᵀ, so that A = the first − γ·the second
    b: Floats  # Σρ·r·φ

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        for k in range(values.n_active(step.state)):
            i, level = values.feature(step.state, k)
            weight = self.importance.ratio() * level
            if weight != 0:
                self.b[i] += weight * step.reward
                self.add_row(PRESENT, i, weight, values, step.state)
                if not step.terminated:
                    self.add_row(FOLLOWING, i, weight, values, step.next_state)
        return Update(0.0, UNDECIDED)

    def add_row(self, which: int, i: int, weight: float, values: Values, state: int) -> None:
        for k in range(values.n_active(state)):
            j, level = values.feature(state, k)
            self.products.add(which, i, j, weight * level)


class LSTD(Predictor):
    """w = (A + ε·I)⁻¹·b, where A = Σρ·φ·(φ − γ·φ′)ᵀ and b = Σρ·r·φ over all steps so far.

    That is the TD fixed point of those steps, and needs no step size. On a table it gives the
    values of the model that the steps suggest. It solves only when its values are read, and they
    cannot be written to. The other arguments are `Predictor`'s.

    At γ = 1 the model of its steps may have no way out until an episode has ended, and its values
    are huge until then. A step costs the square of the number of active features.

    Args:
        regularization: ε. The default is 10⁻¹⁰ of each feature's Σφ², which only settles redundant
            features.

    Example:
        >>> from bellgym.agents import LSTD
        >>> predictor = LSTD("RandomWalk-v0", gamma=1, seed=0).learn(1_000_000)
        >>> (6 * predictor.v[1:-1]).round(1)
        array([1., 2., 3., 4., 5.])
    """

    refused_settings: ClassVar[dict[str, str]] = Predictor.refused_settings | {
        "learning_rate": "it solves for its weights, and takes no steps toward them"
    }
    _solved_at: int | None = None

    def __init__(
        self,
        env: Env | str,
        policy: Any = "random",
        gamma: float = 0.99,
        regularization: float | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        behavior_policy: Any = None,
    ) -> None:
        shared = env, policy, gamma, 1.0, seed
        super().__init__(*shared, features=features, behavior_policy=behavior_policy)
        self.regularization = checked_regularization(regularization)

    def update_rule(self) -> Rule:
        size, most_active = self.representation.n_features, self.representation.most_active
        self._products = product_sums(self.memory, "products", size, most_active)
        self._b = self.memory.array("rewarded_features", size, valid=np.isfinite)
        return LSTDRule(self.importance, self._products, self._b)

    def _solve(self) -> None:
        weights = self.representation.weights[self._stores[0]][:, 0]
        if self._solved_at != self.num_timesteps:
            present, following = (
                self._products.matrix(m, len(weights)) for m in (PRESENT, FOLLOWING)
            )
            weights[:] = fixed_point(present, following, self._b, self.gamma, self.regularization)
            self._solved_at = self.num_timesteps

    def rows(self, batch: Batch) -> Floats:
        self._solve()
        return super().rows(batch)

    def all_rows(self, store: str | None = None) -> Floats:
        self._solve()
        return read_only(super().all_rows(store).copy())

    @property  # type: ignore[misc]
    def weights(self) -> Floats:
        """(features,) w."""
        self._solve()
        return read_only(super().weights.copy())

    def write_weights(self, name: str, given: Any, view: Any) -> None:
        raise AttributeError(f"LSTD computes {name} from its sums, so it cannot be assigned.")
