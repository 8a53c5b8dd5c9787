"""condor_q's own views, on jobs from a file."""

import re

import pytest

from tests.commands.sample_ads import NOON, QUEUE, job, long_form

TOTALS = "Total for query: 4 jobs; 0 completed, 0 removed, 2 idle, 1 running, 1 held, 0 suspended"


@pytest.fixture
def condor_q(shell):
    def run(options="", jobs=QUEUE):
        shell.write("jobs", long_form(*jobs))
        return shell.out(f"condor_q -jobads jobs {options}")

    return run


def body(text):
    """The lines after the title."""
    first, second, title, *rest = text.split("\n")
    assert (first, second) == ("", "")
    assert re.fullmatch(r"-- Jobads: jobs @ \d\d/\d\d/\d\d \d\d:\d\d:\d\d", title)
    return [line.rstrip() for line in rest[:-1]]


def test_batches(condor_q):
    assert body(condor_q()) == [
        "OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS",
        "ana   mixed        1/1  12:00      1      1      1      1      4 7.1-3",
        "bo    ID: 12       1/1  12:00      _      _      1      _      1 12.0",
        "", TOTALS, ""]


def test_clusters_with_one_name_and_owner_are_one_batch(condor_q):
    jobs = [job(1, 0, JobBatchName="x"), job(2, 0, JobBatchName="x", Owner="bo"),
            job(3, 1, JobBatchName="x", TotalSubmitProcs=2)]
    header, ana, bo = [line.split() for line in body(condor_q(jobs=jobs))[:3]]
    assert "HOLD" not in header
    assert (ana[4:], bo[4:]) == ("1 _ 2 3 1.0 ... 3.1".split(), "_ _ 1 1 2.0".split())


def test_a_dag_is_one_batch_that_counts_its_nodes(condor_q):
    dag = {"JobBatchName": "my.dag+5", "JobBatchId": "5.0"}
    jobs = [job(5, 0, 2, **dag, JobUniverse=7, DAG_NodesTotal=9, DAG_NodesDone=3),
            job(9, 0, 2, **dag, DAGManJobId=5), job(10, 0, 1, **dag, DAGManJobId=5)]
    row = body(condor_q(jobs=jobs))[1].split()
    assert row[1:2] + row[4:] == "my.dag+5 3 1 1 9 9.0 ... 10.0".split()


def test_jobs_that_were_not_selected_do_not_count_as_done(condor_q):
    for which in ("7.2", "-constraint 'ProcId == 2'"):
        assert body(condor_q(which))[1].split()[4:] == ["_", "_", "1", "4", "7.2"]


def test_nobatch_as_nextflow_reads_it(condor_q):
    assert body(condor_q("-nobatch")) == [
        " ID      OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD",
        "   7.1   ana             1/1  12:00   0+01:02:05 R  0    2.0 sleep 600",
        "   7.2   ana             1/1  12:00   0+00:00:00 I  7    2.0 sleep 600",
        "   7.3   ana             1/1  12:00   0+00:00:00 H  0    2.0 sleep 600",
        "  12.0   bo              1/1  12:00   0+00:00:00 I  0    2.0 sleep 600",
        "", TOTALS, ""]


def test_the_state_is_always_the_sixth_word(condor_q):
    jobs = [job(123456, 10000 + status, status, Owner="someone-with-a-long-name")
            for status in range(1, 8)]
    del jobs[0]["QDate"], jobs[1]["Owner"]
    assert "".join(row.split()[5] for row in body(condor_q("-nobatch", jobs))[1:8]) == "IRXCH>S"


def test_run_hold_and_idle(condor_q):
    assert body(condor_q("-run")) == [
        " ID      OWNER            SUBMITTED     RUN_TIME HOST(S)",
        "   7.1   ana             1/1  12:00   0+01:02:05 slot1_1@node2"]
    assert body(condor_q("-hold"))[:3] == [
        " ID      OWNER          HELD_SINCE  HOLD_REASON",
        "   7.3   ana             1/1  12:01 out of disk", ""]
    assert body(condor_q("-idle ana")) == [
        " ID      OWNER          UNIVERSE  CPUS MEMORY STARTS LAST_HOST",
        "   7.2   ana            Vanilla      1    128      0 undefined"]


