"""Live streams, from raw items to decisions."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.race import Race

POSTS, CALLS = 18_846, 41_188
BUDGET = 0.05


def posts():
    from askless.data import read_table
    from benchmarks.tasks import data

    frame = read_table(data("20ng/20ng.jsonl.gz"))[np.random.default_rng(0).permutation(POSTS)]
    return frame.select("text"), (frame["group"] == "sci.med").to_numpy()


def calls():
    from askless.data import read_table
    from benchmarks.tasks import data

    frame = read_table(data("bank_marketing/bank-additional-full.csv"))
    return frame.drop("y"), (frame["y"] == "yes").to_numpy()


def from_parquet(load, **settings):
    """Read, featurise, decide, and learn from each answer, refits included."""
    from askless.data import read_table
    from askless.stream.live import LiveStream

    (items, labels), folder = load(), tempfile.TemporaryDirectory()
    items.write_parquet(Path(folder.name, "items.parquet"), row_group_size=2000)
    return lambda: LiveStream(BUDGET, **settings).replay(
        read_table(Path(folder.name, "items.parquet")), labels.__getitem__
    )


def vowpal_on_tokens():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    from benchmarks.speed.streams import MELLOWNESS
    from benchmarks.stream_labels import as_vowpal, labelled, vowpal

    (items, labels), folder = posts(), tempfile.TemporaryDirectory()
    rows = as_vowpal(normalize(CountVectorizer(binary=True).fit_transform(items["text"])))
    Path(folder.name, "train.vw").write_text("\n".join(labelled(rows, labels)) + "\n")
    return lambda: vowpal(MELLOWNESS, "-d", Path(folder.name, "train.vw"), "--quiet").finish()


def one_at_a_time(load, count):
    from askless.stream.live import LiveStream

    items, labels = load()
    dicts = items.head(count).to_dicts()

    def work():
        stream = LiveStream(BUDGET)
        for row, item in enumerate(dicts):
            if stream.decide([item])["ask"][0]:
                stream.learn(row, labels[row])

    return work


def featurize_one_at_a_time(load, count):
    from askless import Featurizer

    items, _ = load()
    featurizer, dicts = Featurizer().fit(items), items.head(count).to_dicts()
    return lambda: [featurizer.transform([item]) for item in dicts]


def through_a_pipe(load):
    """The whole process, start-up included."""
    items, labels = load()
    lines = items.with_columns(truth=labels).write_ndjson().encode()
    command = [sys.executable, "-m", "askless", "stream", "--budget", str(BUDGET), "--label", "truth"]
    return lambda: subprocess.run(command, input=lines, capture_output=True, check=True)


def _alone(name, contender, units):
    return Race(name, {"askless": contender}, {}, units, turns=3)


_FROM_FILES = {"askless": partial(from_parquet, posts, text=["text"]), "Vowpal Wabbit, tokenised": vowpal_on_tokens}
_TARGET = {"Vowpal Wabbit, tokenised": 1}

RACES = [
    Race("raw documents in Parquet to decisions, one core", _FROM_FILES, _TARGET, POSTS, 21, one_core=True),
    Race("raw documents in Parquet to decisions, two cores", _FROM_FILES, _TARGET, POSTS, 21),
    _alone("a table of 20 columns in Parquet to decisions", partial(from_parquet, calls), CALLS),
    _alone("raw documents, one at a time", partial(one_at_a_time, posts, 5000), 5000),
    _alone("raw rows of 20 columns, one at a time", partial(one_at_a_time, calls, 5000), 5000),
    _alone("Featurizer on rows of 20 columns, one at a time", partial(featurize_one_at_a_time, calls, 500), 500),
    _alone("askless stream on documents", partial(through_a_pipe, posts), POSTS),
    _alone("askless stream on rows of 20 columns", partial(through_a_pipe, calls), CALLS),
]
