import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from askless.pool.default.topics import leading_directions
from askless.pool.kernels import inner_products, times, weighed_rows


def rows(count, seed=0):
    return sparse.random_array((count, 60), density=0.05, format="csr", dtype=np.float32, rng=seed)


@pytest.mark.parametrize("count", [0, 1, 129, 9000])
def test_products_agree_with_scipy(count):
    left, right, dense = rows(count), rows(300, 1), np.random.default_rng(0).random((60, 21))
    np.testing.assert_allclose(times(left, dense), left @ dense, atol=1e-5)
    np.testing.assert_allclose(inner_products(left, right), (left @ right.T).toarray(), atol=1e-5)
    np.testing.assert_allclose(inner_products(right, left), (right @ left.T).toarray(), atol=1e-5)


def test_weighed_rows_have_length_one_unless_nothing_is_left():
    weights = np.random.default_rng(0).integers(3, size=60).astype(np.float32)
    expected = normalize(rows(200).toarray() * weights)
    assert not expected.any(axis=1).all()
    np.testing.assert_allclose(weighed_rows(rows(200), weights).toarray(), expected, atol=1e-6)


@pytest.mark.parametrize("rank", [0, 3, 12])
def test_leading_directions_are_the_svd_of_a_matrix_of_low_rank(rank):
    random = np.random.RandomState(0)
    matrix = (random.normal(size=(200, rank)) @ random.normal(size=(rank, 60))).astype(np.float32)
    strengths, basis = leading_directions(sparse.csr_array(matrix), 8, random)
    _, values, vectors = np.linalg.svd(matrix)
    np.testing.assert_allclose(strengths, values[:8], atol=0.01)
    np.testing.assert_allclose(np.abs(np.diag(vectors[:8] @ basis))[:rank], 1, atol=1e-3)
