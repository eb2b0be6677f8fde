"""Blackjack with an endless deck (Sutton and Barto, Example 5.1)."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random
from bellgym.core.trials import stamp
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, Outcome, World
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.standard.generator import choice
from bellgym.envs.standard.numbered import NUMBER, NumberedTask
from bellgym.envs.standard.task import require

STICK, HIT = 0, 1
ACE, TEN, BEST, DEALER_STICKS = 1, 10, 21, 17
#: An observation is the player's total, the dealer's open card, and whether an ace counts as 11.
SIZES = (32, 11, 2)
_SPACES = spaces.Tuple(map(spaces.Discrete, SIZES)), spaces.Discrete(2)
_OBSERVATIONS = list(np.ndindex(SIZES))
_SUITS, _FACES = "CDHS", "JQK"
_N_SUITS, _N_FACES = len(_SUITS), len(_FACES)

# A state's row goes on with the looks of the open card, and then with two hands.
_SUIT, _FACE, _DEALER = 1, 2, 3
_POINTS, _HAS_ACE, _N_CARDS, _CARDS = range(4)
_HAND_LENGTH = _CARDS + BEST + 1
_PLAYER = _DEALER + _HAND_LENGTH


@inlined
def total(points: int, has_ace: int) -> int:
    """A hand's worth. `points` counts aces as 1; one of them counts as 11 if that fits."""
    return points + 10 if has_ace and points + 10 <= BEST else points


@inlined
def number_of(points: int, has_ace: int, open_card: int) -> int:
    """The number of what the player sees."""
    worth = total(points, has_ace)
    return (worth * SIZES[1] + open_card) * SIZES[2] + (worth != points)


@kernel
class House(NamedTuple):
    """The cards, and what a natural pays: 21 in the first two cards."""

    deck: Ints
    natural_beats_21: bool
    natural_prize: float

    def payout(self, player: int, natural: bool, dealer: int, dealers_natural: bool) -> float:
        """The reward of a player who has stuck, once the dealer has too."""
        wins = dealer > BEST or player > dealer
        if natural and (wins or (self.natural_beats_21 and not dealers_natural)):
            return self.natural_prize
        return 1.0 if wins else 0.0 if player == dealer else -1.0


@inlined
def _add(state: Ints, hand: int, card: int) -> None:
    state[hand + _CARDS + state[hand + _N_CARDS]] = card
    state[hand + _N_CARDS] += 1
    state[hand + _POINTS] += card
    state[hand + _HAS_ACE] |= card == ACE


@inlined
def _worth(state: Ints, hand: int) -> int:
    return total(state[hand + _POINTS], state[hand + _HAS_ACE])


@inlined
def _is_natural(state: Ints, hand: int) -> bool:
    return bool(state[hand + _N_CARDS] == 2 and _worth(state, hand) == BEST)


@inlined
def _renumber(state: Ints) -> None:
    points, has_ace = state[_PLAYER + _POINTS], state[_PLAYER + _HAS_ACE]
    state[NUMBER] = number_of(points, has_ace, state[_DEALER + _CARDS])


@kernel
class BlackjackWorld(NamedTuple):
    house: House
    states: Ints
    rngs: Random

    def deal(self, i: int, hand: int) -> None:
        deck = self.house.deck
        _add(self.states[i], hand, deck[choice(len(deck), self.rngs[i])])

    def reset(self, i: int) -> None:
        state = self.states[i]
        for hand in (_DEALER, _PLAYER):
            state[hand + _POINTS] = state[hand + _HAS_ACE] = state[hand + _N_CARDS] = 0
            self.deal(i, hand)
            self.deal(i, hand)
        state[_SUIT] = choice(_N_SUITS, self.rngs[i])
        if state[_DEALER + _CARDS] == TEN:
            state[_FACE] = choice(_N_FACES, self.rngs[i])
        _renumber(state)

    def step(self, i: int, action: int) -> Outcome:
        state = self.states[i]
        if action == HIT:
            self.deal(i, _PLAYER)
            _renumber(state)
            is_bust = _worth(state, _PLAYER) > BEST
            return Outcome(-1.0 if is_bust else 0.0, FAILS if is_bust else CONTINUES)
        while _worth(state, _DEALER) < DEALER_STICKS:
            self.deal(i, _DEALER)
        player, natural = _worth(state, _PLAYER), _is_natural(state, _PLAYER)
        dealer, dealers_natural = _worth(state, _DEALER), _is_natural(state, _DEALER)
        reward = self.house.payout(player, natural, dealer, dealers_natural)
        return Outcome(reward, SUCCEEDS if reward > 0 else FAILS)

    def state(self, i: int) -> int:
        number: int = self.states[i, NUMBER]
        return number

    def observe(self, i: int) -> int:
        return self.state(i)


def _deck_of(env: Any) -> Any:
    return sys.modules[type(env).__module__].deck


class BlackjackTask(NumberedTask):
    """Blackjack, with any of its options and any deck of the cards from 1 to 10."""

    settings = ("natural", "sab")
    episode = ("player", "dealer", "dealer_top_card_suit", "dealer_top_card_value_str")
    methods = (*NumberedTask.methods, "_get_obs")
    helpers = (
        *("cmp", "draw_card", "draw_hand", "usable_ace", "sum_hand", "is_bust", "score"),
        *("is_natural", "_hand_sum_and_usable_ace"),
    )
    row_length = _PLAYER + _HAND_LENGTH

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        deck = list(_deck_of(env))
        require(deck and set(deck) <= set(range(ACE, TEN + 1)))
        require((env.observation_space, env.action_space) == _SPACES)
        prize = 1.5 if env.natural and not env.sab else 1.0
        self.house = House(np.array(deck, np.int64), bool(env.sab), prize)

    def look_at_env(self) -> Any:
        return super().look_at_env(), stamp(_deck_of(self.env))

    def world(self, copies: EpisodeArrays) -> World:
        return BlackjackWorld(self.house, copies.states, copies.rngs)

    def read_state(self, state: Array) -> None:
        state[:] = 0
        for hand, cards in ((_DEALER, self.env.dealer), (_PLAYER, self.env.player)):
            for card in cards:
                _add(state, hand, card)
        state[_SUIT] = _SUITS.find(self.env.dealer_top_card_suit)
        state[_FACE] = _FACES.find(self.env.dealer_top_card_value_str)
        _renumber(state)

    def write_state(self, state: Array) -> None:
        env = self.env
        env.dealer, env.player = (
            state[hand + _CARDS :][: state[hand + _N_CARDS]].tolist() for hand in (_DEALER, _PLAYER)
        )
        env.dealer_top_card_suit = _SUITS[state[_SUIT]]
        names = {ACE: "A", TEN: _FACES[state[_FACE]]}
        env.dealer_top_card_value_str = names.get(env.dealer[0], str(env.dealer[0]))

    def scatter(self, rng: np.random.Generator) -> None:
        """The deal does that, but for naturals, which decide the rarest payouts."""
        for hand in ("player", "dealer"):
            if rng.random() < 0.2:
                setattr(self.env, hand, [ACE, TEN])

    def observations(self, states: Array) -> Any:
        return np.unravel_index(states[:, NUMBER], SIZES)

    def observer(self, states: Array) -> Callable[[], Any]:
        return lambda: _OBSERVATIONS[states.item(0, NUMBER)]
