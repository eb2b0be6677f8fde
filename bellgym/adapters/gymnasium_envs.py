"""Gymnasium's own envs that have an exact model, but no table `P` to read it from."""

from gymnasium.envs.toy_text import BlackjackEnv

from bellgym.core.errors import UnknownLayer
from bellgym.core.support import Adapter, adapts
from bellgym.envs.standard.blackjack import BlackjackTask
from bellgym.envs.standard.blackjack_model import blackjack_model
from bellgym.envs.standard.recognition import mirrored_rules
from bellgym.planning.model import Model


@adapts(BlackjackEnv)
class _Blackjack(Adapter):
    def exact_model(self) -> Model:
        if not isinstance(task := mirrored_rules(self.layer), BlackjackTask):
            raise UnknownLayer("This Blackjack has been changed, so its known model does not hold.")
        return blackjack_model(task.house)
