"""Optional dependencies."""

from importlib import metadata
from importlib.util import find_spec


def _libraries_in(extra: str) -> list[str]:
    """The extra's requirements, which are unknown if bellgym runs without being installed."""
    installed = metadata.distributions(name="bellgym")
    lines = [line.split(";") for one in installed for line in one.requires or ()]
    return sorted({library for library, *marker in lines if f'"{extra}"' in "".join(marker)})


def require(module: str, extra: str) -> None:
    """Raise an `ImportError` that says what to install, unless `module` is there."""
    if find_spec(module) is not None:
        return
    advice = f'In bellgym\'s folder, run: pip install ".[{extra}]"'
    if libraries := _libraries_in(extra):  # An install from a wheel or a URL has no such folder.
        advice += "\nOr, anywhere: pip install " + " ".join(f'"{one}"' for one in libraries)
    raise ImportError(f"This needs {module}, which comes with bellgym's {extra!r} extra. {advice}")
