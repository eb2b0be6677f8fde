"""One setting of a study: a run, how it is measured, and all that has to travel with it."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.settings import to_data
from bellgym.core.users_code import fingerprint
from bellgym.experiments.names import agent_class, is_users_own, wrapper_class
from bellgym.experiments.provenance import Provenance, trace
from bellgym.experiments.run import Run, env_parameters


class Attachment(NamedTuple):
    """A file that travels with the job."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Setting:
    """One variant, with one value for each of its swept keys.

    Attributes:
        attachments: What stands in for the env's options that name files.
        measure: The user's own function of the agent, if any.
    """

    variant: str
    swept: dict[str, Any]
    run: Run
    checkpoints: list[int]
    episodes: int
    attachments: dict[str, Any]
    measure: Callable[[Any], Any] | None = None

    def __repr__(self) -> str:
        return f"<Setting {self.label!r}: {self.checkpoints[-1]:,} steps on {self.run.env_id}>"

    @property
    def values_text(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in to_data(self.swept).items())

    @property
    def label(self) -> str:
        return f"{self.variant} ({self.values_text})" if self.swept else self.variant

    def users_classes(self) -> list[type]:
        """Its agent and wrappers, as far as they are the user's own."""
        wrappers = [one.get("name") if isinstance(one, dict) else one for one in self.run.wrappers]
        classes = [agent_class(self.run.agent)] if is_users_own(self.run.agent) else []
        return classes + [wrapper_class(name) for name in wrappers if is_users_own(name)]

    def provenance(self) -> Provenance:
        """What it takes from the user's program, as that stands now."""
        env_parameters(self.run.env_id)  # This imports the module that registers the env.
        return trace(self.run.env_id, self.users_classes(), self.measure)

    def described(self) -> dict[str, Any]:
        """All that decides how its agents learn, as JSON data."""
        named: dict[str, Any] = {
            "run": vars(self.run),
            "attachments": {key: self._digest(item) for key, item in self.attachments.items()},
            "measure": self.measure and fingerprint(self.measure),
            "label": self.label,
            "values": self.values_text,
            "provenance": self.provenance().digest,
        }
        if classes := self.users_classes():
            named["code"] = list(map(fingerprint, classes))
        return dict(to_data(vars(self) | named))

    @contextmanager
    def unpacked(self) -> Iterator[Run]:
        """The run, with the files that travelled in place of their names."""
        options = self.run.env_options | self.attachments
        files = {key: item for key, item in options.items() if isinstance(item, Attachment)}
        with tempfile.TemporaryDirectory() if files else nullcontext("") as folder:
            for key, (name, content) in files.items():
                options[key] = Path(folder, name)
                options[key].write_bytes(content)
            yield replace(self.run, env_options=options)

    def _digest(self, attachment: Any) -> str:
        if isinstance(attachment, Attachment):
            return hashlib.sha256(attachment.content).hexdigest()
        content = repr((attachment.tiles.shape, attachment.frame)).encode()
        content += attachment.tiles.tobytes()
        if (
            "unknown" in self.run.env_options
        ):  # Otherwise unexplored cells are walls like any other.
            content += np.asarray(attachment.unknown, bool).tobytes()
        return hashlib.sha256(content).hexdigest()


def with_seed(run: Run, seed: int) -> Run:
    """The run in which each env option that is the word "seed" has become the run's seed."""
    options = {
        key: seed if isinstance(x, str) and x == "seed" else x for key, x in run.env_options.items()
    }
    return replace(run, env_options=options)
