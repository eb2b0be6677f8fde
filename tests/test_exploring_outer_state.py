"""State or chance outside an env is refused, however seldom it shows. Mere notes are not."""

from typing import ClassVar

import gymnasium as gym
import pytest
import torch
from students_envs import Walk

import bellgym
from bellgym import Model

HAS_KEY, CALLS, SQUARES = False, [], {}


class Fetch(gym.Env):
    """The key lies at the far end of a corridor, and the door at the near end pays 100."""

    observation_space, action_space = gym.spaces.Discrete(20), gym.spaces.Discrete(3)
    inventory: ClassVar[set] = set()

    def reset(self, seed=None, options=None):
        self.place = 0
        self.hold(False)
        return 0, {}

    def hold(self, has_key):
        self.inventory.add("key") if has_key else self.inventory.clear()

    def holds(self):
        return bool(self.inventory)

    def step(self, action):
        if action == 2:
            return self.place, 100 * (self.holds() and self.place == 0), True, False, {}
        self.place = min(max(self.place + 2 * action - 1, 0), 19)
        if self.place == 19:
            self.hold(True)
        return self.place, -1, False, False, {}


class FetchWithGlobal(Fetch):
    def hold(self, has_key):
        global HAS_KEY
        HAS_KEY = has_key

    def holds(self):
        return HAS_KEY


@pytest.mark.parametrize(("kind", "name"), [(Fetch, "inventory"), (FetchWithGlobal, "HAS_KEY")])
def test_state_that_random_play_never_meets_is_refused_by_name(kind, name):
    with pytest.raises(ValueError, match=f"its steps write to {name}, and depend on it"):
        bellgym.solve(kind(), gamma=1)


@pytest.mark.parametrize(
    "moves",
    [lambda env: not CALLS.append(1), lambda env: SQUARES.setdefault(env.place, env.place**2) >= 0],
)
def test_a_log_or_a_cache_outside_the_env_does_no_harm(moves):
    assert bellgym.solve(Model.explore(Walk(moves)), gamma=1).value == -4


def test_a_rare_draw_from_torch_is_refused_and_taken_back():
    before = torch.get_rng_state()
    with pytest.raises(ValueError, match="another generator"):
        Model.explore(Walk(lambda env: torch.rand(1).item() > 1e-9))
    assert torch.equal(torch.get_rng_state(), before)
