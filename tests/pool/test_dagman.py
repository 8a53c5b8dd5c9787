"""Workflows: what each command of the language does, and the files that a run leaves."""

import json
import re

import pytest

from tests.pool.dags import node, nodes, prepare, queued, run_dag, steps, story, submit_dag
from tests.support.user import COMPLETED, HELD, REMOVED, RUNNING, User
from tests.support.waiting import eventually

POOL_CONFIG = """
DAGMAN_MAX_JOBS_IDLE = 3
SUBMIT_REQUIREMENT_NAMES = Polite
SUBMIT_REQUIREMENT_Polite = Rude isnt true
SUBMIT_REQUIREMENT_Polite_REASON = "be polite"
"""


@pytest.fixture(autouse=True)
def node_files(user):
    prepare(user)


def test_parents_run_before_children_and_the_files_tell_of_it(user):
    ad = run_dag(user, steps(*"DCBA") + "PARENT A CHILD B C\nPARENT B C CHILD D\nDOT my.dot\n"
                 "SCRIPT PRE A /bin/true\nSCRIPT POST A /bin/true\nJOBSTATE_LOG states\n")
    dag, jobs = ad["ClusterId"], nodes(user, ad["ClusterId"])
    assert (ad["ExitCode"], ad["DAG_NodesTotal"], ad["DAG_NodesDone"]) == (0, 4, 4)
    assert "".join(user.lines("trace")) in ("ABCD", "ACBD")
    assert (jobs[-1]["DAGParentNodeNames"], jobs[-1]["JobBatchName"]) == ("B,C", f"my.dag+{dag}")
    first = jobs[0]["ClusterId"]
    assert [re.sub(r" \{.*", "", line) for line in story(user) if " A" in line][:9] == [
        "Running PRE script of Node A...",
        "PRE Script of node A completed successfully.",
        "Submitting HTCondor Node A job(s)...",
        *(f"Event: ULOG_{kind} for HTCondor Node A ({first}.0.0)"
          for kind in ("SUBMIT", "EXECUTE", "JOB_TERMINATED")),
        f"Node A job proc ({first}.0.0) completed successfully.",
        "Node A job completed",
        "Running POST script of Node A..."]
    assert re.fullmatch(rf"\*{{4}} condor_scheduniv_exec.{dag}.0 \(condor_DAGMAN\) pid \d+ "
                        "EXITING WITH STATUS 0", story(user)[-1])
    heading = max(i for i, line in enumerate(story(user)) if "Un-Ready" in line)
    assert story(user)[heading + 2].split() == list("40000000")
    assert [event.code for event in user.events(first, "my.dag.nodes.log")] == [0, 1, 5, 16]
    assert [line.split()[2] for line in user.lines("states") if line.split()[1] == "A"] == [
        "PRE_SCRIPT_STARTED", "PRE_SCRIPT_SUCCESS", "SUBMIT", "EXECUTE", "JOB_TERMINATED",
        "JOB_SUCCESS", "POST_SCRIPT_STARTED", "POST_SCRIPT_TERMINATED", "POST_SCRIPT_SUCCESS"]
    metrics = json.loads(user.read("my.dag.metrics"))
    assert (metrics["jobs_succeeded"], metrics["total_jobs"], metrics["dagman_id"]) == (
        4, 4, str(dag))
    assert '"B" -> "D";' in user.read("my.dot")
    assert not user.exists("my.dag.lock") and not user.exists("my.dag.rescue001")


def test_variables_and_names_reach_the_job_as_written(user):
    user.script("sub/show.sh", 'printf "[%s]" "$@" >> ../trace; echo >> ../trace')
    user.write("sub/show.sub", """
        executable = show.sh
        early = file
        late = file
        arguments = "$(early) $(late) '$(text)' '$(JOB)'"
        queue
    """)
    ad = run_dag(user, r"""
        JOB $(odd)%s show.sub DIR sub
        VARS ALL_NODES text="first" early="dag"
        VARS $(odd)%s APPEND late="dag" text="a \"\"b\"\" c\\" My.Size="3"
        PRIORITY $(odd)%s 4
    """, "-priority 10 -batch-name 'my work'")
    assert user.lines("trace") == ['[file][dag][a "b" c\\][$(odd)%s]']
    job, = nodes(user, ad["ClusterId"])
    assert [job[name] for name in ("DAGNodeName", "Size", "JobPrio", "JobBatchName")] == [
        "$(odd)%s", 3, 14, "my work"]


