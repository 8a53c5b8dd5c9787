"""Many jobs that run at once, each with a real shadow and a simulated starter."""

import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.driver import JOB, Figure, TimedPool, check, now, pss_kib
from tests.bench.fleet import CORES, MODEL_MACHINE, running_fleet, take_model
from tests.support.processes import Process
from tests.support.user import Ev

MANY_RUNNING = f"{MODEL_MACHINE}MAX_JOBS_RUNNING = 1000000\n"
WATCH_SECONDS = 9.0


def cpu_seconds(processes: list[Process]) -> float:
    """Not in ticks, since each shadow uses less than one."""
    return sum(int(thread.read_text().split()[0]) for process in processes
               for thread in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def run_and_remove(pool: TimedPool, n: int, seconds: float) -> Iterator[Figure]:
    schedd = pool.required_daemon("condor_schedd")
    idle_kib = sum(map(pss_kib, schedd.family()))
    job = JOB + "executable = /bin/sleep\narguments = 3600\nshould_transfer_files = NO\n"
    log = pool.user_log("log")
    start, spent = now(), cpu_seconds(schedd.family())
    pool.run("condor_submit", pool.write("job.sub", f"{job}log = log\nqueue {n}\n"))
    yield Figure("running, starts", n / (log.wait(Ev.EXECUTE, n) - start), "jobs/s", n)

    shadows = [process for process in schedd.family() if process.read("comm") == "condor_shadow\n"]
    check(len(shadows) == n + 1, f"{len(shadows) - 1} shadows serve {n} jobs")
    submit_side = [schedd, *shadows]
    spent = cpu_seconds(submit_side) - spent
    yield Figure("running, access point CPU per start", 1000 * spent / n, "ms", n)
    time.sleep(seconds / 4)
    start, spent = now(), cpu_seconds(submit_side)
    time.sleep(seconds)
    load = 100 * (cpu_seconds(submit_side) - spent) / (now() - start)
    yield Figure("running, access point load", load, "%", n)
    grown_kib = sum(map(pss_kib, submit_side)) - idle_kib
    yield Figure("running, access point PSS per job", grown_kib / n, "KiB", n)
    one = pool.median_ms(5, lambda text: text == "2\n", "condor_q", "2.0", "-af", "JobStatus")
    yield Figure("running, one job's condor_q", one, "ms", n)
    check(pool.run("condor_q", "-af", "NumJobStarts").split() == ["1"] * n, "a job was restarted")

    start = now()
    pool.run("condor_rm", "-all")
    yield Figure("running, removal", n / (pool.await_empty_queue() - start), "jobs/s", n)


def running(pool: TimedPool, n: int, seconds: float = WATCH_SECONDS) -> Iterator[Figure]:
    """jobs that run at once on simulated machines: what they cost the schedd and its shadows"""
    with running_fleet(pool, take_model(pool), n // CORES + 1):
        yield from run_and_remove(pool, n, seconds)
