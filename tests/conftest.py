import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A job in the background starts out deaf to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules are loaded, so a test's examples would
# depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture
def data():
    """The folder of public maps."""
    folder = Path(os.environ.get("BELLGYM_DATA", "no such folder"))
    if not folder.is_dir():
        pytest.skip("BELLGYM_DATA does not name the folder of public maps")
    return folder


@pytest.fixture(autouse=True)
def one_torch_thread():
    """Small networks gain nothing from threads, and lose much when tests run side by side."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