def test_scripts_get_their_macros_and_decide_the_node(user):
    user.script("exit.sh", "echo said $1; exit $1")
    user.script("twice.sh", "echo again >> twice; [ $(wc -l < twice) = 2 ] || exit 4")
    ad = run_dag(user, steps("broken", "skipped") + """
JOB many {
    executable = exit.sh
    arguments = $(code)
    queue code in 0, 3, 3
}
JOB nothing none.sub NOOP
TOLERANCE many 0 WAIT
SCRIPT POST many note.sh $NODE $RETURN $JOB_COUNT $EXIT_CODE_LIST $EXIT_CODE_COUNTS $SUCCESS x$JOB
SCRIPT DEFER 4 0 POST nothing twice.sh
SCRIPT DEBUG said.txt STDOUT PRE broken exit.sh 1
SCRIPT POST broken note.sh $JOB $RETURN $PRE_SCRIPT_RETURN
SCRIPT PRE skipped exit.sh 9
PRE_SKIP skipped 9
PARENT many CHILD broken
PARENT broken CHILD skipped nothing
""", "-AlwaysRunPost")
    assert (ad["ExitCode"], ad["DAG_NodesDone"]) == (0, 4)
    assert user.lines("trace") == ["many 3 3 0,3,3 0:1,3:2 False x$JOB", "broken -1004 1"]
    assert len(user.lines("twice")) == 2
    assert user.lines("said.txt")[1:] == ["said 1"] and "Node=broken" in user.read("said.txt")


def test_failure_is_explained_and_a_second_submit_goes_on_from_it(user):
    user.write("fail-B")
    user.write("quick.conf", "DAGMAN_MAX_SUBMIT_ATTEMPTS = 1\n")
    ad = run_dag(user, steps(*"ABCDEF") + """
JOB late late.sub
PARENT A CHILD B
PARENT B CHILD C
RETRY B 2
SCRIPT PRE D absent.sh
VARS E +Rude="true"
CONFIG quick.conf
NODE_STATUS_FILE status
""")
    assert [ad[name] for name in ("ExitCode", "DAG_Status", "DAG_NodesFutile")] == [1, 2, 1]
    assert sorted(user.lines("trace")) == list("ABBBF")
    report = "\n".join(story(user)).split("ERROR: the following job(s) failed:")[1]
    assert re.findall("Node Name: (.*)", report) == ["B", "D", "E", "late"]
    for cause in ("failed with status 7 (after 2 node retries)", f"Error File: {user.dir}/B.err",
                  "cannot run absent.sh", "be polite", "cannot open late.sub"):
        assert cause in report
    status = user.rows("condor_status -ads:new status -af Node NodeStatus RetryCount")
    assert ["B", "6", "2"] in status and ["C", "7", "0"] in status
    assert "# Nodes premarked DONE: 2" in user.lines("my.dag.rescue001")

    user.out("rm fail-B trace")
    user.write("late.sub", user.read("step.sub"))
    assert run_dag(user, user.read("my.dag").replace("absent.sh", "/bin/true").replace(
        '"true"', '"false"'))["ExitCode"] == 0
    assert sorted(user.lines("trace")) == [*"BCDE", "late"]


def test_save_point_starts_a_later_run_there(user):
    text = steps(*"ABC") + "PARENT A CHILD B\nPARENT B CHILD C\nSAVE_POINT_FILE B\n"
    run_dag(user, text)
    run_dag(user, text, "-load_save B-my.dag.save")
    assert user.lines("trace") == list("ABCBC")


def test_subdag_has_its_own_dagman_and_its_retry_goes_on_from_its_rescue_file(user):
    user.write("in/inner.dag", "JOB X step.sub DIR ..\nJOB Y step.sub DIR ..\nPARENT X CHILD Y\n"
               "SCRIPT PRE Y once.sh\n")
    user.script("once.sh", "[ -e tried ] || { touch tried; exit 1; }")
    user.write("stall-Y")
    dag = submit_dag(user, "SUBDAG EXTERNAL sub inner.dag DIR in\nRETRY sub 1\nPRIORITY sub 5\n")
    assert user.reaches(node("Y"), RUNNING)["JobPrio"] == 5
    tree = user.out(f"condor_q -dag -nobatch {dag}")
    (outer, sub), (inner, y) = re.findall(r"^(.*)\|-(\w+)", tree, re.MULTILINE)
    assert (sub, y, len(inner)) == ("sub", "Y", len(outer) + 1)
    row = user.rows(f"condor_q {dag}")[2]
    assert row[1] == f"my.dag+{dag}" and row[4:8] == ["_", "2", "_", "1"]
    user.out("rm stall-Y")
    assert user.finishes(dag)["ExitCode"] == 0
    assert user.lines("trace") == ["X", "Y"] and len(nodes(user, dag)) == 2


