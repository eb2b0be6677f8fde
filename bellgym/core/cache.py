"""A disk cache of compiled code that notices every edit to the package.

numba's own cache watches only the file that holds the outermost function, and keeps one index for
all its specialisations, which two processes can corrupt. Here each specialisation is one file,
replaced atomically and stamped with a hash of all the source. Like `.pyc` files, these hold code.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numba
from numba.core import types
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from bellgym.core.files import write_atomically
from bellgym.core.users_code import is_ours


@cache
def source_hash() -> bytes:
    """A digest of every module of the package."""
    folders = {Path(__file__).resolve().parents[1]}
    for name in ("envs", "wrappers", "agents"):  # In a checkout these lie outside the package.
        spec = find_spec(f"bellgym.{name}")
        folders.add(Path(str(spec and spec.origin)).resolve().parent)
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted({path for folder in folders for path in folder.rglob("*.py")}):
        digest.update(path.read_bytes())
    return digest.digest()


def _kernels_behind(numba_type: Any) -> Iterator[type]:
    if isinstance(numba_type, types.BaseNamedTuple):
        yield numba_type.instance_class
    if isinstance(numba_type, tuple | types.BaseTuple):
        for member in numba_type:
            yield from _kernels_behind(member)


class SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """Caches our own functions on our own kernels. Users' code is compiled afresh each run."""

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        owners = [self._py_func, *_kernels_behind(tuple(signature))]
        if not all(map(is_ours, owners)):
            return None
        modules = [owner.__module__ for owner in owners]
        key = (signature, modules, codegen.magic_tuple(), numba.config.BOUNDSCHECK, sys.version)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:20]
        name = f"{inspect.getmodulename(self._py_func.__code__.co_filename)}"
        return Path(self.cache_path, f"{name}.{self._py_func.__name__}.{digest}.nbc")

    def _load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if path and (content := path.read_bytes()).startswith(source_hash()):
                return self._impl.rebuild(context, pickle.loads(content[len(source_hash()) :]))
        return None

    def _save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        if path and self._impl.check_cachable(result):
            with suppress(OSError), write_atomically(path) as file:
                file.write(source_hash() + dumps(self._impl.reduce(result)))
