"""A DAG loses no node and submits none twice, whatever is killed and whenever."""

import collections
import os
import random
import signal
import time

import pytest

from tests.pool.dags import dagmen, node, nodes, prepare, run_dag, steps, story, submit_dag
from tests.support.user import HELD, RUNNING
from tests.support.waiting import eventually
from tests.support.wire import Connection

POOL_CONFIG = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"

SEEDS = [int(seed) for seed in os.environ.get("KUNTUR_DAG_SEEDS", "1 2").split()]


@pytest.fixture(autouse=True)
def node_files(user):
    prepare(user)


def test_held_dag_finds_what_its_nodes_did_meanwhile(user):
    user.write("stall-A")
    dag = submit_dag(user, steps("A", "B") + "PARENT A CHILD B\nSCRIPT POST A note.sh post\n")
    job = user.reaches(node("A"), RUNNING)["ClusterId"]
    user.out(f"condor_hold {dag}")
    eventually(lambda: not dagmen(user.pool))
    user.reaches(dag, HELD)
    user.out("rm stall-A")
    user.finishes(job)
    user.out(f"condor_release {dag}")
    assert user.finishes(dag)["ExitCode"] == 0
    assert user.lines("trace") == ["A", "post", "B"]


@pytest.mark.parametrize("earlier_status", [3, 4])
def test_dag_that_is_held_as_it_ends_does_not_run_again(user, earlier_status):
    user.script("wrapper.sh", f"""
        echo >> starts
        case $(wc -l < starts) in
            1) exit {earlier_status} ;;
            2) condor_dagman "$@"; condor_hold "$CONDOR_ID"; exec sleep 600 ;;
            *) exec condor_dagman "$@" ;;
        esac
    """)
    dag = submit_dag(user, steps("A"), "-dagman wrapper.sh")
    user.reaches(dag, HELD)
    user.out(f"condor_release {dag}")
    assert (user.finishes(dag)["ExitCode"], user.lines("trace")) == (0, ["A"])


@pytest.mark.parametrize("status", [3, 4])
def test_abort_that_has_dagman_restarted_goes_on_from_the_rescue_file(user, status):
    user.script("once.sh", f"[ -e tried ] || {{ touch tried; exit {status}; }}")
    dag = submit_dag(user, steps("A", "B") + "PARENT A CHILD B\nSCRIPT POST B once.sh\n"
                     f"ABORT-DAG-ON B {status}\n")
    assert (user.finishes(dag)["ExitCode"], user.lines("trace")) == (0, ["A", "B", "B"])


def test_new_dagman_job_recovers_by_the_lock_file_and_gives_up_on_a_lost_job(user):
    user.write("my.dag.lock", "9999 1 100\n")
    user.write("my.dag.nodes.log", """
        000 (900001.000.000) 2026-01-31 12:00:00 Job submitted from host: <h>
            DAG Node: A
        ...
        005 (900001.000.000) 2026-01-31 12:00:01 Job terminated.
        \t(1) Normal termination (return value 0)
        ...
        000 (900002.000.000) 2026-01-31 12:00:02 Job submitted from host: <h>
            DAG Node: B
        ...
    """)
    assert run_dag(user, steps("A", "B") + "PARENT A CHILD B\nRETRY B 1\n")["ExitCode"] == 0
    assert user.lines("trace") == ["B"] and "Retrying node B (retry #1 of 1)..." in story(user)


def test_new_watcher_of_a_log_ends_the_submit_of_the_old(user):
    log = f'Path="{user.dir}/nodes.log"\n'
    with Connection(user.pool, "schedd") as old, Connection(user.pool, "schedd") as new:
        assert "full path" in old.call("watch-log", 'Path="nodes.log"\n')
        old.call("watch-log", log)
        old.call("submit-begin")
        assert "Error" not in new.call("watch-log", log)
        assert "no submit" in old.call("submit-jobs", "Commit=true\n")


