"""Optional dependencies."""

from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    """Raise an `ImportError` that says what to install, unless `module` is there."""
    if find_spec(module) is None:
        raise ImportError(
            f"This needs {module}, which comes with bellgym's {extra!r} extra. In bellgym's "
            f'folder, run: pip install ".[{extra}]"'
        )
