"""What has to be true of a pool whose faults are healed and whose queues are empty."""

import re
import time
from collections.abc import Iterator

from tests.chaos.checker import Violation
from tests.chaos.cluster import (ACCESS_POINTS, HOSTS, MANAGER, NODES, RESIDENTS, SPARES, USERS,
                                 Cluster)
from tests.support.pool import faults_in
from tests.support.programs import take_sanitizer_reports

CRASH = re.compile(r".*killed by signal (?!9 |15 )\d+.*")


def leftovers(cluster: Cluster) -> Iterator[Violation]:
    seen = set()
    for member in cluster.members():
        if member.role not in RESIDENTS | SPARES or (member.host, member.role) in seen:
            yield Violation("process left", f"{member.role} {member.process.pid} on {member.host}")
        seen.add((member.host, member.role))
    for folder in cluster.cgroups("*/*"):
        yield Violation("cgroup left", str(folder))
    for host in HOSTS:
        for pattern in ("execute/*", "spool/local_runs/*", "spool/jobs/*/*"):
            for path in cluster.local_dir(host).glob(pattern):
                yield Violation("sandbox left", str(path))
    manager = cluster.hosts[MANAGER]
    slots = manager.out("condor_status -af Machine State Cpus").splitlines()
    if sorted(slots) != [f"{node} Unclaimed {cluster.slots // len(NODES)}" for node in NODES]:
        yield Violation("claim left", f"the slots are {slots}")
    for line in manager.out("condor_userprio -allusers -af Name ResourcesUsed").splitlines():
        if float(line.split()[1]) != 0:
            yield Violation("claim left", f"the negotiator still charges {line}")


def await_rest(cluster: Cluster, patience: float) -> list[Violation]:
    deadline = time.monotonic() + patience
    while (found := list(leftovers(cluster))) and time.monotonic() < deadline:
        time.sleep(0.5)
    return found


def check_full_use(cluster: Cluster, patience: float) -> Iterator[Violation]:
    """The access points' jobs together have to run on every core at once, under a limit too."""
    user, share = next(iter(USERS)), cluster.slots // len(ACCESS_POINTS)
    hosts = [cluster.hosts[name] for name in ACCESS_POINTS]
    for host in hosts:
        host.out("condor_submit executable=/bin/sleep arguments=3600 initialdir=/ +ChaosTag=0 "
                 f"concurrency_limits=seats request_disk=1024 -queue {share}", user)
    deadline = time.monotonic() + patience
    while (count := sum(member.role == "sleep" for member in cluster.members())) < cluster.slots:
        if time.monotonic() > deadline:
            yield Violation("pool not in full use", f"{count} of {cluster.slots} cores took a job")
            break
        time.sleep(0.25)
    for host in hosts:
        host.out("condor_rm -all", user)


def crashes(cluster: Cluster) -> Iterator[Violation]:
    """A storm kills only with SIGKILL."""
    for host in HOSTS:
        logs = cluster.local_dir(host) / "log"
        deaths = [line for path in logs.glob("*Log*")
                  for line in CRASH.findall(path.read_text(errors="replace"))]
        for text in (*faults_in(logs), *deaths):
            yield Violation("crash", f"on {host}: {text}")
    for report in take_sanitizer_reports():
        yield Violation("crash", report)
