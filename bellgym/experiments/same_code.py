"""Making sure that a cluster's worker runs the same code as the program that hands it a job.

This module is sent to the workers as a whole, since they may lack bellgym. So it imports only
from the standard library.
"""

import hashlib
import os
import pickle
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any


def _source_digest(module: ModuleType) -> str:
    """Of bellgym as a whole, or of one module. It is remembered, as the loaded code is."""
    notes = vars(module.__spec__ or module)  # Reloading a module replaces its spec.
    if "source_digest" not in notes:
        files = [Path(module.__file__ or "")]
        if module.__name__ == "bellgym":
            folders = os.walk(files[0].parent, followlinks=True)
            files = [Path(top, x) for top, _, names in folders for x in names if x.endswith(".py")]
        sources = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
        notes["source_digest"] = hashlib.sha256(b"".join(sources)).hexdigest()[:8]
    return str(notes["source_digest"])


def describe(module_name: str) -> str:
    """Which code this process has under a module's name."""
    try:
        module = import_module(module_name)
    except ImportError as error:
        return f"no {module_name} that it can import ({error})"
    version = f" {module.__version__}" if module_name == "bellgym" else ""
    return f"{module_name}{version} with source {_source_digest(module)}"


def stamps(users_modules: Iterable[str]) -> dict[str, str]:
    """What `describe` gives for bellgym and these modules."""
    return {name: describe(name) for name in ["bellgym", *sorted(users_modules)]}


def run_if_same(expected: dict[str, str], job: bytes | None) -> tuple[str, Any]:
    """How this process differs from what is `expected`; or else "" and the pickled job's result."""
    for name, stamp in expected.items():
        if (found := describe(name)) != stamp:
            return f"has {found}, but this program has {stamp}", None
    try:
        function = job and pickle.loads(job)
    except (ImportError, AttributeError) as error:
        return f"cannot load the study's code ({error})", None
    return "", function() if callable(function) else None
