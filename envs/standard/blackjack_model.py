"""The exact model of Blackjack.

The dealer's hidden card plays no part until the player sticks, so it is no part of a state.
A natural is a state of its own: it looks like any soft 21, but may pay more.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.spaces import Numbering
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.envs.standard.blackjack import (
    ACE,
    BEST,
    DEALER_STICKS,
    HIT,
    SIZES,
    STICK,
    TEN,
    House,
    number_of,
    total,
)
from bellgym.planning.model import Model
from bellgym.planning.transitions import from_entries

_N_OBSERVATIONS = math.prod(SIZES)
_OPEN_CARDS = range(ACE, TEN + 1)
#: What each state shows. The observations come first, in their order, and then the naturals.
_SHOWN = np.array([*range(_N_OBSERVATIONS), *(number_of(11, True, c) for c in _OPEN_CARDS)])


class _Odds:
    """The chances of each deal, of each card that the player takes, and of the dealer's play."""

    def __init__(self, house: House) -> None:
        self.house, deck = house, house.deck.tolist()
        self.cards = {card: count / len(deck) for card, count in Counter(deck).items()}
        self.dealers_ends = cache(self._dealers_ends)

    def _dealers_ends(self, points: int, has_ace: bool, n_cards: int) -> dict[Any, float]:
        """The chance of each (total, is natural) with which the dealer stops."""
        if (worth := total(points, has_ace)) >= DEALER_STICKS:
            return {(worth, worth == BEST and n_cards == 2): 1.0}
        ends: Any = Counter()
        for card, chance in self.cards.items():
            later = self.dealers_ends(points + card, has_ace or card == ACE, n_cards + 1)
            ends.update({end: chance * share for end, share in later.items()})
        return dict(ends)

    def outcomes(
        self, points: int, has_ace: bool, open_card: int, natural: bool
    ) -> Iterator[tuple[int, int, float, float, int]]:
        """(action, next state, probability, reward, ending) for one hand."""
        payouts: Any = Counter()
        for end, chance in self.dealers_ends(open_card, open_card == ACE, 1).items():
            payouts[self.house.payout(total(points, has_ace), natural, *end)] += chance
        here = _state(points, has_ace, open_card, natural)
        for reward, chance in payouts.items():
            yield STICK, here, chance, reward, SUCCEEDS if reward > 0 else FAILS
        for card, chance in self.cards.items():
            successor = number_of(points + card, has_ace or card == ACE, open_card)
            is_bust = points + card > BEST
            yield HIT, successor, chance, -1.0 if is_bust else 0.0, FAILS if is_bust else CONTINUES

    def start(self) -> Any:
        start = np.zeros(len(_SHOWN))
        for first, second, open_card in product(self.cards, repeat=3):
            hand = first + second, ACE in (first, second)
            chance = self.cards[first] * self.cards[second] * self.cards[open_card]
            start[_state(*hand, open_card, total(*hand) == BEST)] += chance
        return start


def _state(points: int, has_ace: bool, open_card: int, natural: bool) -> int:
    return _N_OBSERVATIONS + open_card - ACE if natural else number_of(points, has_ace, open_card)


def _present(numbering: Numbering, states: Any) -> Any:
    return numbering.observations(_SHOWN[states])


@lru_cache(maxsize=8)
def _model(deck: tuple[int, ...], natural_beats_21: bool, natural_prize: float) -> Model:
    odds = _Odds(House(np.array(deck), natural_beats_21, natural_prize))
    hard = [(points, False, False) for points in range(4, BEST + 1)]
    soft = [(points, True, False) for points in range(2, 12)]
    entries = [
        (2 * _state(points, has_ace, open_card, natural) + action, *outcome)
        for (points, has_ace, natural), open_card in product(
            [*hard, *soft, (11, True, True)], _OPEN_CARDS
        )
        for action, *outcome in odds.outcomes(points, has_ace, open_card, natural)
    ]
    rows, *columns = map(np.array, zip(*entries, strict=True))
    terminal = ~np.isin(np.arange(len(_SHOWN)), rows // 2)
    space = spaces.Tuple(map(spaces.Discrete, SIZES))
    return Model(
        from_entries((len(_SHOWN), 2), rows, *columns),
        terminal,
        odds.start(),
        np.repeat(~terminal[:, None], 2, axis=1),
        knows_goals=True,
        observation_space=space,
        present=partial(_present, Numbering(space)),
        notes=("A natural looks like any other soft 21, but is a state of its own.",),
    )


def blackjack_model(house: House) -> Model:
    """The model under a house's rules. A win counts as a success."""
    return _model(tuple(house.deck.tolist()), house.natural_beats_21, house.natural_prize)
