"""Late materialisation: a cluster's jobs enter the queue as there is room for them."""

import sqlite3
from contextlib import closing

import pytest

from tests.pool.test_recovery import NO_BACKOFF, kill_daemon
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = NO_BACKOFF + """
MAX_JOBS_PER_SUBMISSION = 40
MAX_JOBS_PER_OWNER = 50
JOB_TRANSFORM_NAMES = Mark
JOB_TRANSFORM_Mark @=end
    REQUIREMENTS Marked =?= true
    EVALSET Double ProcId * 2
@end
SUBMIT_REQUIREMENT_NAMES = Modest
SUBMIT_REQUIREMENT_Modest = (TARGET.Size ?: 0) < 10
SUBMIT_REQUIREMENT_Modest_REASON = "too large"
"""

STUCK = SLEEPER + "requirements = false"
CLUSTER_SUBMIT, CLUSTER_REMOVE, PAUSED, RESUMED = 35, 36, 37, 38


def procs(user, cluster):
    return [int(proc) for proc, in user.rows(f"condor_q {cluster} -af ProcId")]


def has_procs(user, cluster, *wanted):
    eventually(lambda: procs(user, cluster) == list(wanted))


def test_each_job_runs_with_its_own_values_and_the_log_tells_the_whole(user):
    job = user.submit("executable = /bin/echo", "arguments = $(word) $(Step)",
                      "max_materialize = 1", "output = out.$(Process)",
                      "queue 2 word in a b", "word = c", "queue")
    assert user.out("condor_wait job.log") == "All jobs done.\n"
    assert "".join(user.read(f"out.{n}") for n in range(5)) == "a 0\na 1\nb 0\nb 1\nc 0\n"
    told = [(event.code, event.proc) for event in user.events(job) if event.code in (0, 5, 35, 36)]
    assert told == [(CLUSTER_SUBMIT, -1), *[(code, n) for n in range(5) for code in (0, 5)],
                    (CLUSTER_REMOVE, -1)]
    assert "Materialized 5 jobs from 5 items.\tComplete" in user.logs(job, CLUSTER_REMOVE).text
    assert {ad["TotalSubmitProcs"] for ad in user.all_finish(job, 5)} == {5}


def test_max_idle_counts_held_jobs_but_not_running_ones(user):
    job = user.submit(SLEEPER, "request_cpus = 8", "max_idle = 2", "queue 1000")
    eventually(lambda: user.statuses(job) == [RUNNING, RUNNING, IDLE, IDLE])
    user.out(f"condor_hold {job}.3")
    user.out(f"condor_rm {job}.0")
    eventually(lambda: user.statuses(job) == [RUNNING, RUNNING, HELD, IDLE])


def test_condor_q_counts_what_is_yet_to_come(user):
    user.write("job.sub", STUCK + "\nmax_materialize = 3\nqueue 10")
    heading, count = user.out("condor_submit job.sub").splitlines()
    job = int(count.split()[-1].rstrip("."))
    assert (heading, count) == ("Submitting job(s)", f"10 job(s) submitted to cluster {job}.")
    user.out(f"condor_rm {job}.0")
    has_procs(user, job, 1, 2, 3)
    assert user.rows("condor_q")[2][-5:] == ["1", "_", "3", "10", f"{job}.1-3"]
    assert user.run("condor_q").stderr.startswith("6 more job(s)")
    heading, row = user.rows("condor_q -factory")[1:]
    assert heading[3:] == "LIMIT PRESNT RUN IDLE HOLD NEXTID MODE TOTAL REASON".split()
    assert [row[0], *row[4:]] == f"{job}. 3 3 0 3 0 4 Norm 10".split()


def test_hold_release_and_removal_reach_the_dormant_jobs(user):
    job = user.submit(STUCK, "max_materialize = 1", "queue 5")
    user.out(f"condor_hold {job}")
    user.out(f"condor_rm {job}.0")
    has_procs(user, job)
    assert "via condor_hold" in user.logs(job, PAUSED).text
    kill_daemon(user, "condor_schedd")
    eventually(lambda: user.out("condor_q -factory -af JobMaterializePaused JobsPresent")
               == "1 0\n")
    user.out(["condor_release", "-constraint", "JobStatus == 5"])
    has_procs(user, job, 1)
    user.logs(job, RESUMED)
    user.out(f"condor_rm {job}")
    assert "Incomplete" in user.logs(job, CLUSTER_REMOVE).text
    assert len(user.history(job)) == 2 and user.out("condor_q -factory -af ClusterId") == ""


def test_release_of_a_cluster_that_was_submitted_on_hold_lets_all_of_it_run(user):
    job = user.submit("executable = /bin/true", "hold = true", "max_idle = 2", "queue 5")
    assert user.statuses(job) == [HELD, HELD]
    user.out(f"condor_release {job}")
    user.all_finish(job, 5)


