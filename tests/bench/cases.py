"""What is measured. Each case checks that its work really happened."""

import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tests.bench.dags import DAG_IN_TMP, dag_chain, dag_large, dag_wide
from tests.bench.driver import JOB, Figure, TimedPool, check, lines, now, poll, pss_kib
from tests.bench.large_queue import (LARGE_QUEUE, alike, each_its_memory, each_its_submit, growth,
                                     kill_schedd, millions)
from tests.bench.negotiate import CYCLE_ON_DEMAND, negotiate
from tests.bench.subjects import CPUS
from tests.support.processes import Process
from tests.support.user import Ev

BIG_QUEUE = """
MAX_JOBS_PER_SUBMISSION = 100000000
MAX_JOBS_PER_OWNER = 100000000
MAX_HISTORY_LOG = 100000000000
MASTER_BACKOFF_CONSTANT = 1
"""
WIDE_MACHINE = """
NUM_CPUS = 4800
MEMORY = 100 * 2048
SLOT_TYPE_1 = memory=2048, cpus=48
SLOT_TYPE_1_PARTITIONABLE = true
NUM_SLOTS_TYPE_1 = 100
"""

TRUE_JOB = JOB + "executable = /bin/true\nshould_transfer_files = NO\n"
TRANSFER_JOB = JOB + "should_transfer_files = YES\ntransfer_input_files = in\n"
IDLE_JOB = TRUE_JOB + "arguments = $(Process)\nrequirements = TARGET.NoSuchAttribute =?= true\n"


def latency(pool: TimedPool, n: int) -> Iterator[Figure]:
    """submit to terminate event of one job: on a rested pool, and straight after another job"""
    submit_file = pool.write("job.sub", TRUE_JOB + "log = log\nqueue\n")
    log = pool.user_log("log")
    samples = []
    for job in range(2 * n):
        if job % 2 == 0:
            pool.rest()
        start = now()
        submit = pool.spawn("condor_submit", submit_file)
        samples.append(log.wait(Ev.TERMINATED, job + 1) - start)
        pool.finish(submit)
        pool.await_empty_queue()
    yield Figure("latency", 1000 * statistics.median(samples[0::2]), "ms", n)
    yield Figure("latency back to back", 1000 * statistics.median(samples[1::2]), "ms", n)


def drain(pool: TimedPool, name: str, n: int, job: str, bare: str) -> list[Figure]:
    """Runs n jobs, and `bare` as often with no scheduler."""
    pool.write("numbers", "".join(f"{number}\n" for number in range(n)))
    limit = n / pool.timed("xargs", "-a", "numbers", f"-P{CPUS}", "-I{}", *bare.split())[0]
    log = pool.user_log("log")
    cpu = pool.cpu_seconds()
    submit = pool.spawn("condor_submit", pool.write("job.sub", f"{job}log = log\nqueue {n}\n"))
    start = poll(lambda: log.read()[Ev.EXECUTE] or submit.poll(), error=0.002)
    pool.finish(submit)
    seconds = log.wait(Ev.TERMINATED, n) - start
    pool.await_empty_queue()
    cpu = pool.cpu_seconds() - cpu
    poll(lambda: pool.run("condor_history", "-af", "ExitCode").split() == ["0"] * n)
    return [Figure(name, n / seconds, "jobs/s", n, limit),
            Figure(f"{name} CPU per job", 1000 * cpu / n, "ms", n)]


def throughput(pool: TimedPool, n: int) -> Iterator[Figure]:
    """/bin/true jobs on 8 slots, with a user log, timed from the first start"""
    yield from drain(pool, "throughput", n, TRUE_JOB, "/bin/true")


def throughput_transfer(pool: TimedPool, n: int) -> Iterator[Figure]:
    """the same with a 4 KiB input and output transferred for each job"""
    text = random.randbytes(2048).hex()
    pool.write("in", text)
    # Outputs are listed: HTCondor's starter sleeps for a second if it has to find them itself.
    job = (f"{TRANSFER_JOB}executable = /bin/cp\narguments = in out.$(Process)\n"
           "transfer_output_files = out.$(Process)\n")
    figures = drain(pool, "throughput-transfer", n, job, "/bin/cp in bare.{}")
    check(all(pool.user.read(f"out.{i}") == text for i in range(n)), "an output differs")
    yield from figures