def test_abort_removes_the_others_and_a_service_ends_with_its_dag(user):
    user.write("fail-A")
    ad = run_dag(user, "JOB slow sleep.sub\n" + steps("A") + "ABORT-DAG-ON A 7 RETURN 2\n")
    assert (ad["ExitCode"], ad["DAG_Status"]) == (2, 3)
    assert run_dag(user, "SERVICE watch sleep.sub\n" + steps("B"), "-f -maxjobs 1")["ExitCode"] == 0
    assert user.finishes(node("watch"))["JobStatus"] == REMOVED
    assert user.finishes(node("slow"))["JobStatus"] == REMOVED
    assert user.exists("my.dag.rescue001.old")


def test_removal_runs_the_final_node_and_leaves_a_rescue_file(user):
    dag = submit_dag(user, steps("A") + "JOB B sleep.sub\nPARENT A CHILD B\nFINAL tidy step.sub\n"
                     "SCRIPT PRE tidy note.sh status $DAG_STATUS\n")
    user.reaches(node("B"), RUNNING)
    assert "is running" in user.refusal("condor_submit_dag -f my.dag")
    user.out(f"condor_rm {dag}")
    assert user.finishes(dag)["JobStatus"] == REMOVED
    assert [job["JobStatus"] for job in nodes(user, dag)] == [COMPLETED, REMOVED, COMPLETED]
    assert user.lines("trace") == ["A", "status 4", "tidy"]
    assert [line for line in user.lines("my.dag.rescue001") if line[:4] == "DONE"] == ["DONE A"]


def test_removal_ends_a_final_node_that_has_begun(user):
    dag = submit_dag(user, steps("A") + "FINAL tidy sleep.sub\n")
    tidy = user.reaches(node("tidy"), RUNNING)["ClusterId"]
    user.out(f"condor_rm {dag}")
    assert user.finishes(dag)["JobStatus"] == user.finishes(tidy)["JobStatus"] == REMOVED
    assert "DONE A" in user.lines("my.dag.rescue001")


def test_final_node_runs_when_the_nodes_are_removed_along_with_their_dag(user):
    dag = submit_dag(user, "JOB A sleep.sub\nFINAL tidy step.sub\n"
                     'SCRIPT PRE tidy note.sh status $DAG_STATUS\nVARS A requirements="false"\n')
    eventually(lambda: queued(user, dag))
    user.out(f"condor_rm -constraint 'DAGManJobId =?= {dag} || ClusterId == {dag}'")
    user.finishes(dag)
    assert user.lines("trace") == ["status 4", "tidy"]


def test_dag_that_waits_in_the_queue_is_not_submitted_again(user):
    dag = submit_dag(user, steps("A"), "-append hold=true")
    for again in ("-f my.dag", f"-update_submit {user.dir}/./my.dag"):
        assert f"my.dag is held as job {dag};" in user.refusal(f"condor_submit_dag {again}")
    user.out(f"condor_release {dag}")
    user.finishes(dag)
    run_dag(user, steps("A"), "-f")
    assert user.lines("trace") == ["A", "A"]


@pytest.mark.parametrize("env, line, options, most", [
    ("", "", "", 3),
    ("_CONDOR_DAGMAN_MAX_JOBS_IDLE=2", "", "", 2),
    ("_CONDOR_DAGMAN_MAX_JOBS_IDLE=2", "CONFIG own.conf", "", 4),
    ("", "CONFIG own.conf", "-MAXIDLE 1", 1),
])
def test_throttle_comes_from_pool_environment_file_or_option(user, env, line, options, most):
    user.write("own.conf", "DAGMAN_MAX_JOBS_IDLE = 4\n")
    user.write("idle.sub", "executable = /bin/true\nrequirements = false\nqueue\n")
    user.write("my.dag", "".join(f"JOB n{i} idle.sub\n" for i in range(6)) + line)
    dag = user.submitted(f"env {env} condor_submit_dag {options} my.dag")
    eventually(lambda: len(queued(user, dag)) >= most)
    user.out(f"condor_rm {dag}")
    user.finishes(dag)
    assert sum(line.startswith("Submitting") for line in story(user)) == most


