import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from peakspread.numerics.products import sparse_product

SIZES = st.integers(0, 9)


def with_gaps(rng, shape):
    return (rng.normal(size=shape) * (rng.random(shape) < 0.4)).astype(np.float32)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(SIZES, SIZES, SIZES, st.integers(0, 99))
def test_a_sparse_product_is_the_dense_one(n_rows, n_inner, n_columns, seed):
    rng = np.random.default_rng(seed)
    rows = with_gaps(rng, (n_rows, n_inner))
    table = with_gaps(rng, (n_inner, n_columns))
    result = sparse_product(sparse.csr_array(rows), sparse.csr_array(table))
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, rows @ table, atol=1e-5)


def test_shapes_that_do_not_fit_never_reach_the_kernel():
    with pytest.raises(ValueError, match="5 values"):
        sparse_product(sparse.csr_array(np.ones((2, 5))), sparse.csr_array(np.ones((3, 2))))