def transfer(pool: TimedPool, n: int) -> Iterator[Figure]:
    """one input of N MiB, from the log's first transfer event to its execute event"""
    with (pool.user.dir / "in").open("wb") as file:
        for _ in range(n):
            file.write(random.randbytes(2**20))
        file.flush()
        os.fsync(file.fileno())
    megabytes = n * 2**20 / 1e6
    limit = megabytes / pool.timed("cp", "--reflink=never", "in", "copy")[0]
    (pool.user.dir / "copy").unlink()
    job = (f"{TRANSFER_JOB}executable = /usr/bin/cksum\narguments = in\noutput = out\n"
           f'request_disk = {n + 16}M\ntransfer_output_files = ""\nlog = log\nqueue\n')
    log = pool.user_log("log")
    pool.run("condor_submit", pool.write("job.sub", job))
    start = log.wait(Ev.FILE_TRANSFER)
    seconds = log.wait(Ev.EXECUTE) - start
    log.wait(Ev.TERMINATED)
    check(pool.user.read("out") == pool.run("cksum", "in"), "the input arrived changed")
    check(seconds > 0, "the transfer was too short to time")
    yield Figure("transfer", megabytes / seconds, "MB/s", n, limit)


def remote_read(pool: TimedPool, n: int) -> Iterator[Figure]:
    """the transfer case, and then a standard job that reads the same file; Kuntur's alone"""
    check("true" in pool.run("condor_status", "-af", "HasRemoteSyscalls"), "FUSE is not to be had")
    [sent] = transfer(pool, n)
    job = (f"{JOB}universe = standard\nexecutable = /usr/bin/cksum\narguments = in\n"
           "output = read\nlog = read.log\nqueue\n")
    log = pool.user_log("read.log")
    pool.run("condor_submit", pool.write("job.sub", job))
    start = log.wait(Ev.EXECUTE)
    seconds = log.wait(Ev.TERMINATED) - start
    check(pool.user.read("read") == pool.user.read("out"), "the file was read wrong")
    yield Figure("remote-read by transfer", sent.value, sent.unit, n)
    yield Figure("remote-read", n * 2**20 / 1e6 / seconds, "MB/s", n)


def queue_idle_jobs(pool: TimedPool, n: int) -> float:
    seconds, _ = pool.timed("condor_submit", pool.write("idle.sub", f"{IDLE_JOB}queue {n}\n"))
    check(pool.queued() == n, f"the queue does not hold {n} jobs")
    return seconds


def submit(pool: TimedPool, n: int) -> Iterator[Figure]:
    """one condor_submit of many jobs that match nothing"""
    yield Figure("submit", n / queue_idle_jobs(pool, n), "jobs/s", n)


def submit_many(pool: TimedPool, n: int) -> Iterator[Figure]:
    """single-job condor_submit calls, one after another"""
    submit_file = pool.write("idle.sub", IDLE_JOB + "queue\n")
    seconds = sum(pool.timed("condor_submit", submit_file)[0] for _ in range(n))
    check(pool.queued() == n, f"the queue does not hold {n} jobs")
    yield Figure("submit-many", n / seconds, "calls/s", n)


