import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import NdBSpline

from bellgym.agents import BSplines, Fourier, Identity, RadialBasis, Tiles
from bellgym.core.bsplines import active_features, bspline_basis, design_matrix

SPACE = Box(np.array([-1.0, 2.0]), np.array([3.0, 4.0]), dtype=float)
SHARES = np.vstack([np.random.default_rng(0).random((200, 2)), [[0, 0], [1, 1]]])
POINTS = SPACE.low + SHARES * (SPACE.high - SPACE.low)


def dense(features, points=POINTS):
    basis = features.basis(SPACE)
    indices, levels = active_features(basis, points, 2)
    matrix = np.zeros((len(points), basis.n_features))
    np.add.at(matrix, (np.arange(len(points))[:, None], indices), levels)
    return matrix


@settings(max_examples=60)
@given(st.integers(0, 6), st.lists(st.integers(2, 7), min_size=1, max_size=3), st.integers(0, 99))
def test_bsplines_match_scipy(degree, counts, seed):
    rng = np.random.default_rng(seed)
    breakpoints = [np.cumsum(0.1 + rng.random(count)) for count in counts]
    points = np.transpose([[*rng.uniform(x[0], x[-1], 20), x[0], x[1], x[-1]] for x in breakpoints])
    knots = tuple(np.r_[[x[0]] * degree, x, [x[-1]] * degree] for x in breakpoints)
    weights = rng.normal(size=[count - 1 + degree for count in counts])
    ours = design_matrix(bspline_basis(breakpoints, degree), points) @ weights.ravel()
    np.testing.assert_allclose(ours, NdBSpline(knots, weights, degree)(points), atol=1e-12)


def test_bspline_features_are_sparse_and_sum_to_one():
    matrix = dense(BSplines(3, [4, 6]))
    assert matrix.shape[1] == 7 * 9
    assert np.count_nonzero(matrix, axis=1).max() == 16
    np.testing.assert_allclose(matrix.sum(axis=1), 1)


def test_identity_ends_with_a_bias():
    np.testing.assert_array_equal(dense(Identity()), np.c_[POINTS, np.ones(len(POINTS))])


def test_radial_basis_is_its_formula():
    centres = np.array(list(itertools.product(range(3), range(4))))
    squares = (((SHARES * [2, 3])[:, None] - centres) ** 2).sum(axis=2)
    expected = np.c_[np.exp(-squares / (2 * 0.6**2)), np.ones(len(POINTS))]
    np.testing.assert_allclose(dense(RadialBasis([3, 4], 0.6)), expected)


def test_fourier_is_its_formula():
    frequencies = np.array(list(itertools.product([2, 1, 0], [3, 2, 1, 0])))
    np.testing.assert_allclose(
        dense(Fourier([2, 3])), np.cos(np.pi * SHARES @ frequencies.T), atol=1e-12
    )


@pytest.mark.parametrize(("hash_bits", "tiles"), [(20, 8), (16, 1000)])
def test_points_share_the_tiles_that_the_textbook_scheme_gives(hash_bits, tiles):
    shares = 0.3 + SHARES[:60] * 2 / tiles
    quantised = np.floor(shares * tiles * 8)
    cells = (quantised[:, None] + np.outer(np.arange(8), [1, 3])) // 8
    in_common = (cells[:, None] == cells[None]).all(axis=3).sum(axis=2)
    matrix = dense(Tiles(8, tiles, hash_bits=hash_bits), SPACE.low + shares * [4, 2])
    assert matrix.shape[1] == min(8 * (tiles + 1) ** 2, 2**hash_bits)
    np.testing.assert_array_equal(matrix @ matrix.T, in_common)


@pytest.mark.parametrize("features", [Tiles(), BSplines(), RadialBasis(), Fourier()])
def test_a_point_outside_counts_as_the_nearest_inside(features):
    np.testing.assert_array_equal(dense(features, [[-1e300, 9]]), dense(features, [[-1, 4]]))


@pytest.mark.parametrize(
    ("features", "word"),
    [
        (Tiles(0), "tilings"),
        (Tiles(8, [1, 2, 3]), "tiles"),
        (BSplines(-1), "degree"),
        (BSplines(2, 0.5), "intervals"),
        (RadialBasis(width=0), "width"),
        (RadialBasis(1000), "features"),
        (Fourier(limits=(0, 0)), "limits"),
    ],
)
def test_bad_settings_are_named(features, word):
    with pytest.raises(ValueError, match=word):
        features.basis(SPACE)


def test_bad_breakpoints_and_points_are_refused():
    with pytest.raises(ValueError, match="increasing"):
        bspline_basis([[0, 1, 1]], 2)
    with pytest.raises(ValueError, match="finite"):
        design_matrix(bspline_basis([[0, 1]], 2), [[np.nan]])
