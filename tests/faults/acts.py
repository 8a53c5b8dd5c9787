"""The scenario of the crash sweep: what a user does in each act, and what must be so afterwards.

Jobs keep their own account of their runs in `evidence`, which power cuts spare.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from subprocess import CompletedProcess

from tests.faults.rig import Plan, Rig
from tests.support.shell import Ad
from tests.support.user import COMPLETED, HELD, LIFE_CYCLE, REMOVED, Ev, job_id

INPUT = "a line of input\n" * 100

# A run holds a lock for as long as any of its processes lives, and has its number as its exit code.
JOB = """
    exec 9>> {evidence}/$1.lock
    flock -n 9 || echo $1 >> {evidence}/overlaps
    echo >> {evidence}/$1.runs
    run=0
    while read -r _; do run=$((run + 1)); done < {evidence}/$1.runs
    echo "run $run"
    case $2 in
        sleep) exec sleep 600;;
        copy) {{ cat input; echo "run $run"; }} > $1.copy;;
        succeed) exit 0;;
        fail) exit 1
    esac
    exit $run
"""

TRANSFERRING = """
    should_transfer_files = yes
    transfer_input_files = input
    arguments = $(tag)$(Process) copy
    output = $(tag)$(Process).out
"""

LETTERS = {Ev.SUBMIT: "S", Ev.EXECUTE: "x", Ev.EVICTED: "e", Ev.HELD: "h", Ev.RELEASED: "r",
           Ev.TERMINATED: "T", Ev.ABORTED: "A"}
# A run that is found to be lost has an event of another kind, so x may follow x.
SOUND_STORY = re.compile(r"S(xe?|hr)*(xT|h?A)")

# The death of any other process, or the loss of a connection, costs no job its run.
RUN_KEEPERS = {"master", "startd", "starter", "starter-parent"}


class Stage:
    def __init__(self, rig: Rig, plan: Plan | None) -> None:
        self.rig = rig
        self.plan = plan
        self.user = rig.user
        self.evidence = rig.admin.mkdir(rig.root / "evidence")
        self.submits: dict[int, tuple[int, int]] = {}  # each attempt's cluster or 0, and its size
        self.checks: list[Callable[[], None]] = []  # the act's own, for when it is over
        self.history: list[Ad] = []
        self.trace: list[str] = []
        self.user.script("job.sh", JOB.format(evidence=self.evidence))
        self.user.write("input", INPUT)

    def prepare(self, files: dict[str, str], from_the_start: bool = False) -> None:
        """Writes the act's files, starts the pool and arms the plan."""
        for name, text in files.items():
            self.user.write(name, text)
        self.rig.settle()
        if not from_the_start:
            self.rig.start()
        self.rig.arm(self.plan)

    def lower_curtain(self) -> None:
        """The points that are passed from now on are no part of the act."""
        self.trace = self.trace or self.rig.trace()
        if self.plan and self.plan.fault != "omit":
            self.rig.arm(None)

    # What the user does

    def ads(self, command: str) -> list[Ad]:
        return list(json.loads(self.rig.insist(f"{command} -json").strip() or "[]"))

    def attempt(self, command: str) -> CompletedProcess[str]:
        """A command that loses its answer or its schedd repeats its request, and succeeds."""
        done = self.rig.attempt(command)
        may_fail = "-spool" in command or (self.plan and self.plan.fault not in ("kill", "cut"))
        assert done.returncode == 0 or may_fail, f"{command} failed: {done.stderr}"
        return done

    def submit(self, command: str, size: int) -> int:
        """Submits once, as a careful user would: after a failure, only if nothing was queued."""
        def once() -> int:
            number = len(self.submits) + 1
            done = self.attempt(command.format(mark=f"-append +Attempt={number}"))
            said = re.search(r"submitted to cluster (\d+)", done.stdout)
            self.submits[number] = (int(said[1]) if said and done.returncode == 0 else 0, size)
            which = f"-constraint 'Attempt == {number} && DAGManJobId =?= undefined'"
            return self.submits[number][0] or next(
                (int(ad["ClusterId"]) for tool in ("condor_q", "condor_history")
                 for ad in self.ads(f"{tool} {which}")), 0)

        return self.rig.until(once)

    def story(self, cluster: int, proc: int = 0, log: str = "job.log") -> str:
        return "".join(LETTERS[Ev(event.code)] for event in self.user.events(cluster, log)
                       if event.proc == proc and event.code in LIFE_CYCLE)

    def order(self, command: str, cluster: int, event: str) -> None:
        """Repeats the command until it is acknowledged or takes effect, and awaits its event."""
        self.rig.until(lambda: self.attempt(f"{command} {cluster}").returncode == 0
                       or event in self.story(cluster))
        self.rig.until(lambda: event in self.story(cluster))

    def await_end(self, cluster: int, size: int = 1, log: str = "job.log") -> None:
        def has_ended() -> bool:
            stories = [self.story(cluster, proc, log) for proc in range(size)]
            if self.plan and self.plan.fault == "fail" and any(s.endswith("h") for s in stories):
                self.rig.attempt(f"condor_release {cluster}")
            return all(story.endswith(("T", "A")) for story in stories)

        self.rig.until(has_ended)

    def await_rest(self) -> None:
        """Waits until the queue is empty, and nothing of any job is left."""
        rig = self.rig

        def is_empty() -> bool:
            """One schedd has to give both answers: the next may list an ended job again."""
            schedd = rig.daemon("condor_schedd")
            if rig.insist("condor_q -af ClusterId"):
                return False
            self.history = self.ads("condor_history")
            return schedd is not None and schedd.is_alive()

        rig.until(is_empty)
        rig.until(lambda: not any((rig.dir / "execute").glob("dir_*")))
        rig.until(lambda: not any((rig.dir / "spool" / "jobs").glob("*/*")))
        rig.until(lambda: rig.insist("condor_status -af State Cpus") == "Unclaimed 1\n")

    # The promises

    def runs(self, tag: str) -> int:
        return len(self.user.lines(self.evidence / f"{tag}.runs"))

    def job(self, cluster: int, proc: int = 0) -> Ad:
        [ad] = [ad for ad in self.history if job_id(ad) == (cluster, proc)]
        return ad

    def check(self) -> None:
        ids = Counter(map(job_id, self.history))
        assert set(ids.values()) <= {1}, f"a job is twice in the history: {ids}"
        for number, (cluster, size) in self.submits.items():
            made = sorted(job_id(ad) for ad in self.history
                          if ad.get("Attempt") == number and "DAGManJobId" not in ad)
            if cluster or made:
                whole = [(cluster or made[0][0], proc) for proc in range(size)]
                assert made == whole, f"submit {number} of {whole} has left {made}"
        for ad in self.history:
            log = ad.get("SUBMIT_UserLog") or ad.get("UserLog") or ad["DAGManNodesLog"]
            story = self.story(*job_id(ad), log)
            assert SOUND_STORY.fullmatch(story), f"{log} tells of {job_id(ad)}: {story}"
            assert ad["JobStatus"] == {"T": COMPLETED, "A": REMOVED}[story[-1]]
        assert not self.user.exists(self.evidence / "overlaps"), "two runs of a job overlapped"
        for check in self.checks:
            check()

    def check_runs(self, tag: str, planned: int = 1) -> None:
        plan = self.plan
        may_lose_one = plan is not None and (
            plan.fault in ("power", "fail", "omit")
            or (plan.fault == "kill" and plan.role in RUN_KEEPERS))
        assert self.runs(tag) - planned in (0, may_lose_one), f"{tag} ran {self.runs(tag)} times"

    def check_outputs(self, tag: str, cluster: int, proc: int = 0) -> None:
        run = self.job(cluster, proc)["ExitCode"]
        assert run == self.runs(f"{tag}{proc}"), "the recorded run is not the last"
        assert self.user.lines(f"{tag}{proc}.out") == [f"run {run}"], "standard output is wrong"
        assert self.user.lines(f"{tag}{proc}.copy") == [*INPUT.splitlines(), f"run {run}"], (
            "an output is wrong")
        self.check_runs(f"{tag}{proc}")