def query(pool: TimedPool, n: int) -> Iterator[Figure]:
    """condor_q on a long queue, and the schedd's memory"""
    empty = pss_kib(pool.required_daemon("condor_schedd"))
    queue_idle_jobs(pool, n)
    summary = pool.median_ms(3, lambda text: f"{n} jobs;" in text, "condor_q")
    yield Figure("query condor_q", summary, "ms", n)
    listing = pool.median_ms(3, lines(n), "condor_q", "-af", "ClusterId", "ProcId", "JobStatus")
    yield Figure("query condor_q -af", listing, "ms", n)
    one = pool.median_ms(11, lambda text: text.split() == [str(n // 2)],
                         "condor_q", f"1.{n // 2}", "-af", "ProcId")
    yield Figure("query one job", one, "ms", n)
    grown = pss_kib(pool.required_daemon("condor_schedd")) - empty
    yield Figure("query schedd PSS per job", 1024 * grown / n, "bytes", n)


def restart(pool: TimedPool, n: int) -> Iterator[Figure]:
    """kill -9 the schedd: from the start of its successor until condor_q counts every job"""
    queue_idle_jobs(pool, n)
    _, seconds = kill_schedd(pool, n)
    last = pool.run("condor_q", f"1.{n - 1}", "-af", "ProcId")
    check(last.split() == [str(n - 1)], "the last job is gone")
    yield Figure("restart", 1000 * seconds, "ms", n)


def responsiveness(pool: TimedPool, n: int) -> Iterator[Figure]:
    """the worst wait for a one-job condor_q while a large submit is in progress"""
    queue_idle_jobs(pool, 1)
    large = pool.spawn("condor_submit", pool.write("large.sub", f"{IDLE_JOB}queue {n}\n"))
    worst, submitting = 0.0, True
    while submitting:
        submitting = large.poll() is None  # one more query follows the commit
        start = now()
        end = poll(lambda: pool.ask("condor_q", "1.0", "-af", "ProcId") == "0\n")
        worst = max(worst, end - start)
        time.sleep(0.005)
    pool.finish(large)
    check(pool.queued() == n + 1, f"the queue does not hold {n + 1} jobs")
    yield Figure("responsiveness", 1000 * worst, "ms", n)


def remove(pool: TimedPool, n: int) -> Iterator[Figure]:
    """condor_rm of a long queue until it is empty, then a search of the history that leaves"""
    queue_idle_jobs(pool, n)
    start = now()
    pool.run("condor_rm", "-all")
    seconds = pool.await_empty_queue() - start
    poll(lambda: lines(n)(pool.run("condor_history", "-af", "ProcId")))
    yield Figure("remove", n / seconds, "jobs/s", n)
    search = ("condor_history", "-constraint", "JobStatus == 3 && ProcId % 1000 == 1",
              "-af", "ProcId")
    searching = pool.median_ms(3, lines(len(range(1, n, 1000))), *search)
    yield Figure("remove history search", searching, "ms", n)


def fill(name: str, pool: TimedPool, n: int) -> Iterator[Figure]:
    poll(lambda: lines(100)(pool.run("condor_status", "-af", "Name")))
    pool.rest()
    idle = {process: pss_kib(process) for process in pool.processes()}
    job = JOB + "executable = /bin/sleep\narguments = 3600\nshould_transfer_files = NO\n"
    job += f"log = log\nqueue {n}\n"
    log = pool.user_log("log")
    start = now()
    pool.run("condor_submit", pool.write("job.sub", job))
    seconds = log.wait(Ev.EXECUTE, n) - start

    def is_job(process: Process) -> bool:
        return process.read("cmdline").endswith("\0" "3600\0")

    poll(lambda: sum(map(is_job, pool.processes())) == n)
    yield Figure(name, seconds, "s", n)
    busy = {process: pss_kib(process) for process in pool.processes() if not is_job(process)}
    added = sum(kib for process, kib in busy.items() if process not in idle)
    yield Figure(f"{name} shadow+starter PSS per job", added / n, "KiB", n)
    grown = sum(busy.values()) - sum(idle.values())
    yield Figure(f"{name} pool PSS growth per job", grown / n, "KiB", n)


def idle(pool: TimedPool, n: int) -> Iterator[Figure]:
    """the memory of a pool with nothing to do (lower if another pool runs the same programs)"""
    time.sleep(n)
    yield Figure("idle pool PSS", sum(map(pss_kib, pool.processes())) / 1024, "MiB", n)


@dataclass(frozen=True)
class Case:
    measure: Callable[[TimedPool, int], Iterator[Figure]]
    size: int  # N at --scale 1
    config: str = ""
    timeout: float = 600  # seconds, at --scale 1 or less
    about: str = ""
    needs_fuse: bool = False  # it is then run only by name, and on Kuntur alone
    is_large: bool = False  # and so is such a case


def large_case(measure: Callable[[TimedPool, int], Iterator[Figure]], size: int,
               about: str = "") -> Case:
    return Case(measure, size, LARGE_QUEUE, timeout=1800, about=about, is_large=True)


FILL = "one-core sleep jobs on 100 slots of 48 cores, from submit until all run; their memory"
GROWTH = "each job's costs from submit to history; it fails if over 12 times those of N / 10"
CASES = {
    "latency": Case(latency, 5),
    "throughput": Case(throughput, 2000),
    "throughput-transfer": Case(throughput_transfer, 1000),
    "transfer": Case(transfer, 1024),
    "remote-read": Case(remote_read, 1024, needs_fuse=True),
    "submit": Case(submit, 100_000, BIG_QUEUE),
    "submit-many": Case(submit_many, 300),
    "query": Case(query, 100_000, BIG_QUEUE),
    "restart": Case(restart, 100_000, BIG_QUEUE),
    "responsiveness": Case(responsiveness, 100_000, BIG_QUEUE),
    "remove": Case(remove, 100_000, BIG_QUEUE),
    "millions": large_case(millions, 5_000_000),
    "growth": large_case(partial(growth, "growth", alike), 1_000_000, GROWTH),
    "growth-memory": large_case(partial(growth, "growth-memory", each_its_memory), 200_000,
                                "the same, with a request_memory for each job"),
    "growth-submits": large_case(partial(growth, "growth-submits", each_its_submit), 10_000,
                                 "and with a condor_submit for each"),
    "fill": Case(partial(fill, "fill"), 100, WIDE_MACHINE, about=FILL),
    "fill-500": Case(partial(fill, "fill-500"), 500, WIDE_MACHINE, about="the same with 500 jobs"),
    "dag-chain": Case(dag_chain, 20, DAG_IN_TMP),
    "dag-wide": Case(dag_wide, 500, DAG_IN_TMP),
    "dag-large": Case(dag_large, 1_000_000, DAG_IN_TMP),
    "idle": Case(idle, 3),
    "negotiate": Case(negotiate, 20_000, CYCLE_ON_DEMAND),
}
