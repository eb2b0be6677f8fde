"""`bellgym list`."""

from bellgym import ENV_IDS
from bellgym.cli.common import Json, show


def list_names(as_json: Json = False) -> None:
    """Show the names of the envs, layouts, scenes, agents and wrappers."""
    from bellgym.envs.arm.presets import SCENES
    from bellgym.envs.grid.loading import LAYOUT_NAMES
    from bellgym.experiments.names import AGENTS, SB3_AGENTS, WRAPPERS

    names = {
        "envs": list(ENV_IDS),
        "layouts": list(LAYOUT_NAMES),
        "scenes": list(SCENES),
        "agents": [*AGENTS, *SB3_AGENTS],
        "wrappers": list(WRAPPERS),
    }
    show(as_json, names, {kind: ", ".join(listed) for kind, listed in names.items()})
