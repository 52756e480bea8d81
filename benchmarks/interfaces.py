"""python -m benchmarks.interfaces [WORD ...]: the command line and the HTTP API on inputs of unusual shapes.

Each shape whose name holds one of the words, or else each one, becomes a project with 500 verdicts. The word "first"
times first runs, which have to compile. Commands are timed as whole processes.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from urllib.request import Request, urlopen

from askless import Project
from benchmarks.http import Client
from benchmarks.served import Served, askless
from benchmarks.speed.shapes import SHAPES, table, texts

VERDICTS = 500


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def commands(project, file):
    new, out, ids = file.with_name("new"), file.with_name("out.csv"), count(VERDICTS + 1)

    def init():
        askless("init", new, file)
        shutil.rmtree(new)

    def tell_and_ask():
        askless("tell", project, next(ids), "no")
        askless("ask", project, "-n", 100)

    yield "init", init
    yield "tell and ask", tell_and_ask
    yield "score", partial(askless, "score", project, file, "-o", out, "--overwrite")
    yield "export", partial(askless, "export", project, out, "--overwrite")


def calls(project, items):
    with Served("review", project) as server, closing(Client(server, server.token)) as client:

        def export():
            with urlopen(
                Request(f"{server.url}/api/export", headers={"Authorization": f"Bearer {server.token}"})
            ) as got:
                got.read()

        def step():
            (item,) = client("ask", {"n": 1})["items"]
            client("labels", {"id": item["id"], "label": "no"})

        for size in 1, 100:
            yield f"score {size}", partial(client, "score", {"items": items.head(size).to_dicts()})
        yield "ranking", partial(client, "ranking?offset=1000")
        yield "search", partial(client, "ranking?search=12")
        yield "export", export
        yield "step", step


def arrivals(project, items):
    """Each call brings items that the project has not seen."""
    Project.create(project, items.head(VERDICTS), stream=True).close()
    fresh = items.slice(VERDICTS).iter_rows(named=True)
    with Served("review", project) as server, closing(Client(server, server.token)) as client:
        for size in 1, 100:
            yield f"stream {size}", lambda size=size: client("stream", {"items": list(islice(fresh, size))})


def one_shape(name, folder):
    (items, labels), file, project = SHAPES[name](), folder / "items.csv", folder / "project"
    items.write_csv(file)
    with Project.create(project, file) as opened:
        opened.tell_many((str(row + 1), bool(labels[row])) for row in range(VERDICTS))
        opened.refresh()
    print(f"{name}, {file.stat().st_size / 1e6:.1f} MB", flush=True)
    for interface, timed in (
        ("command", commands(project, file)),
        ("HTTP", chain(calls(project, items), arrivals(folder / "stream", items))),
    ):
        medians = (f"{what} {statistics.median(seconds(work) for _ in range(3)):.3f}" for what, work in timed)
        print(f"  {interface}, in seconds: {'; '.join(medians)}", flush=True)


def first_runs(folder):
    for kind, (items, labels) in ("table", table(2000, 8, 4, 10)), ("texts", texts(2000, 100)):
        items.with_columns(truth=labels).write_csv(file := folder / f"{kind}.csv")
        for mode in [], ["--stream"]:
            empty = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
            run = partial(askless, "simulate", file, "--label", "truth", *mode, env=empty)
            print(
                f"simulate {' '.join([kind, *mode])}: first {seconds(run):.1f} s, then {seconds(run):.1f} s", flush=True
            )


def main(words):
    for name in (*SHAPES, "first"):
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as folder:
                first_runs(Path(folder)) if name == "first" else one_shape(name, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
