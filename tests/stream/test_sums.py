"""The vector code that measures a row, at every length and with a fault in every lane."""

import numpy as np
import pytest

from askless.machine import squared_length
from askless.stream.model import sums

TABLE = np.random.default_rng(0).random((101, 2))


def row(length):
    random = np.random.default_rng(length)
    return np.sort(random.choice(100, length, replace=False)).astype(np.int32), random.normal(size=length)


@pytest.mark.parametrize("length", range(27))
def test_sums_agree_with_numpy(length):
    indices, x = row(length)
    *found, ascending = sums(TABLE, indices, x)
    assert found == pytest.approx([TABLE[indices, 1] @ x, TABLE[indices, 0] @ x**2, x @ x], rel=1e-12)
    assert ascending
    assert squared_length(x) == pytest.approx(x @ x, rel=1e-12)


@pytest.mark.parametrize("place", range(19))
@pytest.mark.parametrize("index", [-1, 100, 2**31 - 1, -(2**31)])
def test_an_index_out_of_range_is_seen_wherever_it_stands(place, index):
    indices, x = row(19)
    indices[place] = index
    assert sums(TABLE, indices, x)[2] == -1


@pytest.mark.parametrize("place", range(1, 19))
def test_a_repeat_is_seen_wherever_it_stands(place):
    indices, x = row(19)
    indices[place] = indices[place - 1]
    assert not sums(TABLE, indices, x)[3]
