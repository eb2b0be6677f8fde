"""The names under which classes are written in files."""

from bellgym.core import checks
from bellgym.core.users_code import is_ours


class Registry:
    """Ours go by their name, and users' as "module:Name", so that neither can hide the other."""

    def __init__(self) -> None:
        self.ours: dict[str, type] = {}
        self._users: dict[str, type] = {}

    @staticmethod
    def name_of(cls: type) -> str:
        return cls.__name__ if is_ours(cls) else f"{cls.__module__}:{cls.__name__}"

    def add(self, cls: type) -> None:
        (self.ours if is_ours(cls) else self._users)[self.name_of(cls)] = cls

    def find(self, what: str, name: str, expected: type | None = None) -> type:
        """The class of this name. Nothing is imported, so a user's class must be defined already.

        It may have moved to another module, if it is `expected` or the only one of its name.
        """
        if name in self.ours:
            return self.ours[name]
        short = name.rpartition(":")[2]
        if expected and not is_ours(expected) and expected.__name__ == short:
            return expected
        if name in self._users:
            return self._users[name]
        namesakes = [cls for cls in self._users.values() if cls.__name__ == short]
        if len(namesakes) == 1:
            return namesakes[0]
        if short != name or namesakes:
            raise ValueError(f"{what} is the class {name}, which you must import or define first.")
        return self.ours[checks.one_of(what, name, self.ours)]
