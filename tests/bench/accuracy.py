"""Prints what Kuntur and HTCondor report of jobs whose true use is known.

Kuntur is measured without cgroups and, for root on a host that has them, with them too.
HTCondor runs as a personal pool with its defaults, and so without cgroups.
"""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.driver import TimedPool
from tests.bench.subjects import htcondor, kuntur
from tests.support import workloads
from tests.support.accounts import CALLER, made_up_site
from tests.support.cgroups import DelegatedSystemPool, has_cgroups
from tests.support.user import User

JOB = "should_transfer_files = no\ntransfer_executable = false\nrequest_memory = 1024\n"
MEMORY_JOBS = ["single 500", "tree 800", "reader 50", "spike 400"]
HOLD_SECONDS = 30  # for HTCondor, which looks for a job's processes every 15
STARTS = 21


def submit(user: User, arguments: str) -> int:
    return user.submit(JOB, "executable = /usr/bin/python3", "output = truth.$(Cluster)",
                       f"arguments = workloads.py {arguments}", "queue")


def truth_of(user: User, job: int) -> list[float]:
    return [float(word) for word in user.read(f"truth.{job}").split()]


def compared(reported: float, truth: float, unit: str) -> str:
    return f"{reported:.2f} {unit} for {truth:.2f} ({100 * (reported / truth - 1):+.1f}%)"


def usage_lines(user: User) -> Iterator[str]:
    user.write("workloads.py", Path(workloads.__file__).read_bytes())
    with open(user.write("big"), "wb") as big:
        for _ in range(2048):
            big.write(bytes(workloads.MB))
        os.fsync(big.fileno())
    jobs = {kind: submit(user, f"{kind} go") for kind in [*MEMORY_JOBS, "busy 10"]}
    for job in jobs.values():
        user.logs(job, 1)
    time.sleep(HOLD_SECONDS)
    user.write("go")
    for kind, job in jobs.items():
        user.finishes(job)
        [[peak, shown, cpu]] = user.rows(f"condor_history {job} -af ResidentSetSize_RAW?:0 "
                                         "MemoryUsage RemoteUserCpu+RemoteSysCpu")
        true_kib, true_cpu, _ = truth_of(user, job)
        if kind in MEMORY_JOBS:
            memory = compared(int(peak) / 1024, true_kib / 1024, "MB")
            yield f"{kind}: {memory}, MemoryUsage {shown}"
        else:
            yield f"{kind}: {compared(float(cpu), true_cpu, 's')}"


def start_line(user: User) -> str:
    program = user.dir / "cpu_at_main"
    source = Path(__file__).with_name("cpu_at_main.c")
    subprocess.run(["cc", "-O2", "-o", program, source], check=True)
    job = user.submit(JOB, f"executable = {program}", "output = cpu.$(Process)", f"queue {STARTS}")
    user.all_finish(job, STARTS)
    in_jobs = statistics.median(float(user.read(f"cpu.{n}")) for n in range(STARTS))
    bare = statistics.median(map(float, user.out(
        ["bash", "-c", f"for n in $(seq {STARTS}); do {program}; done"]).split()))
    return f"CPU at main: {in_jobs:.2f} ms, and {bare:.2f} ms after a bare fork and exec"


def report(title: str, user: User) -> None:
    print(title, *usage_lines(user), start_line(user), sep="\n    ", flush=True)


def main() -> None:
    os.umask(0o022)
    for subject in (kuntur(), htcondor(False)):
        with (pool := TimedPool(subject, "")):
            report(f"{subject.name} without cgroups", pool.user)
    if CALLER.uid == 0 and has_cgroups():
        site = made_up_site()
        with DelegatedSystemPool(site) as system_pool:
            report("kuntur with cgroups", User(system_pool, site.alice))


if __name__ == "__main__":
    main()
