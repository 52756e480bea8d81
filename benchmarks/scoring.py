"""python -m benchmarks.scoring FOLDER: `askless score` on the 20 million rows of `benchmarks.cluster`.

It runs as a command, alone and then on two workers of 1 GB each. The scores must agree to 1e-6.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
import psutil

from askless import Project
from askless.pool.cluster import local_cluster
from benchmarks.cluster import generate, peak_memory
from benchmarks.interfaces import seconds
from benchmarks.served import askless
from benchmarks.speed.pools import START, mixed_pool


def score(name, project, items, out, *options):
    print(name)
    with peak_memory(partial(psutil.Process().children, recursive=True)):
        print(f"  {seconds(partial(askless, 'score', project, items, '-o', out, *options)):.1f} s")
    return pl.read_parquet(out, columns=["askless_score"]).to_series()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=20_000_000)
    options = parser.parse_args()
    _, loaded = generate(options.folder, options.rows)
    print(f"{options.rows:,} rows, {loaded / 1e6:,.0f} MB once loaded")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        (known, labels), project = mixed_pool(50_000, seed=10**6), Path(scratch, "project")
        with Project.create(project, known) as opened:
            opened.tell_many((str(row + 1), bool(labels[row])) for row in range(START))
        alone = score("One machine", project, options.folder / "items", Path(scratch, "alone"))
        with local_cluster(2, "1GB") as cluster:
            shared = project, options.folder / "items", Path(scratch, "shared"), "--cluster", cluster.scheduler_address
            gap = (alone - score("Two workers", *shared)).abs().max()
    print(f"{len(alone):,} scores, which differ by at most {gap:.1e}")
    raise SystemExit(0 if len(alone) == options.rows and gap <= 1e-6 else 1)


if __name__ == "__main__":
    main()
