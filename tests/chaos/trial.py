"""Users at work on a cluster, perhaps in a storm, and the verdict afterwards."""

import itertools
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from tests.chaos import aftermath
from tests.chaos.checker import Violation, check, dossier, out_of_turn
from tests.chaos.cluster import HOSTS, USERS, Cluster
from tests.chaos.evidence import Blow, Evidence, gather
from tests.chaos.faults import Storm
from tests.chaos.users import Habits, Submitter
from tests.support.accounts import Account
from tests.support.programs import scratch_folder
from tests.support.user import Ev

SEATS = [("access1", "ana"), ("access1", "ben"), ("access2", "ana"), ("access2", "cleo")]
# Longer than the longest rest of a job or a host that has failed again and again.
PATIENCE_S = 330


@dataclass
class Verdict:
    evidence: Evidence
    violations: list[Violation]

    def tally(self) -> Counter[str]:
        evidence = self.evidence
        codes = Counter(event.code for events in evidence.events.values() for event in events)
        return Counter({
            "jobs": len(evidence.history),
            "faults": len(evidence.blows),
            "violations": len(self.violations),
            "submits not acknowledged": sum(batch.cluster is None for batch in evidence.batches),
            "reconnections": codes[Ev.RECONNECTED],
            "evictions": codes[Ev.EVICTED],
            "leases run out": codes[Ev.RECONNECT_FAILED],
            "overlaps": sum(len(list(out_of_turn(runs))) for runs in evidence.runs.values()),
        })

    def explain(self, most: int = 3) -> str:
        """The first few violations of each kind."""
        seen: Counter[str] = Counter()
        lines = []
        for violation in self.violations:
            seen[violation.kind] += 1
            if seen[violation.kind] <= most:
                lines.append(str(violation))
                lines += [dossier(violation.tag, self.evidence)] if violation.tag else []
        return "\n".join([*lines, *(f"{count} of {kind}" for kind, count in seen.items())])


class Trial:
    def __init__(self, cluster: Cluster, seed: int, habits: Habits) -> None:
        numbers = itertools.count(1)
        self.cluster = cluster
        self.submitters = [
            Submitter(cluster, host, Account(user, USERS[user], USERS[user]), seed, habits, numbers)
            for host, user in SEATS]

    def job_count(self) -> int:
        return sum(submitter.job_count for submitter in self.submitters)

    def work_until(self, is_enough: Callable[[], bool], storm: Storm | None = None) -> None:
        calm = threading.Event()
        tasks = [each.work for each in self.submitters] + ([storm.rage] if storm else [])
        with ThreadPoolExecutor(len(tasks)) as threads:
            futures = [threads.submit(task, calm) for task in tasks]
            try:
                while not is_enough() and not wait(futures, 0.25, FIRST_EXCEPTION).done:
                    continue
            finally:
                calm.set()
        for future in futures:
            future.result()

    def judge(self, blows: list[Blow], patience: float = PATIENCE_S) -> Verdict:
        """Waits for the queues to empty, and for the pool to come to rest."""
        found = [Violation("stuck", each.run("condor_q -nobatch; condor_q -af:j WaitReason "
                                             "WaitReasonDetail LastRejMatchReason").stdout[:4000])
                 for each in self.submitters if not each.finish(patience)]
        found += aftermath.await_rest(self.cluster, 0 if found else patience)
        batches = [batch for submitter in self.submitters for batch in submitter.batches]
        evidence = gather(self.cluster, batches, blows)
        return Verdict(evidence, [*found, *check(evidence), *aftermath.crashes(self.cluster)])

    def weather(self, storm: Storm, is_enough: Callable[[], bool]) -> Verdict:
        self.work_until(is_enough, storm)
        verdict = self.judge(storm.blows)
        verdict.violations += aftermath.check_full_use(self.cluster, PATIENCE_S)
        return verdict

    def start_afresh(self) -> None:
        self.cluster.ledger.write_bytes(b"")
        for submitter in self.submitters:
            submitter.start_afresh()

    def preserve(self, verdict: Verdict) -> Path:
        """The disks vanish with the cluster, so this copies what a search for the cause needs."""
        folder = scratch_folder("verdict")
        tags = {violation.tag for violation in verdict.violations[:100]}
        for host in HOSTS:
            shutil.copytree(self.cluster.local_dir(host) / "log", folder / host)
        for batch in verdict.evidence.batches:
            if any(wish.tag in tags for wish in batch.wishes):
                shutil.copytree(batch.folder, folder / str(batch.number))
        (folder / "violations").write_text(verdict.explain(most=100))
        (folder / "faults").write_text("".join(
            f"{time.strftime('%T', time.localtime(time.time() - time.monotonic() + blow.start))}"
            f" {blow}\n" for blow in verdict.evidence.blows))
        return folder
