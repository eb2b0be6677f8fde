"""Installs, imports and the cache of compiled code."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import grid, python

ROOT = Path(__file__).parents[1]
SOURCES = ("bellgym", "envs", "agents", "wrappers")
OPTIONAL = [
    "anywidget",
    "collada",
    "dask",
    "distributed",
    "IPython",
    "optuna",
    "pandas",
    "pygame",
    "sklearn",
    "stable_baselines3",
    "starlette",
    "torch",
    "trimesh",
    "uvicorn",
]
STEP = """
import bellgym, gymnasium
from bellgym.core.jit import on_first_compile
with on_first_compile(lambda: print("compiling")):
    env = gymnasium.make("TabularMDP-v0", model="CliffWalking-v1")
    env.reset()
    print(env.step(0)[1])
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """A wheel built from an sdist of a checkout without symbolic links."""
    source = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"), symlinks=True
        )
    for name in SOURCES[1:]:
        (source / "bellgym" / name).unlink()
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    built = python("-m", "build", "--no-isolation", source)
    assert built.returncode == 0, built.stderr
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_file(wheel):
    expected = {
        Path("bellgym" * (name != "bellgym"), path.relative_to(ROOT)).as_posix()
        for name in SOURCES
        for path in (ROOT / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("bellgym/")} == expected


def test_the_cache_is_shared_safely_and_notices_an_edit_in_another_file(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    command = [sys.executable, "-c", STEP]
    for racer in [subprocess.Popen(command, stdout=subprocess.PIPE, **options) for _ in range(2)]:
        assert racer.communicate()[0].endswith(b"-1.0\n")
    assert python("-c", STEP, **options).stdout == "-1.0\n"
    callee = tmp_path / "bellgym/envs/shared/finite_world.py"
    callee.write_text(
        callee.read_text("utf-8").replace("Outcome(reward,", "Outcome(2 * reward,"), "utf-8"
    )
    assert python("-c", STEP, **options).stdout == "compiling\n-2.0\n"


def test_it_runs_when_no_cache_can_be_written(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()  # A file in the way stops even root.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    assert python("-c", STEP, cwd=tmp_path, env=os.environ | nowhere).stdout == "compiling\n-1.0\n"


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, bellgym; print({'numba', 'scipy', 'matplotlib', 'torch'} & set(sys.modules))"
    )
    assert python("-c", code).stdout == "set()\n"


def test_the_main_job_needs_no_extra_and_a_missing_one_is_named(tmp_path):
    code = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL})); import bellgym.__main__"
    assert "(optimal)" in python("-c", code, "train", "--layout", "four-rooms", cwd=tmp_path).stdout
    refusal = python("-c", code, "train", "--agent", "ppo", cwd=tmp_path).stderr
    assert 'pip install ".[sb3]"' in refusal
    assert 'pip install "stable-baselines3>=' in refusal


def test_the_main_job_loads_neither_the_robots_nor_an_optional_library(tmp_path):
    unneeded = [*OPTIONAL, "bellgym.robots", "scipy.spatial"]
    code = (
        "import atexit, sys; "
        f"atexit.register(lambda: print(set({unneeded}) & set(sys.modules))); "
        "import bellgym.__main__"
    )
    output = python("-c", code, "train", "--layout", "four-rooms", cwd=tmp_path).stdout
    assert "(optimal)" in output
    assert output.endswith("set()\n")


def test_only_a_window_needs_pygame(monkeypatch):
    with grid(render_mode="human") as shown:
        shown.reset()
        assert sys.modules["pygame"].display.get_surface() is not None
    monkeypatch.setitem(sys.modules, "pygame", None)
    env = grid(render_mode="rgb_array")
    env.reset()
    assert env.render().ndim == 3
    with pytest.raises(ImportError, match=r"pygame.*\[window\]"):
        grid(render_mode="human").reset()


def test_results_are_the_same_without_compilation():
    code = """if True:
        import bellgym, gymnasium
        from bellgym.agents import Sarsa
        from bellgym.wrappers import BackstepPunishment
        env = gymnasium.make("GridWorld-v0", layout="russell-norvig")
        agent = Sarsa(BackstepPunishment(env), seed=0).learn(500)
        print(agent.q.tolist(), round(bellgym.evaluate(agent, env).gap, 9))
        print(bellgym.plan(env).length)
    """
    plain = python("-W", "error", "-c", code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert plain.returncode == 0, plain.stderr
    assert plain.stdout == python("-c", code).stdout
