"""Tables in Craig's modified Denavit–Hartenberg convention."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.read_arm import read_arm
from bellgym.robots.obstacles import circle


def modified(rows, **keys):
    dh = [dict(zip(("a", "d", "alpha_deg", "offset_deg"), row, strict=False)) for row in rows]
    return read_arm({"dh": dh, "convention": "modified", **keys})


def test_the_panda_has_its_published_flange_position():
    rows = [(0, 0.333, 0), (0, 0, -90), (0, 0.316, 90), (0.0825, 0, 90), (-0.0825, 0.384, -90)]
    panda = modified([*rows, (0, 0, 90), (0.088, 0, 90), (0, 0.107, 0)], locked_deg={7: 0})
    np.testing.assert_allclose(panda.tool_position([0] * 7), [0.088, 0, 0.926], atol=1e-12)
    ready = [0, -45, 0, -135, 0, 90, 45]
    np.testing.assert_allclose(panda.tool_position(ready), [0.3069, 0, 0.5903], atol=1e-4)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_tool_follows_craigs_product_of_transforms(seed, n_joints):
    rng = np.random.default_rng(seed)
    rows = np.hstack([rng.uniform(-1, 1, (n_joints, 2)), rng.integers(-180, 180, (n_joints, 2))])
    pose, position, turn = rng.uniform(-180, 180, n_joints), np.zeros(3), Rotation.identity()
    for (a, d, alpha, offset), angle in zip(rows, pose, strict=True):
        position += turn.apply([a, 0, 0])
        turn *= Rotation.from_euler("XZ", [alpha, angle + offset], degrees=True)
        position += turn.apply([0, 0, d])
    np.testing.assert_allclose(modified(rows.tolist()).tool_position(pose), position, atol=1e-9)


def test_the_first_row_moves_the_base():
    arm = modified([(2, 0, 90), (1, 0, 0)])
    balls = [circle(name, x, 0.1) for name, x in (("a", [1.0, 0, 0]), ("b", [2, 0, 0.5]))]
    assert Collisions(arm, balls).is_free([[0, 0], [90, 0]]).tolist() == [True, False]


def test_a_convention_needs_a_table():
    with pytest.raises(ValueError, match=r"only to a table"):
        read_arm({"preset": "ur5", "convention": "modified"})
    with pytest.raises(ValueError, match="'standard', 'modified'"):
        read_arm({"dh": [{"a": 1}], "convention": "craig"})
