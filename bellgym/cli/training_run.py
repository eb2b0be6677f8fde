"""The run that `bellgym train`'s options describe."""

from typing import Any

from bellgym import ENV_IDS
from bellgym.agents import Agent
from bellgym.cli.options import for_the_env, parse_wrapper
from bellgym.core import checks
from bellgym.core.signatures import keywords
from bellgym.experiments.arguments import parameters
from bellgym.experiments.names import agent_class, is_users_own
from bellgym.experiments.run import Run, env_keywords, env_parameters, shorthands


def agent_options(agent: str) -> list[str]:
    """The names of the options that an agent is known to take."""
    cls = agent_class(agent)
    return [*parameters(cls), *shorthands(cls)]


def _owner(name: str, env_id: str, agent: str) -> str:
    """Whether an option without a prefix is meant for the "env" or for the "agent"."""
    cls = agent_class(agent)
    env_has, agent_has = name in env_parameters(env_id), name in agent_options(agent)
    if env_has and agent_has and env_id in ENV_IDS and not is_users_own(agent):
        # Left at None, our agents follow our envs, as the cascade does with `tolerance`.
        agent_has = name in shorthands(cls) or parameters(cls)[name].default is not None
    if not env_has and not agent_has:
        if issubclass(cls, Agent):
            cls.require_sensible([name])
        for_env, for_agent = env_keywords(env_id), keywords(cls)
        if for_env is not None and for_agent is not None:
            known = [*for_env, *for_agent, *shorthands(cls), "steps"]
            checks.known_keys(f"{env_id} with {agent}", [name], known)
        env_has, agent_has = for_env is None, for_agent is None
    if env_has == agent_has:
        option = name.replace("_", "-")
        raise ValueError(
            f"--{option} could be meant for {env_id} or for {agent}. Write --env.{option}, "
            f"--agent.{option}, or both."
        )
    return "env" if env_has else "agent"


def describe_run(env_id: str, options: dict[str, Any], wrappers: list[str], agent: str) -> Run:
    """Sort the options into the env's and the agent's."""
    if "seeds" in options:
        raise ValueError("train makes one run, with --seed. For many seeds, use `bellgym sweep`.")
    env_options, settings = {}, {}
    for name, value in options.items():
        owner, _, key = name.rpartition(".")
        owner = owner or _owner(key, env_id, agent)
        if checks.one_of("An option's prefix", owner, ["env", "agent"]) == "env":
            env_options[name] = value
        elif key in settings:
            raise ValueError(f"The agent's option {key} is given twice. Give it once.")
        else:
            settings[key] = value
    return Run(
        env_id, for_the_env(env_options), list(map(parse_wrapper, wrappers)), agent, settings
    )
