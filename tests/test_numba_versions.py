"""What happens beside a numba that bellgym has not been tested with."""

import os

import numba
import pytest
from helpers import python

from bellgym.core import numba_versions

ADVICE = 'pip install "numba>=0.61,<'
IMPORT = """
import numba, bellgym
numba.__version__ = "0.99.0"
{change}
try:
    import bellgym.planning
except ImportError as error:
    print(error)
else:
    print("imported")
"""


def imported_after(change, cache):
    result = python("-c", IMPORT.format(change=change), env=os.environ | {"NUMBA_CACHE_DIR": cache})
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_new_numba_that_works_is_accepted(tmp_path):
    assert imported_after("", tmp_path) == "imported\n"


@pytest.mark.parametrize(
    "change",
    [
        "del numba.core.caching.FunctionCache",
        "del numba.core.targetconfig.ConfigStack.top_or_none",  # missed only when compiling
        "del numba.core.compiler.CompileResult._rebuild",  # and this when loading
    ],
)
def test_a_new_numba_that_does_not_work_is_named_at_import(change, tmp_path):
    message = imported_after(change, tmp_path)
    assert "numba 0.99.0" in message
    assert ADVICE in message


@pytest.mark.parametrize(
    ("version", "is_tested"), [("0.60.0", False), ("0.61.2", True), ("0.610.0", False)]
)
def test_only_untested_versions_are_tried_out(monkeypatch, version, is_tested):
    monkeypatch.setattr(numba, "__version__", version)
    assert numba_versions.is_tested() == is_tested
