"""Runs a mixed workload on six hosts through a storm of faults, and checks every promise.

Each seed gets a fresh pool, and its share of the jobs and the faults. The programs come from
$KUNTUR_BIN, by default build/bin, and are copied first. The exit status is 1 after a violation.
"""

import argparse
import math
import os
import signal
import sys
import time
from collections import Counter

from tests.chaos.cluster import Cluster
from tests.chaos.faults import LEASE_S, Storm
from tests.chaos.trial import SEATS, Trial
from tests.chaos.users import Habits


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def run_seed(seed: int, args: argparse.Namespace) -> Counter[str]:
    counts: list[int] = [args.jobs, args.faults]
    jobs, faults = (math.ceil(count / len(args.seeds)) for count in counts)
    start = time.monotonic()
    end: float = start + 60 * args.minutes / len(args.seeds)
    with Cluster(8, f"JOB_DEFAULT_LEASE_DURATION = {LEASE_S}") as cluster:
        trial = Trial(cluster, seed, Habits(args.batch, jobs_per_second=args.rate / len(SEATS)))
        storm = Storm(cluster, seed, args.pace)
        verdict = trial.weather(storm, lambda: time.monotonic() > end or (
            trial.job_count() >= jobs and len(storm.blows) >= faults))
        print(f"seed {seed}, {time.monotonic() - start:.0f} s: {describe(verdict.tally())}")
        print(f"    faults: {describe(Counter(blow.kind for blow in storm.blows))}", flush=True)
        if verdict.violations:
            print(f"{verdict.explain()}\nThe logs are in {trial.preserve(verdict)}.", flush=True)
    return verdict.tally()


def main() -> int:
    parser = argparse.ArgumentParser(prog="make chaos CHAOS=", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5], help="to run")
    parser.add_argument("--jobs", type=int, default=200_000, help="at least so many in all")
    parser.add_argument("--faults", type=int, default=2000, help="at least so many in all")
    parser.add_argument("--minutes", type=float, default=math.inf,
                        help="of storm in all, after which fewer will do")
    parser.add_argument("--pace", type=float, default=1, help="faults a second")
    parser.add_argument("--rate", type=float, default=1000, help="jobs a second, at most")
    parser.add_argument("--batch", type=int, default=Habits.batch_size,
                        help="the usual size of a batch of quick jobs")
    args = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("only root can make the hosts")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    total: Counter[str] = Counter()
    for seed in args.seeds:
        total.update(run_seed(seed, args))
    print(f"In all: {describe(total)}")
    return 1 if total["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
