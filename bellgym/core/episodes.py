"""An agent's record of its training episodes."""

from abc import ABC, abstractmethod
from typing import Any


class RecordsEpisodes(ABC):
    """Keeps the return and the length of each training episode, as our agents do."""

    @property
    @abstractmethod
    def episode_returns(self) -> Any: ...

    @property
    @abstractmethod
    def episode_lengths(self) -> Any: ...


def training_episodes(agent: Any) -> tuple[Any, Any]:
    """The returns and lengths of one of our agents, or of an SB3 model's first monitored env."""
    if isinstance(agent, RecordsEpisodes):
        return agent.episode_returns, agent.episode_lengths
    try:
        env = agent.get_env()
        return env.get_attr("episode_returns", 0)[0], env.get_attr("episode_lengths", 0)[0]
    except AttributeError:
        return [], []