@pytest.mark.parametrize("constraint, ends_it", [
    ("ProcId == 0", False), ('Word == "a"', False), ('Word =!= "b"', False),
    ("JobStatus == 1 && ProcId == 0", False), ('Team == "x"', True)])
def test_constraint_reaches_dormant_jobs_only_by_what_they_share(user, constraint, ends_it):
    job = user.submit(STUCK, '+Team = "x"', '+Word = "$(w)"', "max_idle = 1", "queue w in a b c")
    user.out(["condor_rm", "-constraint", constraint])
    if ends_it:
        user.logs(job, CLUSTER_REMOVE)
    else:
        has_procs(user, job, 1)


def test_edits_reach_jobs_that_come_later(user):
    job = user.submit(STUCK, "priority = $(Process)", "+Note = $(Process)", "max_idle = 0",
                      "queue 9")
    assert procs(user, job) == []
    user.out(f"condor_qedit {job} Note 77")
    user.out(f"condor_prio +10 {job}")
    kill_daemon(user, "condor_schedd")
    user.out(f"condor_qedit {job} JobMaterializeMaxIdle 2")
    eventually(lambda: user.out(f"condor_q {job} -af Note JobPrio") == "77 10\n77 11\n")
    for name in ("oWnEr", "JobMaterializeNextProcId"):
        assert "cannot be changed" in user.refusal(f"condor_qedit {job} {name} 5")


@pytest.mark.parametrize("line, reason", [
    ('+oWnEr = "root"', "cannot have another"), ('+OsUser = "root"', "cannot have another"),
    ("+JobUniverse = 9", "runs only"), ("+Size = 10", "too large")])
def test_fault_in_the_last_job_refuses_the_whole_submit(user, line, reason):
    user.write("job.sub", "\n".join([STUCK, "max_idle = 1", "arguments = $(Process)",
                                     "queue 5000", line, "queue"]))
    assert reason in user.refusal("condor_submit job.sub")
    assert user.out("condor_q -factory -af ClusterId") == ""


def test_site_rules_meet_each_job_as_it_is_made(user):
    job = user.submit(STUCK, "+Marked = true", "max_materialize = 1", "queue 3")
    user.out(f"condor_qedit {job} Size 10")
    user.out(f"condor_rm {job}.0")
    assert "too large" in user.logs(job, PAUSED).text
    assert "Errs" in user.out("condor_q -factory")
    user.out(f"condor_qedit {job} Size 1")
    user.out(f"condor_release {job}")
    eventually(lambda: user.rows(f"condor_q {job} -af ProcId Double") == [["1", "2"]])


def test_site_limits_bound_what_is_in_the_queue_and_not_the_submit(user):
    first = user.submit(STUCK, "queue 100", options="-factory")
    second = user.submit(STUCK, "queue 100", options="-factory")
    assert (len(procs(user, first)), len(procs(user, second))) == (40, 10)
    user.out(f"condor_rm {first}")
    has_procs(user, second, *range(40))


def test_no_job_is_lost_or_made_twice_across_crashes(user):
    padding = "x" * 1000  # so that the jobs fill several slices
    job = user.submit("executable = /bin/true", f"arguments = $(Process) {padding}",
                      "max_materialize = 7", "queue 150")
    for count in (20, 60, 100):
        user.logs(job, Ev.SUBMIT, count)
        kill_daemon(user, "condor_schedd")
    user.logs(job, CLUSTER_REMOVE)
    ads = user.all_finish(job, 150)
    assert [ad["Args"] for ad in ads] == [f"{n} {padding}" for n in range(150)]
    for code in (Ev.SUBMIT, Ev.TERMINATED):
        assert sorted(e.proc for e in user.events(job) if e.code == code) == list(range(150))


def test_factories_that_ended_or_were_refused_leave_nothing_in_the_store(own_pool):
    user = own_pool()
    many = [STUCK, "max_idle = 0", "arguments = $(Process)", "queue 5000"]
    user.write("bad.sub", "\n".join([*many, "+JobUniverse = 9", "queue"]))
    user.refusal("condor_submit bad.sub")
    job = user.submit(*many)
    user.out(f"condor_rm {job}")
    user.logs(job, CLUSTER_REMOVE)
    user.pool.stop()
    with closing(sqlite3.connect(user.pool.dir / "spool" / "job_queue.db")) as queue:
        for table in ("clusters", "factories", "dormant"):
            assert queue.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


def test_only_its_owner_commands_a_factory(alice, bob):
    job = alice.submit(STUCK, "max_idle = 0", "queue 2")
    for command in (f"condor_rm {job}", f"condor_hold {job}", f"condor_qedit {job} Args 1"):
        assert bob.run(command).returncode == 1
    assert alice.rows("condor_q -factory -af JobMaterializePaused Args") == [["0", "600"]]
