"""An agent's record of its training episodes."""

from typing import Any


def training_episodes(agent: Any) -> tuple[Any, Any]:
    """The returns and lengths of one of our agents, or of an SB3 model's first monitored env."""
    names = "episode_returns", "episode_lengths"
    if hasattr(agent, names[0]):
        return agent.episode_returns, agent.episode_lengths
    try:
        returns, lengths = (agent.get_env().get_attr(name, 0)[0] for name in names)
    except AttributeError:
        return [], []
    return returns, lengths
