"""The stream samplers: a whole pass, one row at a time, and the DAGGER paper's largest shape."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.race import Race
from benchmarks.stream_labels import as_vowpal, labelled, newsgroups, vowpal

ROWS = 15_076
MELLOWNESS = 1e-4
"""Vowpal Wabbit then asks about as often as `DaggerWemm()` does."""


def posts(shuffled=False):
    X, groups, _, _ = newsgroups()
    if shuffled:  # As TfidfVectorizer leaves them: each row's indices in no order.
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        order = np.lexsort((np.random.default_rng(0).random(X.nnz), rows))
        X = type(X)((X.data[order], X.indices[order], X.indptr), X.shape)
    return X, (groups == "sci.med").astype(int)


def largest_shape(rows=769_000, features=16_000_000, length=150):
    """Rows of Zipf-distributed words, scattered over the columns, and labels from a hyperplane."""
    from scipy import sparse

    random, indices = np.random.default_rng(0), np.empty((rows, length), np.int32)
    for part in np.array_split(indices, 100):
        ranks = np.sort((features - length) ** random.random(part.shape)).astype(np.int64) + np.arange(length)
        part[:] = np.sort(ranks * 2_654_435_761 % features)
    pointers = np.arange(rows + 1, dtype=np.int32) * length
    X = sparse.csr_array((np.ones(indices.size), indices.ravel(), pointers), (rows, features))
    margins = X @ random.normal(size=features)
    return X, margins > np.median(margins)


def fit(data, **options):
    from askless.stream import DaggerWemm

    X, y = data()
    return lambda: DaggerWemm(**options).fit(X, y)


def sgd_epoch(data):
    from sklearn.linear_model import SGDClassifier

    X, y = data()
    return lambda: SGDClassifier(max_iter=1, tol=None).fit(X, y)


def product(data):
    X, _ = data()
    weights = np.ones(X.shape[1])
    return lambda: X @ weights


def vowpal_pass(data):
    X, y = data()
    folder = tempfile.TemporaryDirectory()
    (Path(folder.name) / "train.vw").write_text("\n".join(labelled(as_vowpal(X), y)) + "\n")
    # The first, untimed run writes the cache that the others read.
    return lambda: vowpal(MELLOWNESS, "-d", Path(folder.name) / "train.vw", "--cache", "--quiet").finish()


def one_by_one(data):
    from askless.stream import DaggerWemm

    X, y = data()
    stream = list(zip(X, y.tolist(), strict=True))

    def work():
        sampler = DaggerWemm()
        for x, label in stream:
            decision = sampler.decide(x)
            if decision.ask:
                sampler.learn(decision, label)

    return work


def vowpal_one_by_one(data):
    X, y = data()
    lines = labelled(as_vowpal(X), y)

    def work():
        model = vowpal(MELLOWNESS, "--quiet")
        for line in lines:
            model.learn(line)
        model.finish()

    return work


def against_sgd(name, data, **options):
    contenders = {"askless": partial(fit, data, **options), "SGDClassifier": partial(sgd_epoch, data)}
    return Race(name, contenders, {"SGDClassifier": 1.5}, ROWS, turns=21)


_FITS = {
    "askless": partial(fit, posts),
    "SGDClassifier": partial(sgd_epoch, posts),
    "Vowpal Wabbit": partial(vowpal_pass, posts),
}

RACES = [
    Race("fit on 20 Newsgroups, one core", _FITS, {"SGDClassifier": 1.5, "Vowpal Wabbit": 15}, ROWS, 21, one_core=True),
    Race("fit on 20 Newsgroups, with a second core for Vowpal Wabbit's reader", _FITS, {}, ROWS, 21),
    against_sgd("fit with a 5% budget", posts, budget=0.05),
    against_sgd("fit on rows with unsorted indices", partial(posts, shuffled=True)),
    Race(
        "decide and learn, one row at a time",
        {"askless": partial(one_by_one, posts), "Vowpal Wabbit": partial(vowpal_one_by_one, posts)},
        {"Vowpal Wabbit": 2},
        ROWS,
    ),
    Race(
        "fit on 769k rows and 16M features",
        {"askless": partial(fit, largest_shape), "X @ w": partial(product, largest_shape)},
        {"X @ w": 0.5},
        769_000,
    ),
]