def test_halt_file_lets_running_nodes_finish_and_starts_no_more(user):
    user.write("stall-A")
    dag = submit_dag(user, steps("A", "B") + "PARENT A CHILD B\n")
    user.reaches(node("A"), RUNNING)
    user.write("my.dag.halt")
    user.out("rm stall-A")
    ad = user.finishes(dag)
    assert (ad["ExitCode"], ad["DAG_Status"], user.lines("trace")) == (1, 6, ["A"])
    assert run_dag(user, user.read("my.dag"))["ExitCode"] == 0
    assert user.lines("trace") == ["A", "B"]


def test_missing_input_holds_the_job_and_a_repair_lets_the_dag_go_on(user):
    dag = submit_dag(user, steps("B") + """
JOB A {
    executable = /bin/cat
    arguments = data
    transfer_input_files = data
    should_transfer_files = yes
}
SCRIPT HOLD A note.sh held $JOB
PARENT A CHILD B
""")
    assert user.reaches(node("A"), HELD)["HoldReasonCode"] == 13
    eventually(lambda: user.lines("trace"))
    user.write("data")
    user.out(f"condor_release {node('A')}")
    assert user.finishes(dag)["ExitCode"] == 0
    assert user.lines("trace") == ["held A", "B"]


def test_retry_keeps_a_memory_request_that_was_raised(user):
    user.write("fail-A")
    user.write("stall-A")
    dag = submit_dag(user, steps("A") + 'RETRY A 2\nVARS A request_memory="100"\n')
    user.reaches(node("A"), RUNNING)
    user.out(f"condor_qedit {node('A')} RequestMemory 700")
    user.out("rm stall-A")
    user.finishes(dag)
    assert [job["RequestMemory"] for job in nodes(user, dag)] == [700, 700, 700]


def test_node_that_makes_its_jobs_late_ends_with_the_last(user):
    user.write("late.sub",
               "executable = note.sh\narguments = $(Step)\nmax_materialize = 1\nqueue 3")
    ad = run_dag(user, "JOB A late.sub\n" + steps("B") + "PARENT A CHILD B\n")
    assert (ad["ExitCode"], user.lines("trace")) == (0, list("012B"))


def test_several_files_run_in_their_own_folders_with_their_environment(user):
    for folder in "ab":
        user.script(f"{folder}/env.sh", 'echo "$GOT $SET" > seen')
        user.write(f"{folder}/x.dag", "JOB A none NOOP\nSCRIPT PRE A env.sh\nENV GET GOT\n"
                   'ENV SET SET=two "words"\nSET_JOB_ATTR Mark = 17\n')
    ad = user.finishes(user.submitted("env GOT=1 condor_submit_dag -usedagdir a/x.dag b/x.dag"))
    assert (ad["ExitCode"], ad["Mark"]) == (0, 17)
    assert user.lines("a/seen") == user.lines("b/seen") == ['1 two "words"']
    assert "DAG Node: 1.A" in user.read("a/x.dag.nodes.log")


def test_dagman_as_pegasus_starts_it(user):
    user.write("my.dag", steps("A"))
    user.script("wrapper.sh", 'echo wrapped > "$_CONDOR_DAGMAN_LOG"; exec condor_dagman "$@"')
    job = user.submit("""
        universe = scheduler
        executable = wrapper.sh
        getenv = true
        environment = _CONDOR_DAGMAN_LOG=other.out;_CONDOR_MAX_DAGMAN_LOG=0
        arguments = -p 0 -f -l . -Notification never -Debug 3 -Lockfile my.dag.lock -Dag my.dag \\
            -AllowVersionMismatch -AutoRescue 1 -DoRescueFrom 0 -Suppress_notification -MaxPre 1 \\
            -do_recurse
        queue
    """)
    assert user.finishes(job)["ExitCode"] == 0
    assert user.lines("trace") == ["A"] and "EXITING WITH STATUS 0" in user.read("other.out")


def test_dag_in_a_system_pool_runs_as_its_owner(system_pool):
    alice = User(system_pool, system_pool.site.alice)
    prepare(alice)
    ad = run_dag(alice, steps("A") + "SCRIPT PRE A /bin/touch made\n")
    assert (ad["ExitCode"], nodes(alice, ad["ClusterId"])[0]["Owner"]) == (0, alice.account.name)
    assert (alice.dir / "made").stat().st_uid == alice.account.uid
