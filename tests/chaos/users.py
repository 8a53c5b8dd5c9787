"""People at an access point, who submit batches, give orders and note what they are told."""

import heapq
import random
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.chaos.cluster import Cluster
from tests.chaos.evidence import Batch
from tests.chaos.workload import KINDS, VISIT, Draft
from tests.support.accounts import Account
from tests.support.shell import Shell
from tests.support.user import HELD

HELD_BY_USER = "1"
LOOK_EVERY_S = 1
# It leaves a process behind, which has to end with the job.
VISITOR = "'setsid sleep 1000 </dev/null >/dev/null 2>&1 & cat; grep ^ChaosTag $_CONDOR_JOB_AD'"
ACKNOWLEDGED = re.compile(r"^Job \d+\.(\d+) (?:held|released|marked for removal|vacated)$", re.M)


@dataclass(frozen=True)
class Habits:
    batch_size: int = 60
    patience: float = 4  # see Draft
    jobs_per_second: float = float("inf")


class Submitter:
    """Keeps a few batches in the queue. Their files are in ~/work."""

    def __init__(self, cluster: Cluster, host: str, account: Account, seed: int, habits: Habits,
                 numbers: Iterator[int]) -> None:
        self.cluster = cluster
        self.host = host
        self.habits = habits
        self.numbers = numbers
        self.dice = random.Random(f"{seed} {host} {account.name}")
        self.files = Shell(account, cluster.hosts[host].dir / "home" / account.name / "work", {})
        self.batches: list[Batch] = []
        self.job_count = 0
        self.orders: list[tuple[float, int, list[tuple[float, str]]]] = []  # by the time due
        self.queued = 0

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        return self.cluster.run(self.host, script, self.files.account.name)

    def kinds(self) -> Iterator[Callable[[Draft], None]]:
        deck = [kind for kind, weight in KINDS.items() for _ in range(weight)]
        while True:
            yield from self.dice.sample(deck, len(deck))

    def submit(self, kind: Callable[[Draft], None]) -> None:
        number, user = next(self.numbers), self.files.account.name
        batch = Batch(number, kind.__name__, self.host, user, self.files.dir / str(number))
        draft = Draft(batch, self.dice, self.habits.batch_size, self.habits.patience,
                      f"/home/{user}/work/jobs.log")
        kind(draft)
        try:
            for name, contents in draft.files.items():
                self.files.write(Path(str(number), name), contents)
        except OSError:  # the disk is full
            return
        self.batches.append(batch)
        done = self.run(f"cd work/{number}; exec {draft.command}")
        if done.returncode == 0:
            batch.cluster = int(re.findall(r"submitted to cluster (\d+)", done.stdout)[0])
            self.job_count += len(batch.wishes)
            self.queued += len(batch.wishes)
            self.plan(len(self.batches) - 1, draft.orders)

    def plan(self, index: int, orders: list[tuple[float, str]]) -> None:
        if orders:
            heapq.heappush(self.orders, (time.monotonic() + orders[0][0], index, orders))

    def visit(self, batch: Batch) -> None:
        """A fault may keep the visitor out or cut it short, and it may be killed half way."""
        for proc, wish in enumerate(batch.wishes):
            done = self.run(f"echo hello | timeout -s KILL 2 condor_{VISIT} -auto-retry "
                            f"{batch.cluster}.{proc} {VISITOR}")
            if done.returncode == 0:
                wish.visits.append(done.stdout)

    def give_orders(self) -> None:
        while self.orders and self.orders[0][0] <= time.monotonic():
            _, index, ((_, verb), *rest) = heapq.heappop(self.orders)
            batch = self.batches[index]
            if verb == VISIT:
                self.visit(batch)
                continue
            jobs = " ".join(f"{batch.cluster}.{proc}" for proc in range(len(batch.wishes)))
            for proc in ACKNOWLEDGED.findall(self.run(f"exec condor_{verb} {jobs}").stdout):
                batch.wishes[int(proc)].done[verb] += 1
            self.plan(index, rest)

    def look(self) -> bool:
        """Counts the queue, and releases what is held for no reason any more. False if it can't."""
        done = self.run("exec condor_q -af ClusterId ProcId JobStatus HoldReasonCode")
        if done.returncode != 0:
            return False
        rows = [line.split() for line in done.stdout.splitlines()]
        waiting = {str(self.batches[index].cluster) for _, index, _ in self.orders}
        stuck = [f"{cluster}.{proc}" for cluster, proc, status, code in rows
                 if int(status) == HELD and (code != HELD_BY_USER or cluster not in waiting)]
        if stuck:
            self.run(f"exec condor_release {' '.join(stuck)}")
        self.queued = len(rows)
        return True

    def work(self, calm: threading.Event) -> None:
        start, first_count = time.monotonic(), self.job_count
        kinds = self.kinds()
        while not calm.is_set():
            self.give_orders()
            allowed = (time.monotonic() - start) * self.habits.jobs_per_second
            has_room = self.queued < 100 + 3 * self.habits.batch_size
            before = self.job_count
            if has_room and self.job_count - first_count <= allowed:
                self.submit(next(kinds))
            if self.job_count == before:
                calm.wait(LOOK_EVERY_S)
                if not has_room:
                    self.look()

    def finish(self, patience: float) -> bool:
        """Waits for an empty queue. False if it has not changed for that many seconds."""
        deadline, last = time.monotonic() + patience, -1
        while time.monotonic() < deadline:
            self.give_orders()
            if self.look() and self.queued == 0:
                self.orders.clear()
                return True
            if self.queued != last:
                deadline, last = time.monotonic() + patience, self.queued
            time.sleep(LOOK_EVERY_S)
        return False

    def start_afresh(self) -> None:
        shutil.rmtree(self.files.dir, ignore_errors=True)
        self.batches = []