class RandomDag:
    """Each attempt's fate is settled beforehand, by a file fail-STAGE-NODE-RETRY."""

    def __init__(self, user, dice, size):
        self.parents = {}
        self.attempts = {}  # those that submit a job
        self.done = set()
        self.text = "CATEGORY ALL_NODES all\nMAXJOBS all 12\n"
        user.script("try.sh", 'echo "$1 $2 $3" >> trace; [ ! -e "fail-$1-$2-$3" ]')
        user.write("try.sub", "executable = try.sh\narguments = job $(JOB) $(RETRY)\nqueue\n")
        for number in range(size):
            self.add(user, dice, f"n{number}")

    def add(self, user, dice, name):
        parents = dice.sample(sorted(self.parents), min(len(self.parents), dice.randrange(3)))
        retries = dice.randint(1, 3)
        stages = [stage for stage in ("PRE", "job", "POST") if stage == "job" or dice.random() < .3]
        self.parents[name], self.attempts[name] = parents, []
        self.text += f"JOB {name} try.sub\nRETRY {name} {retries}\n"
        self.text += f"PARENT {' '.join(parents)} CHILD {name}\n" if parents else ""
        self.text += "".join(f"SCRIPT {stage} {name} try.sh {stage} $JOB $RETRY\n"
                             for stage in stages if stage != "job")
        for retry in range(retries + 1 if self.done.issuperset(parents) else 0):
            failing = [stage for stage in stages if dice.random() < 0.2]
            for stage in failing:
                user.write(f"fail-{stage}-{name}-{retry}")
            if "PRE" not in failing:
                self.attempts[name].append(retry)
                if stages[-1] not in failing:
                    self.done.add(name)
                    break


def hold_and_release(user, dag):
    user.run(f"condor_hold {dag}")
    user.run(f"condor_release {dag}")


def disturb(user, dag, dice):
    kind = dice.choice(["dagman", "dagman", "dagman", "vacate", "schedd", "agent", "hold"])
    if kind == "hold":
        hold_and_release(user, dag)
    elif kind == "schedd":
        eventually(lambda: user.pool.daemon("condor_schedd")).kill()
    elif kind == "agent":
        for process in user.pool.processes():
            if process.read("comm") == "condor_agent\n":
                process.kill()
    else:
        for dagman in dagmen(user.pool):
            dagman.kill(signal.SIGKILL if kind == "dagman" else signal.SIGTERM)
    return kind


@pytest.mark.parametrize("seed", SEEDS)
def test_random_dag_with_failures_and_kills(user, seed):
    dice = random.Random(seed)
    model = RandomDag(user, dice, 80)
    dag = submit_dag(user, model.text)
    log = user.dir / "my.dag.dagman.out"
    kills = collections.Counter()

    def submits():
        return log.read_text().count("Submitting") if log.exists() else 0

    def is_over():
        return user.exists("my.dag.metrics")

    while not is_over() and kills.total() < 8:
        goal = submits() + dice.randint(1, 6)
        eventually(lambda: submits() >= goal or is_over())
        time.sleep(dice.random() / 200)
        kind = disturb(user, dag, dice)
        kills[kind] += 1
        # The schedd waits ever longer to restart a job that keeps dying, unless it is released.
        if kind in ("dagman", "vacate") and kills["dagman"] + kills["vacate"] > 2:
            hold_and_release(user, dag)
    try:
        ad = user.finishes(dag)
    finally:
        print(kills, *story(user)[-40:], user.run("condor_q -dag -nobatch").stdout, sep="\n")

    assert (ad["DAG_NodesDone"], ad["ExitCode"]) == (len(model.done), int(len(model.done) < 80))
    attempts = {name: [] for name in model.attempts}
    for job in nodes(user, dag):
        attempts[job["DAGNodeName"]].append(job["DAGManNodeRetry"])
    assert attempts == model.attempts
    trace = [line.split()[1] for line in user.lines("trace")]
    last = {name: place for place, name in enumerate(trace)}
    for name in last:
        assert all(last[parent] < trace.index(name) for parent in model.parents[name]), name
    assert user.read("my.dag.lib.err") == ""
