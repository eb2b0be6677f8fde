"""One setting of a study: a run, how it is measured, and all that has to travel with it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bellgym import ENV_IDS
from bellgym.core.users_code import fingerprint, is_ours
from bellgym.experiments.attachments import Attachment, FileContent
from bellgym.experiments.content import Place, as_json, dotted, filled
from bellgym.experiments.env_makers import EnvMaker
from bellgym.experiments.names import agent_class, is_users_own, wrapper_class
from bellgym.experiments.originals import hidden_kinds
from bellgym.experiments.provenance import Provenance, trace
from bellgym.experiments.run import Run, env_parameters, only_changes_rewards

#: A study's seeds lie below this. `tune` searches with those above.
MAX_SEEDS = 10**7


@dataclass(frozen=True)
class Setting:
    """One variant, with one value for each of its swept keys.

    Attributes:
        unit: What the checkpoints count: "steps" or "episodes".
        attachments: What stands in for the env's options that name files.
        explore: The arguments of `Model.explore`, if that is to find the model.
        measure: The user's own function of the agent, if any.
    """

    variant: str
    swept: dict[str, Any]
    run: Run
    unit: str
    checkpoints: list[int]
    test_episodes: int
    attachments: dict[Place, Attachment]
    explore: dict[str, Any]
    measure: Callable[[Any], Any] | None = None

    def __repr__(self) -> str:
        budget = f"{self.checkpoints[-1]:,} {self.unit}"
        return f"<Setting {self.label!r}: {budget} on {self.run.env_id}>"

    @property
    def values_text(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in as_json(self.swept).items())

    @property
    def label(self) -> str:
        return f"{self.variant} ({self.values_text})" if self.swept else self.variant

    @property
    def depends_on_seed(self) -> bool:
        """Whether each seed has an env of its own."""
        return "seed" in self.run.env_options.values()

    def _wrapper_names(self) -> list[Any]:
        return [one.get("name") if isinstance(one, dict) else one for one in self.run.wrappers]

    def users_classes(self) -> list[type]:
        """Its agent and wrappers, as far as they are the user's own."""
        classes = [agent_class(self.run.agent)] if is_users_own(self.run.agent) else []
        return classes + [wrapper_class(x) for x in self._wrapper_names() if is_users_own(x)]

    def acting_wrappers(self) -> dict[int, Any]:
        """The classes of the wrappers that do more than change rewards, by their places."""
        classes = enumerate(map(wrapper_class, self._wrapper_names()))
        return {place: cls for place, cls in classes if not only_changes_rewards(cls)}

    @property
    def python_kinds(self) -> list[str]:
        """The kinds of its arguments that a file cannot hold, as far as they may matter."""
        kinds = list(hidden_kinds(vars(self.run)))
        is_all_ours = self.run.env_id in ENV_IDS and not self.users_classes()
        is_all_ours &= all(is_ours(wrapper_class(name)) for name in self._wrapper_names())
        return [kind for kind in kinds if kind == "tuple key" or not is_all_ours]

    def provenance(self) -> Provenance:
        """What it takes from the user's program, as that stands now."""
        env_parameters(env := self.run.env_id)  # This imports the module that registers the env.
        source = env.source if isinstance(env, EnvMaker) else env.rpartition(":")[2]
        return trace(source, self.users_classes(), self.measure)

    def described(self) -> dict[str, Any]:
        """All that decides how its agents learn, as JSON data."""
        always = {
            "variant": self.variant,
            "swept": self.swept,
            "label": self.label,
            "values": self.values_text,
            "run": vars(self.run),
            "checkpoints": self.checkpoints,
            "episodes": self.test_episodes,
            "attachments": {dotted(place): x.digest for place, x in self.attachments.items()},
            "measure": self.measure and fingerprint(self.measure),
            "provenance": self.provenance().digest,
        }
        unless_empty = {
            "unit": self.unit != "steps" and self.unit,
            "explore": self.explore,
            "kinds": self.python_kinds,
            "code": list(map(fingerprint, self.users_classes())),
        }
        return dict(as_json(always | {key: x for key, x in unless_empty.items() if x}))

    @contextmanager
    def unpacked(self) -> Iterator[Run]:
        """The run, with the files that travelled in place of their names."""
        values = {place: one.value for place, one in self.attachments.items()}
        files = {place: x for place, x in values.items() if isinstance(x, FileContent)}
        with tempfile.TemporaryDirectory() if files else nullcontext("") as folder:
            for place, (name, content) in files.items():
                values[place] = Path(folder, name)
                values[place].write_bytes(content)
            yield replace(self.run, env_options=filled(self.run.env_options, values))


def with_seed(run: Run, seed: int) -> Run:
    """The run in which each env option that is the word "seed" has become the run's seed."""
    options = {
        key: seed if isinstance(x, str) and x == "seed" else x for key, x in run.env_options.items()
    }
    return replace(run, env_options=options)
