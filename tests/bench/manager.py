"""The cases of a large pool: a real manager and schedd, with simulated execute hosts.

CPU is that of the collector, the negotiator and the router together, and so is PSS.
"""

import statistics
import time
from collections.abc import Callable, Iterator

from tests.bench.driver import JOB, Figure, TimedPool, check, now, poll
from tests.bench.fleet import (CORES, SLEEPER, Fleet, Manager, count_ads, running_fleet,
                               take_model)

WATCH_SECONDS = 5.0
NEW_JOBS = 20
MACHINES_A_CHANGE = 5  # each second: 2,000 changes for 10,000 machines


class Trial:
    """One run of a case. Each step yields its figures."""

    def __init__(self, name: str, pool: TimedPool, machines: int, seconds: float) -> None:
        self.name, self.pool, self.machines, self.seconds = name, pool, machines, seconds
        self.rate = max(machines // MACHINES_A_CHANGE, 20)
        self.model = take_model(pool)
        self.manager = Manager(pool)
        self.mark()

    def mark(self) -> None:
        self.began, self.cpu, self.pss = now(), self.manager.cpu_seconds(), self.manager.pss_kib()

    def figure(self, name: str, value: float, unit: str) -> Figure:
        return Figure(f"{self.name} {name}", value, unit, self.machines)

    def cpu_each(self, name: str, count: int) -> Figure:
        return self.figure(f"CPU per {name}",
                           1e6 * (self.manager.cpu_seconds() - self.cpu) / count, "us")

    def pss_each(self, name: str, count: int) -> Figure:
        return self.figure(f"PSS per {name}", (self.manager.pss_kib() - self.pss) / count, "KiB")

    def total_pss(self, name: str) -> Figure:
        return self.figure(f"PSS, {name}", self.manager.pss_kib() / 1024, "MiB")

    def load(self, name: str) -> Figure:
        return self.figure(f"load, {name}", 100 * self.manager.load(self.seconds), "%")

    def settle(self) -> None:
        """Waits until the negotiator has worked off what it was sent, and what follows from it."""
        time.sleep(self.seconds / 4)
        poll(lambda: self.manager.load(self.seconds / 20) < 0.1)

    def connect(self) -> Iterator[Figure]:
        yield self.figure("connect", self.machines / (now() - self.began), "machines/s")
        self.settle()
        yield self.cpu_each("machine", self.machines)
        yield self.pss_each("machine", self.machines)

    def place(self, fleet: Fleet, name: str, kinds: int, jobs: int, least_mib: int,
              range_mib: int) -> Iterator[Figure]:
        """Has the simulated access point's jobs matched."""
        count, accepted = kinds * jobs, fleet.counts["accepted"]
        self.mark()
        fleet.order("submit", kinds, jobs, least_mib, range_mib)
        seconds = fleet.wait("accepted", accepted + count) - self.began
        yield self.figure(name, count / seconds, "matches/s")
        self.settle()
        yield self.cpu_each(f"match, {name}", count)
        yield self.pss_each(f"claim and its slot, {name}", count)

    def change(self, fleet: Fleet, name: str) -> Iterator[Figure]:
        def arrived() -> int:
            return count_ads(self.pool, "SimulatedChanges > 0", "SimulatedChanges")

        count, before = round(self.rate * self.seconds), arrived()
        self.mark()
        fleet.order("change", count, self.rate)
        fleet.finish_orders()
        figure = self.cpu_each(f"update, {name}", count)
        poll(lambda: arrived() == before + count)
        yield figure

    def match_ms(self, fleet: Fleet) -> float:
        """From the start of condor_submit until the schedd has accepted a machine's claim."""
        accepted, began = fleet.counts["accepted"], now()
        submit = self.pool.spawn("condor_submit", self.pool.write("new.sub", SLEEPER))
        seconds = fleet.wait("accepted", accepted + 1) - began
        self.pool.finish(submit)
        return 1000 * seconds

    def match_amid_changes(self, fleet: Fleet, name: str) -> Iterator[Figure]:
        samples = []
        fleet.order("change", 10**9, self.rate)
        for _ in range(NEW_JOBS):
            time.sleep(self.seconds / NEW_JOBS)
            samples.append(self.match_ms(fleet))
        fleet.order("change", 0, 0)
        fleet.finish_orders()
        yield self.figure(f"new job, {name}", statistics.median(samples), "ms")
        yield self.figure(f"new job, {name}, worst", max(samples), "ms")

    def longest_pause(self, name: str) -> Figure:
        """How long the negotiator keeps a question waiting, as it would a new job."""
        samples: list[float] = []
        end = now() + self.seconds
        while not samples or now() < end:
            samples.append(self.pool.timed("condor_userprio")[0])
        return self.figure(f"longest pause, {name}", 1000 * max(samples), "ms")

    def queue_misfits(self, count: int) -> None:
        """Gives the real schedd jobs that each ask for more memory than any machine has."""
        text = JOB + f"executable = /bin/true\nrequest_memory = 1000000 + $(Step)\nqueue {count}\n"
        self.pool.run("condor_submit", self.pool.write("misfits.sub", text))
        poll(lambda: self.pool.run("condor_q", "-af", "WaitReason").count("NoMachine") == count)


def empty_pool(trial: Trial, fleet: Fleet) -> Iterator[Figure]:
    yield from trial.connect()
    yield trial.load("idle")
    yield trial.figure("first job", trial.match_ms(fleet), "ms")
    yield from trial.change(fleet, "none waiting")
    yield from trial.match_amid_changes(fleet, "none waiting")
    yield from trial.place(fleet, "own memory", trial.machines, 1, 1000, 10_000)
    trial.queue_misfits(max(trial.machines // 10, 1))
    yield from trial.change(fleet, "N/10 kinds waiting")
    yield from trial.match_amid_changes(fleet, "N/10 kinds waiting")
    yield trial.total_pss("at the end")


def full_pool(trial: Trial, fleet: Fleet) -> Iterator[Figure]:
    machines = trial.machines
    trial.settle()
    yield from trial.place(fleet, "fill", 4 * CORES, machines // 4, 1000, 4 * CORES)
    claims = fleet.counts["accepted"]
    check(count_ads(trial.pool, "PartitionableSlot", "NumDynamicSlots") == claims,
          "the collector does not show every claim")
    yield trial.total_pss("full")
    yield trial.load("full")
    yield from trial.change(fleet, "full")

    fleet.order("finish", NEW_JOBS, 1000)
    poll(lambda: count_ads(trial.pool, "PartitionableSlot", "NumDynamicSlots") == claims - NEW_JOBS)
    yield from trial.match_amid_changes(fleet, "the last free cores")
    claims += NEW_JOBS

    trial.mark()
    explained = fleet.counts["explained"]
    fleet.order("submit", machines, 1, 1, 10_000)
    fleet.wait("explained", explained + machines)
    yield trial.cpu_each("kind that begins to wait", machines)
    yield trial.pss_each("waiting kind", machines)
    yield trial.load("N kinds waiting")
    yield trial.longest_pause("N kinds waiting")

    trial.mark()
    ended = max(machines // 10, 1)
    fleet.order("finish", ended, max(round(ended / trial.seconds), 1))
    fleet.wait("accepted", claims + ended)
    yield trial.cpu_each("job replaced, N kinds waiting", ended)
    yield trial.total_pss("at the end")


def run(name: str, steps: Callable[[Trial, Fleet], Iterator[Figure]], pool: TimedPool,
        machines: int, seconds: float = WATCH_SECONDS) -> Iterator[Figure]:
    trial = Trial(name, pool, machines, seconds)
    with running_fleet(pool, trial.model, machines) as fleet:
        yield from steps(trial, fleet)


def manager(pool: TimedPool, n: int) -> Iterator[Figure]:
    """simulated machines of 48 cores: N/5 changes a second, new jobs, N with their own memory"""
    return run("manager", empty_pool, pool, n)


def manager_full(pool: TimedPool, n: int) -> Iterator[Figure]:
    """the same with every core claimed, and then N kinds of job waiting"""
    return run("manager-full", full_pool, pool, max(n - n % 4, 4))
