"""Pools and streams from Python, on inputs of unusual shapes, beside the usual scikit-learn recipes."""

from functools import partial

import numpy as np

from benchmarks.speed import streams
from benchmarks.speed.race import Race
from benchmarks.speed.shapes import SHAPES, matrix, table, texts

BATCH = 100


class Recipe:
    """Margin sampling on a random forest for tables, and on a linear SVM over TF-IDF for text."""

    def __init__(self, items):
        from sklearn.compose import make_column_transformer
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.preprocessing import OneHotEncoder
        from sklearn.svm import LinearSVC

        self.model, self.labels = RandomForestClassifier(n_jobs=-1, random_state=0), {}
        if isinstance(items, np.ndarray):
            self.x = items
        elif items.columns == ["text"]:
            unspaced = {} if " " in items["text"][0] else {"analyzer": "char", "ngram_range": (1, 2)}
            self.x = TfidfVectorizer(sublinear_tf=True, min_df=2, **unspaced).fit_transform(items["text"])
            self.model = LinearSVC()
        else:
            levels = OneHotEncoder(), [name for name in items.columns if name.startswith("category")]
            self.x = make_column_transformer(levels, remainder="passthrough").fit_transform(items).astype(np.float32)

    def tell(self, rows, labels):
        self.labels.update(zip(rows.tolist(), labels.tolist(), strict=True))

    def ask(self, count):
        self.model.fit(self.x[list(self.labels)], list(self.labels.values()))
        if hasattr(self.model, "decision_function"):
            margin = np.abs(self.model.decision_function(self.x))
        else:
            margin = np.abs(self.model.predict_proba(self.x)[:, 1] - 0.5)
        margin[list(self.labels)] = np.inf
        return np.argpartition(margin, count)[:count]


def default(items):
    from askless import PoolLearner

    return PoolLearner(items)


def _answer(learner, batch, y):
    learner.tell(batch, y[batch])
    return learner.ask(BATCH)


def first_batch(make, shape, labels):
    items, y = shape()
    return lambda: _answer(make(items), np.arange(labels), y)


def later_round(make, shape, labels):
    items, y = shape()
    learner, batch = make(items), np.arange(labels)

    def work():
        nonlocal batch
        batch = _answer(learner, batch, y)

    return work


def live(shape):
    from askless.stream.live import LiveStream

    items, y = shape()
    return lambda: LiveStream(0.05).replay(items, y.__getitem__)


def pool_races(name, shape, labels=500):
    for what, work in ("From raw items to a batch", first_batch), ("A later round", later_round):
        contenders = {"askless": partial(work, default, shape, labels), "recipe": partial(work, Recipe, shape, labels)}
        yield Race(f"{what}: {name}", contenders, {}, turns=3)


def growth_races(kind, make, rows):
    """Linear growth shows as 0.1x the speed of a tenth of the rows, and ten times their added memory."""
    for what, work in ("to a batch", partial(first_batch, default, labels=500)), ("as a live stream", live):
        contenders = {f"{size:,} rows": partial(work, shape=partial(make, size)) for size in (10 * rows, rows)}
        yield Race(f"Ten times the size: {kind} {what}", contenders, {f"{rows:,} rows": 0.08}, turns=3)


def fit_race(columns, dtype, **options):
    data = partial(matrix, 100_000, columns, dtype)
    name = f"fit on 100,000 x {columns:,} dense {dtype}, {options.get('covariance', 'full')} covariance"
    contenders = {
        "askless": partial(streams.fit, data, fit_intercept=True, **options),
        "SGDClassifier": partial(streams.sgd_epoch, data),
    }
    return Race(name, contenders, {}, 100_000)


RACES = [
    *(race for name, shape in SHAPES.items() for race in pool_races(name, shape)),
    *pool_races("float32, 500,000 x 100", partial(matrix, 500_000, 100, "float32")),
    *pool_races("10,000 labels on a table of 100,000 x 20", partial(table, 100_000, 12, 8, 20), 10_000),
    *pool_races("10,000 labels on short texts", SHAPES["short texts, 200,000 x 15 words"], 10_000),
    *(Race(f"A live stream: {name}", {"askless": partial(live, shape)}, {}, turns=3) for name, shape in SHAPES.items()),
    *growth_races("a table of 20 columns", partial(table, numbers=12, categories=8, levels=20), 100_000),
    *growth_races("texts of 100 words", partial(texts, length=100), 20_000),
    fit_race(20, "float64"),
    fit_race(100, "float64"),
    fit_race(100, "float32", covariance="diagonal"),
    fit_race(1000, "float32", covariance="diagonal"),
]
