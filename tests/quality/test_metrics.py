import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from askless.errors import InputError
from askless.quality import metrics

RANKINGS = st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), min_size=1, max_size=40)


@given(RANKINGS.filter(lambda pairs: any(label for label, _ in pairs)))
def test_average_precision_matches_scikit_learn_under_ties(pairs):
    labels, scores = zip(*pairs, strict=True)
    assert metrics.average_precision(labels, scores) == pytest.approx(average_precision_score(labels, scores))


@given(st.lists(st.integers(-3, 3), max_size=40), st.integers(0, 50))
def test_best_rows_is_a_stable_sort_cut_short(scores, count):
    expected = sorted(range(len(scores)), key=lambda row: -scores[row])[:count]
    assert metrics.best_rows(scores, count).tolist() == expected


def test_a_file_sorted_by_label_does_not_flatter_a_model_that_knows_nothing():
    labels = np.arange(1000) < 50
    assert metrics.precision_at_top(labels, np.zeros(1000), 0.01) == pytest.approx(0.05)
    assert metrics.average_precision(labels, np.zeros(1000)) == pytest.approx(0.05)


@pytest.mark.parametrize(("items", "top", "count"), [(0, 0.01, 0), (5, 0.01, 1), (100, 0.07, 7), (101, 0.01, 2)])
def test_top_count(items, top, count):
    assert metrics.top_count(items, top) == count


def test_the_measures_of_the_top():
    old, new = [9, 8, 7, 6, 0, 0, 0, 0], [9, 0, 7, 6, 0, 0, 0, 2]
    assert metrics.rank_volatility(old, new, 0.5) == 0.25
    assert metrics.mean_score(new, 0.5) == 6
    assert metrics.precision_at_top([1, 1, 0, 1, 1, 1, 1, 0], new, 0.5) == 0.5


def test_empty_rankings():
    assert metrics.rank_volatility([], [], 0.1) == metrics.mean_score([], 0.1) == 0
    assert metrics.average_precision([], []) == metrics.precision_at_top([], [], 0.1) == 0


def test_average_precision_needs_a_label_for_each_score():
    with pytest.raises(InputError, match="1 labels but 2 scores"):
        metrics.average_precision([1], [0.1, 0.2])


def test_weighted_average_precision_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    labels, scores, weights = random.random(300) < 0.2, random.integers(20, size=300), random.random(300)
    expected = average_precision_score(labels, scores, sample_weight=weights)
    assert metrics.average_precision(labels, scores, weights) == pytest.approx(expected)
