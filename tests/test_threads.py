import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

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


def test_work_goes_on_in_a_thread_that_outlives_the_main_one():
    script = """
import threading
from askless.threads import in_order
threading.Thread(target=lambda: (threading.main_thread().join(), print(sum(in_order(abs, range(20)))))).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "190"


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_gets_its_threads_back_though_the_first_caller_leaves_first():
    before, inside, leave = blas_threads(), threading.Event(), threading.Event()

    @one_blas_thread()
    def second():
        inside.set()
        leave.wait()

    with ThreadPoolExecutor(1) as other:
        with one_blas_thread():
            other.submit(second)
            inside.wait()
            during = blas_threads()
        leave.set()
    assert during <= {1}
    assert blas_threads() == before


def test_another_thread_can_set_its_own_limit_afterwards():
    def limited():
        with threadpool_limits(1, "blas"):
            return blas_threads()

    with one_blas_thread():
        pass
    with ThreadPoolExecutor(1) as other:
        assert other.submit(limited).result() <= {1}
