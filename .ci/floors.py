"""Print the lowest version that pyproject.toml allows of each library, as requirements for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
del extras["docs"]  # No test uses the tools that build the manual.
for requirements in (project["dependencies"], *extras.values()):
    for requirement in requirements:
        if floor := re.match(r"([\w.-]+).*?>=([\w.]+)", requirement):
            print(f"{floor[1]}=={floor[2]}")
