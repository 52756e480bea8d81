"""Each compiled or clever part of the default, against a slow and literal version of it."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize

from askless.pool.default import nearness, spread, trees, words
from askless.pool.default.cells import CellScale
from askless.pool.default.encoded import Encoded
from askless.pool.default.forests import Grower, train_boosted, train_forest
from askless.pool.default.neighbours import Neighbours


def table(rows=1500):
    rng = np.random.default_rng(0)
    numbers, categories = rng.normal(size=(rows, 4)).astype(np.float32), rng.integers(-1, 5, (rows, 2), dtype=np.int32)
    labels = (numbers[:, 0] > 0.5) & (categories[:, 1] == 3)
    scale = CellScale(numbers, categories)
    nothing = sparse.csr_array((rows, 0)), np.empty((rows, 0), np.int8)
    return Encoded(*scale.encode(numbers, categories), *nothing), labels, scale


def texts(rows=60):
    rng = np.random.default_rng(0)
    counts = sparse.csr_array(normalize(sparse.random_array((rows, 90), density=0.1, rng=rng, dtype=np.float32)))
    topics = rng.integers(-50, 50, (rows, 6), dtype=np.int8)
    return Encoded(np.empty((rows, 0), np.int16), np.zeros(rows, np.float32), counts, topics), rng.random(rows) < 0.2


def test_steps_keep_the_order_and_mark_gaps():
    numbers = np.array([[1], [2], [np.nan], [2], [3], [1e6]], np.float32)
    scale = CellScale(numbers, np.empty((6, 0), np.int32))
    cells, rarity = scale.encode(np.vstack([numbers, [[-9], [1e30]]], dtype=np.float32), np.empty((8, 0), np.int32))
    one, two, gap, _, three, million, below, above = cells[:, 0]
    assert 0 == below == one < two == gap < three < million == above == 255
    assert cells[:, 1].tolist() == [0, 0, 1, 0, 0, 0, 0, 0]
    assert rarity[5] > rarity[1]


def test_masks_reach_the_same_leaves_as_a_walk():
    rows, labels, _ = table()
    forest, _ = train_forest(Grower(rows.cells[:300], 4, 0), labels[:300])
    walked = forest.values[forest.roots + trees.leaves(rows.cells.T.copy(), forest.nodes, forest.roots).T].sum(axis=1)
    np.testing.assert_allclose(forest.total(rows), walked, atol=1e-3)


@pytest.mark.parametrize("train", [train_forest, lambda grower, labels: train_boosted(grower, labels, 0)])
def test_trees_learn_a_level_and_a_number_together_and_hold_labels_out(train):
    rows, labels, _ = table()
    expert, _ = train(Grower(rows.cells[:1000], 4, 0), labels[:1000])
    assert ((expert.margin(rows) > 0) == labels)[1000:].mean() > 0.98
    noise = np.random.default_rng(1).random(1000) < 0.3
    expert, held_out = train(Grower(rows.cells[:1000], 4, 0), noise)
    assert abs(np.corrcoef(held_out, noise)[0, 1]) < 0.12 < np.corrcoef(expert.margin(rows)[:1000], noise)[0, 1]


def test_the_gaussian_process_finds_the_mode_and_leaves_each_label_out():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 2))
    covariance, mean = 2 * np.exp(-((points[:, None] - points) ** 2).sum(axis=2)), np.full(40, -1.0)
    labels = points[:, 0] > 0.6
    weights, held_out = nearness._laplace(covariance, mean, labels)
    np.testing.assert_allclose(weights, labels - expit(mean + covariance @ weights), atol=1e-2)
    without_first, _ = nearness._laplace(covariance[1:, 1:], mean[1:], labels[1:])
    assert held_out[0] == pytest.approx(mean[0] + covariance[0, 1:] @ without_first, abs=0.05)


def test_nearness_scores_by_its_own_kernel_and_bounds_its_rows():
    rows, labels, scale = table()
    expert, held_out = nearness.train_nearness(rows, labels, scale, 0)
    known = Encoded(expert.cells, *list(vars(rows).values())[1:])
    expected = expert.kernel(rows, known) @ expert.weights + expert.bias + expert.slope * rows.rarity
    np.testing.assert_allclose(expert.margin(rows), expected, atol=1e-3)
    assert len(expert.cells) < len(rows)
    assert held_out[labels].mean() > held_out[~labels].mean() + 1


def test_the_text_expert_is_kernel_ridge_regression():
    rows, labels = texts()
    expert, _ = words.train_words(rows, labels, words.TextSettings(np.full(90, 0.1), np.full(6, 0.005), False), 0)
    kernel = expert.kernel(rows, rows) * words._LONGEST + 1
    expected = kernel @ np.linalg.solve(kernel + words._RIDGE * np.eye(len(rows)), labels)
    np.testing.assert_allclose(expert.margin(rows) / words._SLOPE + 0.5, expected, atol=2e-3)


def test_neighbours_are_exact_while_nothing_is_pruned():
    rows = texts()[0].words
    similarity = (rows @ rows.T).toarray()
    found = Neighbours(rows).find(rows).toarray()
    np.testing.assert_allclose(np.sort(found)[:, -16:], np.sort(similarity)[:, -16:] ** 2, atol=1e-5)
    np.testing.assert_allclose(found[found > 0], similarity[found > 0] ** 2, atol=1e-5)


def test_the_greedy_batch_equals_rank_one_updates():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(30, 12)), rng.random(30)
    covariance, expected = points @ points.T, []
    chosen, _ = spread._greedy(covariance, weights, np.zeros(30, bool), 10)
    for _ in range(10):
        gain = covariance**2 @ weights / (covariance.diagonal() + spread._NOISE)
        gain[expected] = -1
        expected.append(best := gain.argmax())
        covariance = covariance - np.outer(covariance[best], covariance[best]) / (
            covariance[best, best] + spread._NOISE
        )
    assert chosen.tolist() == expected
