"""The benchmark's simulated hosts still speak the daemons' protocol. Each case checks its work."""

import signal

import pytest

from tests.bench import manager
from tests.bench.driver import TimedPool
from tests.bench.fleet import MODEL_MACHINE, count_ads, running_fleet
from tests.bench.running import running
from tests.bench.subjects import kuntur
from tests.support.waiting import DEADLINE, eventually

MACHINES = 4


@pytest.fixture(autouse=True)
def deadline():
    """The benchmark's waits have none of their own."""
    former = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("timed out"))
    signal.setitimer(signal.ITIMER_REAL, 2 * DEADLINE)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, former)


@pytest.mark.parametrize("steps, claims", [
    (manager.empty_pool, 1 + 2 * manager.NEW_JOBS + MACHINES),
    (manager.full_pool, 48 * MACHINES),
])
def test_a_case_runs_to_its_end(steps, claims):
    with TimedPool(kuntur(), MODEL_MACHINE) as pool:
        trial = manager.Trial("small", pool, MACHINES, seconds=0.2)
        with running_fleet(pool, trial.model, MACHINES) as fleet:
            assert list(steps(trial, fleet))
            eventually(lambda: count_ads(pool, "DynamicSlot") == claims)


def test_simulated_starters_run_jobs_with_real_shadows():
    with TimedPool(kuntur(), MODEL_MACHINE) as pool:
        assert list(running(pool, 5, seconds=0.1))
        assert pool.run("condor_history", "2", "-af", "NumJobStarts").split() == ["1"] * 5
