"""The simulator of execute hosts in tests/bench/hosts/, and what its pool's manager uses."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.driver import JOB, TimedPool, check, now, poll, pss_kib
from tests.support.programs import BUILT

SIMULATOR = BUILT.parent / "tests" / "hosts"
CORES = 48
MODEL_MACHINE = f"NUM_CPUS = {CORES}\nMEMORY = {CORES * 2048}\n"
ROOMY_MACHINE = f"NUM_CPUS = {CORES}\nMEMORY = {CORES * 10_240}\n"  # any of our jobs fits any core
MATCHED_ATTRIBUTES = ("Requirements,Rank,RequestCpus,RequestMemory,RequestDisk,FileSystemDomain,"
                      "JobUniverse,Owner")
SLEEPER = JOB + "executable = /bin/sleep\narguments = 3600\nqueue\n"


class Manager:
    """The collector, the negotiator and the router."""

    def __init__(self, pool: TimedPool) -> None:
        self.daemons = [pool.required_daemon(f"condor_{name}")
                        for name in ("collector", "negotiator", "router")]

    def cpu_seconds(self) -> float:
        check(all(daemon.is_alive() for daemon in self.daemons), "a daemon of the manager died")
        return sum(int(thread.read_text().split()[0]) for daemon in self.daemons
                   for thread in Path(f"/proc/{daemon.pid}/task").glob("*/schedstat")) / 1e9

    def pss_kib(self) -> int:
        return sum(map(pss_kib, self.daemons))

    def load(self, seconds: float) -> float:
        """The part of a core that it uses over so long."""
        began, before = now(), self.cpu_seconds()
        time.sleep(seconds)
        return (self.cpu_seconds() - before) / (now() - began)


class Fleet:
    """A running simulator. main.c there describes the orders and the counts."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.orders, self.news = process.stdin.fileno(), process.stdout
        self.ordered = 0
        self.counts = dict.fromkeys(("connected", "accepted", "explained", "done"), 0)

    def order(self, *words: object) -> None:
        self.ordered += 1
        os.write(self.orders, f"{' '.join(map(str, words))}\n".encode())

    def wait(self, name: str, count: int) -> float:
        """Returns the time when that count had been reached."""
        while self.counts[name] < count:
            line = self.news.readline()
            check(line, "the simulator has ended; see SimulatorLog")
            self.counts = dict(zip(self.counts, map(int, line.split())))
        return now()

    def finish_orders(self) -> None:
        self.wait("done", self.ordered)


def count_ads(pool: TimedPool, constraint: str = "true", summed: str = "1") -> int:
    return sum(map(int, pool.run("condor_status", "-constraint", constraint,
                                 "-af", summed).split()))


def take_model(pool: TimedPool) -> str:
    """Notes the ads of the pool's real startd with a job on it, and stops that for good."""
    def ad(constraint: str) -> str:
        return pool.run("condor_status", "-any", "-long", "-constraint", constraint)

    pool.run("condor_submit", pool.write("model.sub", SLEEPER))
    poll(lambda: ad('DynamicSlot && Activity == "Busy"'))
    ads = [ad('MyType == "StartD"'), ad("PartitionableSlot"), ad("DynamicSlot"),
           pool.run("condor_q", "-long", "-attributes", MATCHED_ATTRIBUTES)]
    pool.run("condor_rm", "-all")
    pool.await_empty_queue()
    pool.run("condor_off", "-daemon", "startd")
    poll(lambda: count_ads(pool) == 0)
    return pool.write("model", "\n".join(ads))


@contextlib.contextmanager
def running_fleet(pool: TimedPool, model: str, machines: int) -> Iterator[Fleet]:
    """Gives it once the collector has every machine."""
    program = shutil.copy(SIMULATOR, pool.root)
    os.chmod(program, 0o755)
    with (pool.dir / "log" / "SimulatorLog").open("a") as log, pool.as_user():
        process = subprocess.Popen([program, model, str(machines)], cwd=pool.user.dir,
                                   env=pool.user.env, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=log)
    with process:
        try:
            fleet = Fleet(process)
            fleet.wait("connected", machines + 1)  # and the access point
            poll(lambda: count_ads(pool) == machines)
            yield fleet
        finally:
            process.kill()
