"""One schedd with millions of jobs, and how its costs grow with their number."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.bench.driver import JOB, Figure, TimedPool, check, lines, now, poll, pss_kib

LARGE_QUEUE = """
MAX_JOBS_PER_SUBMISSION = 100000000
MAX_JOBS_PER_OWNER = 100000000
MAX_HISTORY_ROTATIONS = 100
MASTER_BACKOFF_CONSTANT = 1
"""
WAITING_JOB = JOB + """
executable = /bin/true
arguments = --sample $(Process)
output = out.$(Cluster).$(Process)
error = err.$(Cluster).$(Process)
should_transfer_files = NO
requirements = TARGET.NoSuchAttribute =?= true
"""
MOST_GROWTH = 12

Filler = Callable[[TimedPool, int], None]


def alike(pool: TimedPool, n: int) -> None:
    pool.run("condor_submit", "-terse", pool.write("job.sub", f"{WAITING_JOB}queue {n}\n"))


def each_its_memory(pool: TimedPool, n: int) -> None:
    job = f"{WAITING_JOB}size = $(Process) + 1\nrequest_memory = $INT(size)\nqueue {n}\n"
    pool.run("condor_submit", "-terse", pool.write("job.sub", job))


def each_its_submit(pool: TimedPool, n: int) -> None:
    submit_file = pool.write("job.sub", WAITING_JOB + "queue\n")
    for size in range(1, n + 1):
        pool.run("condor_submit", submit_file, "-append", f"request_memory = {size}")


def submit_seconds(pool: TimedPool, n: int, fill: Filler) -> float:
    start = now()
    fill(pool, n)
    seconds = now() - start
    check(pool.queued() == n, f"the queue does not hold {n} jobs")
    return seconds


def kill_schedd(pool: TimedPool, n: int) -> tuple[float, float]:
    """The seconds until all n jobs are back: since the kill, and since the next schedd began."""
    old, start = pool.required_daemon("condor_schedd"), now()
    old.kill()
    while (new := pool.daemon("condor_schedd")) in (None, old):
        time.sleep(0.005)
    assert new is not None
    end = poll(lambda: pool.queued() == n)
    return end - start, time.clock_gettime(time.CLOCK_BOOTTIME) - new.started


def remove_seconds(pool: TimedPool) -> float:
    start = now()
    pool.run("condor_rm", "-all")
    pool.await_empty_queue()
    pool.run("condor_history", "-limit", "1")  # it waits for the last of them to be filed
    return now() - start


def schedd_cpu_seconds(pool: TimedPool) -> float:
    """Finer than the ticks of a process's own count."""
    threads = Path(f"/proc/{pool.required_daemon('condor_schedd').pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def settled_cpu_seconds(pool: TimedPool) -> float:
    """The same, once it has no more to tell the negotiator or to hear from it."""
    before = -1.0
    while (after := schedd_cpu_seconds(pool)) - before > 0.001:
        before = after
        time.sleep(0.2)
    return after


def stored_bytes(pool: TimedPool, pattern: str) -> int:
    return sum(path.stat().st_size for path in (pool.dir / "spool").glob(pattern))


def millions(pool: TimedPool, n: int) -> Iterator[Figure]:
    """N jobs in one queue: its memory, its return after a kill, and the history that they leave"""
    def figure(name: str, value: float, unit: str) -> Figure:
        return Figure(f"millions {name}", value, unit, n)

    def peak_mb() -> float:
        status = pool.required_daemon("condor_schedd").read("status")
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def answer_ms(count: int, *argv: str) -> float:
        return pool.median_ms(5, lines(count), *argv, "-af", "ProcId", "Args")

    yield figure("submit", n / submit_seconds(pool, n, alike), "jobs/s")
    yield figure("schedd at its largest", peak_mb(), "MB")
    yield figure("queue file per job", stored_bytes(pool, "job_queue.db*") / n, "bytes")
    yield figure("one queued job", answer_ms(1, "condor_q", f"1.{n // 2}"), "ms")
    yield figure("back after a kill", kill_schedd(pool, n)[0], "s")
    yield figure("next schedd at its largest", peak_mb(), "MB")
    yield figure("remove", n / remove_seconds(pool), "jobs/s")
    yield figure("history files per job", stored_bytes(pool, "history.*") / n, "bytes")
    yield figure("history's oldest job", answer_ms(1, "condor_history", "1.0"), "ms")
    latest = ("condor_history", "-limit", "100")
    yield figure("a user's latest 100", answer_ms(min(n, 100), *latest, pool.account.name), "ms")
    yield figure("those of a user with none", answer_ms(0, *latest, "somebody"), "ms")


def costs_of(pool: TimedPool, n: int, fill: Filler) -> dict[str, tuple[float, str]]:
    """What n jobs cost from their submit to the history, in all."""
    def pool_bytes() -> int:
        return 1024 * sum(map(pss_kib, pool.processes()))

    def search_us(*argv: str) -> float:
        rare = ("-constraint", "RequestDisk + ProcId < 0", "-af", "ProcId")
        return 1000 * pool.median_ms(3, lines(0), *argv, *rare)

    kill_schedd(pool, 0)  # so that it has no room to spare
    empty, cpu_s = pool_bytes(), settled_cpu_seconds(pool)
    costs = {"submit": (1e6 * submit_seconds(pool, n, fill), "µs"),
             "submit's CPU in the schedd": (1e6 * (settled_cpu_seconds(pool) - cpu_s), "µs"),
             "listing": (1000 * pool.median_ms(3, lines(n), "condor_q", "-af", "ProcId"), "µs"),
             "query": (search_us("condor_q"), "µs"),
             "pool PSS": (pool_bytes() - empty, "bytes"),
             "restart": (1e6 * kill_schedd(pool, n)[1], "µs")}
    cpu_s = settled_cpu_seconds(pool)
    costs["remove"] = 1e6 * remove_seconds(pool), "µs"
    costs["remove's CPU in the schedd"] = 1e6 * (settled_cpu_seconds(pool) - cpu_s), "µs"
    scan = ("condor_history", "-scanlimit", str(n))
    check(lines(n)(pool.run(*scan, "-af", "ProcId")), f"the history lacks some of {n} jobs")
    costs["history search"] = search_us(*scan), "µs"
    return costs


def growth(name: str, fill: Filler, pool: TimedPool, n: int) -> Iterator[Figure]:
    tenth = max(1, n // 10)
    small, large = costs_of(pool, tenth, fill), costs_of(pool, 10 * tenth, fill)
    steep = []
    for what, (cost, unit) in large.items():
        ratio = cost / max(small[what][0], 1)
        yield Figure(f"{name} {what} per job", cost / (10 * tenth), unit, n)
        yield Figure(f"{name} {what}, to a tenth's", ratio, "times", n)
        steep += [what] if ratio > MOST_GROWTH else []
    check(not steep, f"ten times the jobs cost over {MOST_GROWTH} times the {', '.join(steep)}")
