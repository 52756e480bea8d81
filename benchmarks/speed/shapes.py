"""Generated inputs of unusual shapes. Each gives raw items and their labels, of which about 5% are positive."""

from functools import partial

import numpy as np


def _labels(risk):
    return risk + 0.3 * np.random.default_rng(1).logistic(size=len(risk)) > np.quantile(risk, 0.96)


def table(rows, numbers, categories=0, levels=0):
    import polars as pl

    random = np.random.default_rng(0)
    x = random.normal(size=(numbers, rows)).round(3)
    codes = (levels * random.random((categories, rows)) ** 3).astype(np.int32)
    names = pl.Series([f"shop-{level}" for level in range(levels)], dtype=pl.String)
    columns = {f"number_{at}": values for at, values in enumerate(x)}
    columns |= {f"category_{at}": names.gather(values) for at, values in enumerate(codes)}
    return pl.DataFrame(columns), _labels(x[0] + x[1] * (x[2] > 0) + (codes[:2] % 7 == 0).sum(axis=0))


def texts(rows, length, letters="abcdefghijklmnopqrstuvwxyz", gap=" "):
    """Zipf-distributed made-up words, with a few of the positives' own."""
    import polars as pl

    random, labels = np.random.default_rng(0), _labels(np.random.default_rng(2).normal(size=rows))
    sizes = random.integers(2, 10 if gap else 4, 100_000)
    words = pl.Series(["".join(random.choice(list(letters), size)) for size in sizes])
    ranks = (len(words) ** random.random((rows, length))).astype(np.int64) - 1
    ranks[labels, : 1 + length // 30] = random.integers(2000, 2050, (labels.sum(), 1 + length // 30))
    joined = words.gather(ranks.ravel()).reshape((rows, length)).arr.join(gap)
    return joined.to_frame("text"), labels


def matrix(rows, columns, dtype):
    x = np.random.default_rng(0).standard_normal((rows, columns), dtype)
    return x, _labels(x[:, :5].sum(axis=1))


SHAPES = {
    "a small table, 2,000 x 12": partial(table, 2000, 8, 4, 10),
    "a wide table, 20,000 x 1,000": partial(table, 20_000, 1000),
    "categories of 50,000 values, 200,000 x 12": partial(table, 200_000, 4, 8, 50_000),
    "short texts, 200,000 x 15 words": partial(texts, 200_000, 15),
    "long texts, 2,000 x 5,000 words": partial(texts, 2000, 5000),
    "Cyrillic texts, 20,000 x 100 words": partial(texts, 20_000, 100, "абвгдежзийклмнопрстуфхцчшщыэюя"),
    "Chinese texts, 20,000 x 100 words": partial(texts, 20_000, 100, "".join(map(chr, range(0x4E00, 0x5600))), ""),
}