def description(tag: str, lines: str, queue: int = 1) -> str:
    return f"executable = job.sh\nlog = job.log\ntag = {tag}\n{lines}\nqueue {queue}\n"


def first_start(stage: Stage) -> None:
    """A pool's very first start, and a change to its accounts."""
    stage.prepare({"job.sub": description("first", "arguments = first0")}, from_the_start=True)
    stage.rig.start()
    key = stage.rig.dir / "passwords.d" / "POOL"
    first_key = stage.rig.until(lambda: key.exists() and key.read_bytes())
    stage.rig.insist("condor_userprio -setfactor someone@example.org 77")
    stage.lower_curtain()
    stage.await_end(stage.submit("condor_submit {mark} job.sub", 1))

    def check() -> None:
        assert key.read_bytes() == first_key, "the signing key has changed"
        assert "77.00" in stage.rig.insist("condor_userprio -allusers"), "an edit is lost"
        stage.check_runs("first0")

    stage.checks.append(check)


def complete(stage: Stage) -> None:
    """Two jobs are matched, get their inputs, run on one claim, and return their outputs."""
    stage.prepare({"job.sub": description("sent", TRANSFERRING, 2)})
    cluster = stage.submit("condor_submit {mark} job.sub", 2)
    stage.await_end(cluster, 2)

    def check() -> None:
        for proc in range(2):
            stage.check_outputs("sent", cluster, proc)
        drafts = [name for name in os.listdir(stage.user.dir) if name.startswith(".")]
        assert not drafts, f"drafts are left: {drafts}"

    stage.checks.append(check)


