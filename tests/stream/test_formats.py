"""Model files of each released format open, and carry on as the release that wrote them did."""

import json
from pathlib import Path

import numpy as np
import pytest

from askless.stream import DaggerWemm
from askless.stream.live import LiveStream

each_format = pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("formats").iterdir()))


def expected(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


@each_format
def test_a_stored_live_stream_carries_on(folder):
    stream, then = LiveStream.load(folder / "live.npz"), expected(folder)
    assert (stream.pending, stream.notes) == (then["pending"], {"row": 7})
    np.testing.assert_allclose(stream.score(then["items"]), then["scores"], atol=1e-9)
    assert stream.decide(then["items"])["ask"].to_list() == then["asks"]


@each_format
def test_a_stored_sampler_carries_on(folder):
    sampler, then = DaggerWemm.load(folder / "sampler.npz"), expected(folder)
    X = np.sin(np.arange(4000.0) ** 2).reshape(200, 20)[150:]
    np.testing.assert_allclose(sampler.decision_function(X), then["margins"], atol=1e-9)
    assert sampler.partial_fit(X, X[:, 0] > 0).queried_.tolist() == then["queried"]
