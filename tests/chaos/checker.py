"""Compares the evidence with the promises. It runs no command, and reads only the jobs' files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tests.chaos.cluster import USERS
from tests.chaos.evidence import Batch, Blow, Event, Evidence, Record, Run, Wish
from tests.support.user import COMPLETED, REMOVED, Ev

# The states of a job as its log tells them, and the events that lead on from each.
STORY: dict[str, dict[int, str]] = {
    "unknown": {Ev.SUBMIT: "idle"},
    "idle": {Ev.EXECUTE: "running", Ev.HELD: "held", Ev.ABORTED: "removed"},
    "running": {Ev.EVICTED: "idle", Ev.TERMINATED: "completed", Ev.HELD: "held",
                Ev.ABORTED: "removed"},
    "held": {Ev.RELEASED: "idle", Ev.ABORTED: "removed"},
    "completed": {},
    "removed": {},
}
TURNS = {code for steps in STORY.values() for code in steps}
ORDER_EVENTS = {"hold": Ev.HELD, "release": Ev.RELEASED, "rm": Ev.ABORTED}
# What was under way when a host thawed takes this long to come to an end.
THAW_S = 2


class Violation(NamedTuple):
    kind: str
    text: str
    tag: int | None = None

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}"


Findings = Iterator[tuple[str, str]]


def check_record(batch: Batch, wish: Wish, record: Record) -> Findings:
    if (record.id.host, record.owner) != (batch.host, batch.user) or (
            wish is batch.wishes[0] and batch.cluster not in (None, record.id.cluster)):
        yield "wrong job", f"it is not the job that was acknowledged as cluster {batch.cluster}"
    if record.status == REMOVED:
        if not wish.may_be_removed:
            yield "wrong end", "it was removed, which nobody asked for"
    elif wish.done["rm"]:
        yield "wrong end", "its removal was acknowledged, yet it completed"
    elif (record.status, record.exit_code) != (COMPLETED, wish.status):
        yield "wrong end", f"it ended with status {record.status} and exit code {record.exit_code}"
    elif wish.is_witness and record.completions != wish.failures + 1:
        yield "counted twice", f"{record.completions} exits are recorded, not {wish.failures + 1}"


def check_log(wish: Wish, record: Record, events: list[Event]) -> Findings:
    state = "unknown"
    for event in events:
        if event.code in STORY[state]:
            state = STORY[state][event.code]
        elif event.code in TURNS or not STORY[state]:
            yield "wrong log", f"event {event.code:03} comes while it is {state}"
            return
    counts = Counter(event.code for event in events)
    if state != ("removed" if record.status == REMOVED else "completed"):
        yield "wrong log", f"its log leaves it {state}"
    elif state == "completed" and f"(return value {record.exit_code})" not in events[-1].text:
        yield "wrong log", "its log and the history differ on its exit code"
    if counts[Ev.EXECUTE] != record.starts:
        yield "wrong log", f"{counts[Ev.EXECUTE]} starts are logged, and {record.starts} recorded"
    for verb, code in ORDER_EVENTS.items():
        if counts[code] < wish.done[verb]:
            yield "order lost", f"condor_{verb} was acknowledged, and is not in its log"
    for event in events:
        if event.code == Ev.HELD and not any(
                cause in event.text for cause in ("via condor_hold", "No space left")):
            yield "needless hold", " ".join(event.text.split())


def is_frozen(host: str, moment: float, blows: list[Blow]) -> bool:
    """The whole host; or its starter, while another fault keeps the startd from ending that."""
    in_force = [blow for blow in blows if blow.start <= moment <= blow.end + THAW_S]
    return any(blow.host == host and (
        blow.kind == "freeze host" or blow.kind == "freeze" and len(in_force) > 1
        and blow.target.startswith(("starter", "minder"))) for blow in in_force)


def out_of_turn(runs: list[Run]) -> Iterator[tuple[Run, list[Run]]]:
    """Each run that began beside another or after a later one, with those that began before it."""
    for index, run in enumerate(runs):
        if not run.is_alone or any(other.number > run.number for other in runs[:index]):
            yield run, runs[:index]


def check_runs(record: Record, runs: list[Run], blows: list[Blow]) -> Findings:
    numbers = [run.number for run in runs]
    if len(set(numbers)) < len(numbers) or max(numbers, default=0) > record.last_run:
        yield "run unaccounted for", f"runs {numbers} began, and {record.last_run} were ordered"
    for run in runs:
        if (run.id, run.uid) != (f"{record.id.cluster}.{record.id.proc}", USERS[record.owner]):
            yield "wrong job", f"run {run.number} was of job {run.id} and user {run.uid}"
    for run, before in out_of_turn(runs):
        oldest = [each for each in (*before, run) if each.number < max(numbers)]
        if not any(is_frozen(each.host, run.began, blows) for each in oldest):
            yield "overlap", f"run {run.number} began beside or after another on a working host"


def contents_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def check_result(batch: Batch, wish: Wish, record: Record, runs: list[Run]) -> Findings:
    last = next((run for run in runs if run.number == record.last_run), None)
    if record.status == COMPLETED and (
            last is None or (last.status, last.host) != (record.exit_code, record.last_host)):
        yield "false completion", f"run {record.last_run} did not end so on {record.last_host}"
        return
    if wish.copies is None:
        return
    source, output, stdout = (contents_of(batch.folder / name)
                              for name in (*wish.copies, f"{wish.copies[1]}.stdout"))
    makers = [run for run in runs if output == (source or b"") + f"{run.name}\n".encode()]
    if output is not None and not makers:
        yield "broken output", f"{wish.copies[1]} has {len(output)} bytes that no run made"
    elif record.status == COMPLETED and last and (makers, stdout) != ([last], last.name.encode()):
        yield "wrong output", f"its outputs are not those of run {record.last_run}"


def check_job(batch: Batch, wish: Wish, evidence: Evidence) -> Findings:
    records, runs = evidence.history.get(wish.tag, []), evidence.runs.get(wish.tag, [])
    if len(records) != 1:
        yield "ended twice" if records else "lost", f"the history has it {len(records)} times"
        return
    yield from check_record(batch, wish, records[0])
    yield from check_log(wish, records[0], evidence.events.get(records[0].id, []))
    for said in wish.visits:
        if said != f"hello\nChaosTag = {wish.tag}\n":
            yield "wrong visit", f"a visitor printed {said!r}"
    if wish.is_witness:
        yield from check_runs(records[0], runs, evidence.blows)
        yield from check_result(batch, wish, records[0], runs)


def was_queued(batch: Batch, evidence: Evidence) -> bool:
    """A submit that was not acknowledged has to be whole, or leave no trace."""
    return batch.cluster is not None or any(
        wish.tag in evidence.history or wish.tag in evidence.runs for wish in batch.wishes)


def check(evidence: Evidence) -> list[Violation]:
    found = [Violation("wrong log", f"this is no event: {text}") for text in evidence.garbage]
    for batch in evidence.batches:
        for wish in batch.wishes if was_queued(batch, evidence) else ():
            found += [Violation(kind, f"{batch.kind} job {wish.tag}: {text}", wish.tag)
                      for kind, text in check_job(batch, wish, evidence)]
    tags = {wish.tag for batch in evidence.batches for wish in batch.wishes}
    found += [Violation("stranger", f"nobody submitted job {tag}", tag)
              for tag in (evidence.history.keys() | evidence.runs.keys()) - tags]
    ids = Counter(record.id for records in evidence.history.values() for record in set(records))
    found += [Violation("id reused", f"{job} names {count} jobs")
              for job, count in ids.items() if count > 1]
    found += [Violation("stranger", f"a log has job {job}, and the history has not")
              for job in evidence.events.keys() - ids.keys()]
    return found


def dossier(tag: int, evidence: Evidence) -> str:
    """All that is known of a job, and the faults of its time."""
    records, runs = evidence.history.get(tag, []), evidence.runs.get(tag, [])
    events = [event for job in {record.id for record in records}
              for event in evidence.events.get(job, [])]
    blows = [blow for blow in evidence.blows
             if any(blow.end > run.began - 2 and blow.start < run.began + 2
                    and blow.host in (run.host, *(record.id.host for record in records))
                    for run in runs)]
    return "\n".join(f"    {line}" for line in (
        *records, *runs, *(" ".join(event.text.split())[:240] for event in events), *blows))
