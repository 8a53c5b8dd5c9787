"""What each party says happened: the submitters, the jobs, the logs, the history and the storm."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.chaos.cluster import ACCESS_POINTS, Cluster

EVENT = re.compile(r"(\d{3}) \((\d+)\.(-?\d+)\.\d+\) \d{4}-\d\d-\d\d [\d:]{8} .*\n(?:\s.*\n)*")
HISTORY_COLUMNS = ("ChaosTag ClusterId ProcId Owner JobStatus ExitCode NumShadowStarts "
                   "NumJobStarts NumJobCompletions LastRemoteHost")


class JobId(NamedTuple):
    host: str
    cluster: int
    proc: int

    def __str__(self) -> str:
        return f"{self.cluster}.{self.proc} of {self.host}"


@dataclass
class Wish:
    """A job as its submitter means it to be, and what they were told of their orders for it."""

    tag: int
    status: int = 0  # of its last exit
    failures: int = 0  # exits before that
    copies: tuple[str, str] | None = None  # its input, and its output
    is_witness: bool = True  # it is chaos_job
    may_be_removed: bool = False
    done: Counter[str] = field(default_factory=Counter)  # the commands that were acknowledged
    visits: list[str] = field(default_factory=list)  # what those printed that succeeded


@dataclass
class Batch:
    """One submit."""

    number: int
    kind: str
    host: str
    user: str
    folder: Path
    wishes: list[Wish] = field(default_factory=list)
    cluster: int | None = None  # as acknowledged; that of the first wish


class Record(NamedTuple):
    """Of the history."""

    tag: int
    id: JobId
    owner: str
    status: int
    exit_code: int | None
    last_run: int
    starts: int
    completions: int
    last_host: str


@dataclass
class Run:
    """As the job itself recorded it."""

    name: str
    tag: int
    id: str
    number: int
    host: str
    uid: int
    is_alone: bool
    status: int | None = None

    @property
    def began(self) -> float:
        return float(self.name.partition("@")[2])


class Event(NamedTuple):
    code: int
    text: str


@dataclass
class Blow:
    """A fault that was dealt."""

    kind: str
    host: str
    target: str
    start: float
    end: float = math.inf

    def __str__(self) -> str:
        return f"{self.start:.3f} to {self.end:.3f}: {self.kind} {self.host} {self.target}"


@dataclass
class Evidence:
    batches: list[Batch]
    blows: list[Blow]
    history: dict[int, list[Record]]  # by tag
    runs: dict[int, list[Run]]  # by tag, in the order of their beginning
    events: dict[JobId, list[Event]]
    garbage: list[str]  # what the logs hold that is no whole event


def read_runs(ledger: Path) -> dict[int, list[Run]]:
    by_name: dict[str, Run] = {}
    for line in ledger.read_text().splitlines():
        word, name, *rest = line.split()
        if word == "begin":
            tag, job, number, host, uid, company = rest
            by_name[name] = Run(name, int(tag), job, int(number), host, int(uid),
                                company == "alone")
        else:
            by_name[name].status = int(rest[0])
    runs = defaultdict(list)
    for run in by_name.values():
        runs[run.tag].append(run)
    return runs


def read_history(cluster: Cluster, first_tag: int) -> dict[int, list[Record]]:
    """The tag 0 is for jobs that are no part of the workload."""
    history = defaultdict(list)
    for host in ACCESS_POINTS:
        for line in cluster.hosts[host].out(
                f"condor_history -since 'ChaosTag > 0 && ChaosTag < {first_tag}' "
                f"-constraint 'ChaosTag =!= 0' -af {HISTORY_COLUMNS}").splitlines():
            tag, cluster_id, proc, owner, status, code, *counts, slot = line.split()
            last_run, starts, completions = (int(n) if n.isdigit() else 0 for n in counts)
            history[int(tag)].append(Record(
                int(tag), JobId(host, int(cluster_id), int(proc)), owner, int(status),
                int(code) if code.isdigit() else None, last_run, starts, completions,
                host if slot == "undefined" else slot.rpartition("@")[2]))
    return history


def read_log(path: Path, host: str, evidence: Evidence) -> None:
    *entries, rest = path.read_text(errors="replace").split("...\n") if path.exists() else [""]
    for entry in entries:
        if not (found := EVENT.fullmatch(entry)):
            evidence.garbage.append(f"{path}: {entry!r}")
        elif found[3] != "-01":
            job = JobId(host, int(found[2]), int(found[3]))
            evidence.events[job].append(Event(int(found[1]), entry))
    if rest:
        evidence.garbage.append(f"{path}: {rest!r}")


def gather(cluster: Cluster, batches: list[Batch], blows: list[Blow]) -> Evidence:
    """Of a pool whose queues are empty. A user's batches share the log beside their folders."""
    first_tag = min(wish.tag for batch in batches for wish in batch.wishes)
    evidence = Evidence(batches, blows, read_history(cluster, first_tag),
                        read_runs(cluster.ledger), defaultdict(list), [])
    for host, folder in {(batch.host, batch.folder.parent) for batch in batches}:
        read_log(folder / "jobs.log", host, evidence)
    return evidence
