"""Which versions of numba are known to work, and what is said when another one does not."""

from collections.abc import Iterator
from contextlib import contextmanager

import numba

_TESTED_MINORS = range(61, 69)


def is_tested() -> bool:
    """Whether our use of numba's internals has been tested with the installed version."""
    return str(numba.__version__).startswith(tuple(f"0.{minor}." for minor in _TESTED_MINORS))


@contextmanager
def using_internals() -> Iterator[None]:
    """Turn any failure within the block into an `ImportError` that names a numba that works."""
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise ImportError(
            f"bellgym relies on internals of numba that differ in numba {numba.__version__} "
            f"({cause}). Update bellgym, or install a numba that it was tested with: "
            f'pip install "numba>=0.{_TESTED_MINORS.start},<0.{_TESTED_MINORS.stop}"'
        ) from error
