"""Measures how soon matching resumes when the central manager is back.

A job that needs a new match is submitted while the manager is away. The figure is the time from the
command that starts the manager's master until that job begins.
"""

import argparse
import os
import random
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from tests.chaos.cluster import ACCESS_POINTS, JOB, LEDGER, MANAGER, Cluster
from tests.chaos.evidence import read_runs
from tests.chaos.faults import powered_off
from tests.support.waiting import eventually

Absence = Callable[[Cluster, str], AbstractContextManager[None]]

PROMISED_S = 2  # the exit status is 1 if any wait is longer


@contextmanager
def stopped(cluster: Cluster, host: str) -> Iterator[None]:
    cluster.hosts[host].stop_daemons()
    cluster.forget_master(host)
    yield


def seconds_to_resume(cluster: Cluster, absence: Absence, seconds: float) -> float:
    cluster.ledger.write_bytes(b"")
    with absence(cluster, MANAGER):
        time.sleep(seconds / 2)
        cluster.hosts[ACCESS_POINTS[0]].out(
            f"condor_submit executable={JOB} 'arguments={LEDGER} 0' +ChaosTag=0 initialdir=/ "
            "-queue 1", "ana")
        time.sleep(seconds / 2)
    start = time.monotonic()
    cluster.start_master(MANAGER)
    return eventually(lambda: read_runs(cluster.ledger)[0], timeout=300)[0].began - start


def main() -> int:
    parser = argparse.ArgumentParser(prog="make outage OUTAGE=", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--times", type=int, default=10, help="of each kind of outage")
    parser.add_argument("--longest", type=float, default=40, help="seconds; the shortest is 6")
    args = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("only root can make the hosts")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    absences: dict[str, Absence] = {"daemons stopped": stopped, "host powered off": powered_off}
    dice = random.Random(1)
    worst = 0.0
    with Cluster(1) as cluster:
        for name, absence in absences.items():
            waits = []
            for _ in range(args.times):
                time.sleep(2)  # for the last job's claim to end, and every host to be back
                waits.append(seconds_to_resume(cluster, absence, dice.uniform(6, args.longest)))
            print(f"{name}: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s",
                  flush=True)
            worst = max(worst, *waits)
    return 0 if worst <= PROMISED_S else 1


if __name__ == "__main__":
    sys.exit(main())