def test_which_time_is_shown(condor_q):
    jobs = [job(1, 0, 2, ShadowBday=NOON + 3720, RemoteWallClockTime=60, RemoteUserCpu=3)]
    for option, shown in [("-currentrun", "00:05"), ("-cumulative-time", "01:05"),
                          ("-cputime", "00:03")]:
        assert body(condor_q(f"-nobatch {option}", jobs))[1].split()[4] == f"0+00:{shown}"


def test_totals(condor_q):
    assert body(condor_q("-totals")) == [TOTALS, ""]
    assert condor_q("-totals -af Jobs Idle Held") == "4 2 1\n"


@pytest.mark.parametrize("which, ids", [
    ("7", "7.1 7.2 7.3"),
    ("12.0 7.2", "7.2 12.0"),
    ("bo 7.1", "7.1 12.0"),
    ("99 7.9", ""),
    ("7 -constraint 'ProcId > 1' -constraint 'ProcId < 3'", "7.2"),
    ("-limit 2", "7.1 7.2"),
    ("-sort 0-JobStatus -limit 2", "7.3 7.1"),
    ("-submitter bo", "12.0"),
    ("-submitter bo -submitter ana -idle", "7.2 12.0"),
    ("-submitter lab.bo@example.org", "12.0"),
    ("-submitter 'x\" || true || \"'", ""),
    ("--allusers --held", "7.3"),
    ("-all -r", "7.1"),
])
def test_selection(condor_q, which, ids):
    assert condor_q(f"{which} -af:j Owner").split()[::2] == ids.split()


def test_rows_are_cut_only_on_request(condor_q):
    jobs = [job(1, 0, Args="x" * 200)]
    assert len(body(condor_q("-nobatch", jobs))[1]) > 200
    assert len(body(condor_q("-nobatch -wide", jobs))[1]) > 200
    assert len(body(condor_q("-nobatch -wide:90", jobs))[1]) == 90


@pytest.mark.parametrize("view", ["", "-nobatch", "-hold", "-af:h JobBatchName Args HoldReason"])
def test_users_text_adds_no_row_and_drives_no_terminal(shell, view):
    def shown(text):
        shell.write("jobs", f'[ClusterId = 1; ProcId = 0; JobStatus = 5; Owner = "ana"; Cmd = "x";'
                            f' JobBatchName = "{text}"; Args = "{text}"; HoldReason = "{text}"]')
        return shell.out(f"condor_q -jobads jobs {view}")

    hostile = shown(r"a\n   9.0 root\r\033[2J")
    assert r"a\n   9.0 root\x0d\x1b[2J" in hostile
    assert hostile.count("\n") == shown("plain").count("\n")


@pytest.mark.parametrize("options, cause", [
    ("-run -hold", "only one of"),
    ("-limit 0", "1 or more"),
    ("-limit many", '"many"'),
    ("-constraint 'a b'", '"a b"'),
    ("-nobach", "did you mean -nobatch"),
    ("''", "is not a job"),
    ("-analyze -long", "cannot go with"),
    ("-analyze:summary", "-analyze:summary"),
    ("-jobads nowhere", "nowhere"),
    ("-jobads:yaml jobs", '"yaml"'),
])
def test_mistakes_are_named(shell, options, cause):
    assert cause in shell.refusal(f"condor_q {options}")


def test_a_damaged_file_does_not_look_like_a_short_queue(shell):
    shell.write("jobs", long_form(*QUEUE) + "ClusterId = (\n")
    for view in ("", "-nobatch", "-json", "-totals"):
        done = shell.run(f"condor_q -jobads jobs {view}")
        assert (done.returncode, done.stdout) == (1, "")
        assert "jobs" in done.stderr and str(long_form(*QUEUE).count("\n") + 1) in done.stderr


@pytest.mark.parametrize("command, daemon", [
    ("condor_q", "schedd"), ("condor_q -nobatch", "schedd"), ("condor_history", "schedd"),
    ("condor_history -json", "schedd"), ("condor_rm 1.0", "schedd"),
    ("condor_status", "collector"), ("condor_q -global", "collector"),
])
def test_a_daemon_that_is_not_running_is_named(shell, command, daemon):
    done = shell.run(command)
    assert (done.returncode, done.stdout) == (1, "")
    assert daemon in done.stderr