def hold_and_remove(stage: Stage) -> None:
    """A running job is held, released, and removed when it runs again."""
    stage.prepare({"job.sub": description("held", "arguments = held0 sleep")})
    cluster = stage.submit("condor_submit {mark} job.sub", 1)
    stage.rig.until(lambda: stage.runs("held0") and "x" in stage.story(cluster))
    stage.order("condor_hold", cluster, "h")
    assert stage.rig.insist(f"condor_q {cluster} -af JobStatus") == f"{HELD}\n"
    runs = stage.runs("held0")
    stage.order("condor_release", cluster, "r")
    stage.rig.until(lambda: stage.runs("held0") > runs and "rx" in stage.story(cluster))
    stage.order("condor_rm", cluster, "A")

    def check() -> None:
        story = stage.story(cluster)
        assert [story.count(letter) for letter in "hrA"] == [1, 1, 1], story
        stage.check_runs("held0", planned=2)
        stage.user.out(f"flock -n {stage.evidence}/held0.lock true")  # no process is left

    stage.checks.append(check)


def spool(stage: Stage) -> None:
    """A job's inputs are spooled, and its outputs are fetched."""
    stage.prepare({"job.sub": description("spooled", TRANSFERRING)})
    cluster = stage.submit("condor_submit -spool {mark} job.sub", 1)
    folder = stage.rig.dir / "spool" / "jobs" / stage.user.account.name / str(cluster)
    stage.await_end(cluster, log=f"{folder}/0/_condor_log")
    stage.rig.until(lambda: stage.rig.attempt(f"condor_transfer_data {cluster}").returncode == 0
                    or not stage.rig.insist("condor_q -af ClusterId"))
    stage.checks.append(lambda: stage.check_outputs("spooled", cluster))


def workflow(stage: Stage) -> None:
    """A DAG's first node succeeds and its second fails, which leaves a rescue file."""
    stage.prepare({
        "node.sub": "executable = job.sh\narguments = $(JOB) $(how)\nqueue\n",
        "my.dag": """
            JOB A node.sub
            JOB B node.sub
            VARS A how="succeed"
            VARS B how="fail"
            SCRIPT POST A /bin/true
            PARENT A CHILD B
        """})
    cluster = stage.submit("condor_submit_dag -force {mark} my.dag", 1)
    stage.await_end(cluster, log="my.dag.dagman.log")

    def check() -> None:
        nodes = sorted((ad["ClusterId"], ad["DAGNodeName"], ad["ExitCode"])
                       for ad in stage.history if "DAGNodeName" in ad)
        assert [node[1:] for node in nodes] == [("A", 0), ("B", 1)], f"the nodes' jobs: {nodes}"
        assert stage.job(cluster).get("ExitCode") == 1, "the DAG's result is wrong"
        rescues = sorted(stage.user.dir.glob("my.dag.rescue???"))
        assert rescues and "DONE A" in stage.user.lines(rescues[-1]), "the rescue file is lost"
        stage.check_runs("A")
        stage.check_runs("B")

    stage.checks.append(check)


ACTS = {act.__name__: act for act in (first_start, complete, hold_and_remove, spool, workflow)}
