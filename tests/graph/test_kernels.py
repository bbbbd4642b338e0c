import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from zfree._native import graph as kernels
from zfree.graph.sums import cross, gram_sums

pytestmark = pytest.mark.kernel


@given(rows=st.sampled_from([1, 127, 129, 1100]), a=st.integers(1, 70), b=st.integers(1, 40))
def test_products_equal_numpys(rows, a, b):
    random = np.random.default_rng(0)
    left, right = random.standard_normal((rows, a)), random.standard_normal((rows, b))
    assert_allclose(cross(left, right, 2), left.T @ right, atol=1e-10)
    assert_allclose(cross(left, left, 2), left.T @ left, atol=1e-10)
    expected = np.concatenate([right.T * weight @ right for weight in left.T])
    assert_allclose(gram_sums(left, right, 2, True)["gram"], expected, atol=1e-10)


def arguments(**changes):
    return {
        "width": 1,
        "gram": np.eye(3),
        "borders": [np.eye(3)],
        "mixing": np.zeros((3, 1)),
        "offsets": np.zeros((3, 1)),
        "linear": np.ones((3, 3)),
        "ridge": None,
        "coupling": None,
        "score_size": np.ones(3),
        "feature_size": np.ones(3),
        "diagonal_penalty": 0,
        "flatness": 0,
        "memory": 1e9,
        "tolerance": 1e-6,
        "max_steps": 100,
        "refit": False,
    } | changes


@pytest.mark.parametrize(
    "changes",
    [
        {"width": 2},
        {"width": 0},
        {"gram": np.eye(4)},
        {"gram": np.ones((6, 3))},
        {"gram": None},
        {"gram": None, "weights": np.ones((5, 3)), "features": np.ones((4, 3))},
        {"borders": []},
        {"borders": [np.eye(2)]},
        {"mixing": np.zeros((3, 4))},
        {"ridge": np.eye(3, dtype=np.float32)},
        {"feature_size": np.ones(2)},
    ],
)
def test_solver_refuses_arrays_of_the_wrong_shape(changes):
    with pytest.raises(ValueError):
        kernels.Path(**arguments(**changes))


def test_sparse_matrix_with_an_index_out_of_range_is_refused():
    with pytest.raises(ValueError, match="malformed"):
        kernels.quadratic_form(np.eye(2), 1, np.array([0, 1, 1]), np.array([2]), np.ones(1))


def test_graph_too_dense_for_memory_is_refused():
    with pytest.raises(ValueError, match="too dense for the memory"):
        kernels.Path(**arguments(memory=100)).solve(np.zeros(1), 1, None)
