"""An item that a stream reads without a frame gets the row that it would get in one."""

from functools import cache

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from askless.data import as_frame
from askless.features.online import Schema

SPELT = ["", " ", "n/a", "nan", "inf", "7", "7.0", "1,234", "1.234", "1,5", "$12", "(3)", "1e99", "5/3/24", "45376"]
CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.sampled_from([*SPELT, "2024-03-05 14:30", "13/3/24", "Red ", "two words", "\ud83d"]),
    st.text(max_size=8),
)
NAMES = "amount", "Amount", "price", "colour", "when", "title", "body", "skip", "new"


@cache
def settled():
    schema, rows = Schema({"title": "text", "body": "text", "skip": "ignore"}), range(300)
    columns = {"amount": [row * 0.37 for row in rows], "price": [f"{row},5" for row in rows], "skip": "x"}
    columns |= {"colour": ["red", "blue"] * 150, "when": [f"{row % 28 + 1}/3/24" for row in rows]}
    list(schema.read(pl.DataFrame(columns | {"title": "a b", "body": "c d"})))
    return schema


@settings(max_examples=1500, deadline=None)
@given(st.dictionaries(st.sampled_from(NAMES), CELLS, min_size=1, max_size=4))
def test_any_item_that_is_read_plainly_matches_its_frame(item):
    if (row := settled().plain(item)) is not None:
        (framed,) = settled().peek(as_frame([item]))
        for ours, theirs in zip(row, framed, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_usual_items_are_read_plainly_and_new_columns_are_not():
    item = {"amount": 2.5, "price": "3,5", "colour": "red", "when": "1/3/24", "title": "one two", "body": None}
    assert len(settled().plain(item).codes) == 2 + 1 + 4 + 2
    assert settled().plain(item | {"new": 1}) is None
