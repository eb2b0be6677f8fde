"""The base of temporal-difference methods whose action values are linear in features."""

from typing import Any, ClassVar

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.values.default_features import GivenFeatures, checked_features
from bellgym.core.world import Env


class LinearAgent(TDAgent):
    """Q(x, a) = Σ w[a, i]·φ_i(x), learned by w[a] ← w[a] + α·(target − Q(x, a))·φ(x).

    Nothing guarantees that this converges. If the values blow up, `learn` raises `Diverged`.

    On a `Box`, the default features are `Tiles()`, or `TilesAndBins()` for more than 8 inputs. The
    agent first takes up to 2,000 random steps on a copy of the env. If an input has no bounds, or
    varies over less than 1/32 of them, eight tiles span the range that it showed, and the grid goes
    on far beyond. If such an env cannot be copied, pass `Tiles(limits=...)`.

    The default step size there is `Normalized`, with a share of 0.3 for tiles, 0.05 for `Fourier`,
    0.02 for `Identity` and 0.1 for the rest. On numbered states it is `Kesten` for each weight,
    over the largest ‖φ‖², so one-hot features learn just as a table does. With traces, a default is
    multiplied by √(1 − γλ), but by no less than 0.1.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: The discount.
        learning_rate: α, as for a table, or `Normalized(share)`. The default suits any number and
            scale of features.
        exploration: By default `EpsilonGreedy(0.1)`.
        replay: `Replay()`, to go over stored paths again.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ: a kind such as `Tiles()`, a matrix with a row for each state, or a function of
            one observation. By default tiles on a `Box`, and `OneHot()` on numbered states.
        trace_decay: λ, for eligibility traces.
    """

    fixed_settings: ClassVar[tuple[str, ...]] = ("seed", "features")

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        trace_decay: float = 0.0,
    ) -> None:
        super().__init__(
            env, gamma, learning_rate, exploration, replay, seed, features, trace_decay
        )

    def features_for(self, features: GivenFeatures | None) -> Any:
        return checked_features(features, self.env)
