"""Runs a mixed workload on six hosts with no faults, and judges whether any daemon grows.

The jobs go in rounds. Each is checked, and then the daemons are measured at rest.
The exit status is 1 after a violation, or if a daemon's memory or descriptors are not flat.
"""

import argparse
import os
import signal
import sys
import time
from collections import defaultdict
from typing import NamedTuple

from tests.chaos import one_host
from tests.chaos.cluster import RESIDENTS, Cluster, Member
from tests.chaos.one_host import OneHost
from tests.chaos.trial import Trial
from tests.chaos.users import Habits
from tests.support.pool import Pool

# A byte for each job would exceed this in a million jobs.
SLACK_KIB = 256
# The history and the logs rotate, so that this too is part of the soak.
CONFIG = "MAX_HISTORY_LOG = 100000000"


class Sample(NamedTuple):
    jobs: int
    memory_kib: int
    descriptors: int


def measure(member: Member, jobs: int) -> Sample:
    """Its memory is what it has allocated and touched, whether that is swapped out or not."""
    memory = sum(int(member.process.status(name)[0]) for name in ("RssAnon", "VmSwap"))
    return Sample(jobs, memory, len(os.listdir(f"/proc/{member.process.pid}/fd")))


def growth(samples: list[Sample]) -> Sample:
    """From the third quarter of the run to the last. Caches have the first half to fill."""
    def median(part: list[Sample]) -> Sample:
        return Sample(*(sorted(column)[(len(part) - 1) // 2] for column in zip(*part)))

    half, last_quarter = len(samples) // 2, 3 * len(samples) // 4
    before, after = median(samples[half:last_quarter]), median(samples[last_quarter:])
    return Sample(*(new - old for old, new in zip(before, after)))


def is_flat(samples: list[Sample]) -> bool:
    return growth(samples).memory_kib < SLACK_KIB and growth(samples).descriptors <= 0


def report(series: dict[tuple[str, str, int], list[Sample]], rounds: int) -> bool:
    print(f"{'':24}{'KiB: first':>11}{'half-way':>9}{'last':>7}{'bytes/job':>10}"
          f"{'fds: first':>12}{'last':>5}")
    verdicts = []
    for (host, role, _), samples in sorted(series.items()):
        if len(samples) < rounds:
            verdicts.append("RESTARTED")
            print(f"{host:9}{role:15}{verdicts[-1]}")
            continue
        first, middle, last = samples[0], samples[len(samples) // 2], samples[-1]
        slope = 1024 * growth(samples).memory_kib / growth(samples).jobs
        verdicts.append("flat" if is_flat(samples) else "GROWS")
        print(f"{host:9}{role:15}{first.memory_kib:11}{middle.memory_kib:9}{last.memory_kib:7}"
              f"{slope:10.2f}{first.descriptors:12}{last.descriptors:5}  {verdicts[-1]}")
    return set(verdicts) == {"flat"}


class SixHosts:
    def __init__(self, cluster: Cluster) -> None:
        self.trial = Trial(cluster, 1, Habits(batch_size=250, patience=0.25))

    def play_round(self, least: int) -> int:
        trial = self.trial
        trial.work_until(lambda: trial.job_count() >= least)
        verdict = trial.judge([])
        if verdict.violations:
            sys.exit(f"{verdict.explain()}\nThe logs are in {trial.preserve(verdict)}.")
        trial.start_afresh()
        return trial.job_count()

    def residents(self) -> list[Member]:
        return [member for member in self.trial.cluster.members() if member.role in RESIDENTS]


def soak(site: SixHosts | OneHost, jobs: int, rounds: int) -> bool:
    series = defaultdict(list)
    start, count = time.monotonic(), 0
    for done in range(1, rounds + 1):
        count = site.play_round(max(count + 1, jobs * done // rounds))
        largest: dict[str, int] = defaultdict(int)
        for member in site.residents():
            sample = measure(member, count)
            series[member.host, member.role, member.process.pid].append(sample)
            largest[member.role] = max(largest[member.role], sample.memory_kib)
        print(f"{count:,} jobs, {time.monotonic() - start:.0f} s; KiB:",
              ", ".join(f"{role} {size}" for role, size in sorted(largest.items())), flush=True)
    return report(series, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make soak SOAK=", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1_000_000, help="at least so many in all")
    parser.add_argument("--rounds", type=int, default=40, help="from 4 up")
    parser.add_argument("--config", default="", help="a further line for every host")
    parser.add_argument("--one-host", action="store_true", help="a personal pool, and less variety")
    args = parser.parse_args()
    if os.geteuid() != 0 and not args.one_host:
        parser.error("only root can make the hosts; try --one-host")
    if args.rounds < 4:
        parser.error("flatness cannot be judged from fewer than 4 rounds")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    config = f"{CONFIG}\n{args.config}"
    if args.one_host:
        with Pool(f"{one_host.CONFIG}\n{config}") as pool:
            return 0 if soak(OneHost(pool), args.jobs, args.rounds) else 1
    with Cluster(8, config) as cluster:
        return 0 if soak(SixHosts(cluster), args.jobs, args.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
