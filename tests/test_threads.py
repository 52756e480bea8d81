import threading
import time

import pytest
import scipy.linalg  # noqa: F401  It brings a second BLAS.
from threadpoolctl import threadpool_info, threadpool_limits

from askless.threads import in_order, one_blas_thread


def test_results_come_in_order_and_each_job_runs_once():
    ran = []

    def work(job):
        time.sleep(job % 3 / 1000)
        ran.append(job)
        return job * job

    assert list(in_order(work, range(60))) == [job * job for job in range(60)]
    assert sorted(ran) == list(range(60))


def test_the_first_failure_is_reported_even_if_a_later_one_comes_sooner():
    def work(job):
        time.sleep(0.05 * (job == 1))
        if job:
            raise ValueError(f"job {job}")

    with pytest.raises(ValueError, match="job 1"):
        list(in_order(work, range(10)))


def test_work_stays_near_the_caller_and_ends_when_it_leaves():
    ran, before = [], threading.active_count()
    results = in_order(ran.append, range(100_000))
    next(results)
    results.close()
    assert len(ran) < 2000
    assert threading.active_count() <= before


def test_blas_gets_its_threads_back_when_the_last_caller_leaves():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = counts()
        with one_blas_thread:
            with one_blas_thread:
                assert counts() <= {1}
            assert counts() <= {1}
        assert counts() == before
