"""Daemons that die or are stopped: no job is lost, and none ends twice."""

import os
import random
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.support.pool import Pool, static_slots
from tests.support.processes import Process
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, Ev, User
from tests.support.waiting import eventually, stays
from tests.support.wire import Connection

NO_BACKOFF = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"

WAITER = "echo $$ >> starts; until [ -e go ]; do sleep 0.05; done; exit 7"


def start_waiter(user, *lines):
    """Returns the cluster of a job that runs until the file `go` exists, and its process."""
    user.script("wait.sh", WAITER)
    job = user.submit("executable = wait.sh", *lines, "queue")
    user.logs(job, Ev.EXECUTE)
    return job, Process.find(int(eventually(lambda: user.lines("starts"))[0]))


def children_of_warm_parent(user, name):
    family = user.pool.processes()
    parents = {p.pid for p in family if p.name() == name}
    return [p for p in family if p.parent in parents and p.read("comm").strip() == name]


def kill_daemon(user, name):
    old = eventually(lambda: user.pool.daemon(name))
    old.kill()
    eventually(lambda: user.pool.daemon(name) not in (None, old))


@pytest.mark.parametrize("daemon", ["router", "collector", "negotiator", "schedd"])
def test_dead_daemon_is_restarted_with_no_job_disturbed(own_pool, daemon):
    user = own_pool()
    job, _ = start_waiter(user)
    waiting = user.submit(SLEEPER, "requirements = false", "queue 3", "hold = true", "queue")
    kill_daemon(user, f"condor_{daemon}")
    assert user.statuses() == [RUNNING, IDLE, IDLE, IDLE, HELD]
    later = user.submit("executable = /bin/true", "queue")
    assert later > waiting and user.finishes(later)["ExitCode"] == 0
    eventually(lambda: {"Collector", "DaemonMaster", "Machine", "Negotiator", "Scheduler", "StartD"}
               <= set(user.out("condor_status -any -af MyType").split()))
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 7
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
    assert len(user.lines("starts")) == 1


def test_job_that_ends_while_its_schedd_is_dead_is_recorded(own_pool):
    user = own_pool()
    job, process = start_waiter(user)
    master = user.pool.master()
    master.kill(signal.SIGSTOP)
    user.pool.daemon("condor_schedd").kill()
    user.write("go")
    eventually(lambda: not process.is_alive())
    master.kill(signal.SIGCONT)
    assert user.finishes(job)["ExitCode"] == 7
    assert [e.code for e in user.events(job) if e.code != Ev.IMAGE_SIZE] == [
        Ev.SUBMIT, Ev.EXECUTE, Ev.RECONNECTED, Ev.TERMINATED]


def test_new_master_leaves_a_stalled_startds_jobs_alone_and_starts_once_that_is_gone(own_pool):
    user = own_pool()
    job, process = start_waiter(user)
    family, startd = user.pool.processes(), user.pool.daemon("condor_startd")
    [parent] = [one for one in family if one.parent == startd.pid]
    sandboxes = list((user.pool.dir / "execute").iterdir())
    master = user.pool.master()
    others = [one for one in family if one.parent == master.pid and one.pid != startd.pid]
    startd.kill(signal.SIGSTOP)
    try:
        master.kill()
        eventually(lambda: not any(one.is_alive() for one in (master, *others)))
        assert "condor_startd cannot start" in user.pool.admin.refusal("condor_master")
        assert f"process {parent.pid}, an earlier condor_starter" in user.pool.log("StartLog")
        assert process.is_alive() and list((user.pool.dir / "execute").iterdir()) == sandboxes
    finally:
        startd.kill(signal.SIGCONT)
    eventually(lambda: not any(one.is_alive() for one in family))
    user.pool.start()
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 7 and Ev.HELD not in user.life(job)


def test_starter_gets_a_new_shadow(own_pool):
    user = own_pool()
    job, process = start_waiter(user)
    [shadow] = children_of_warm_parent(user, "condor_shadow")
    shadow.kill()
    user.logs(job, Ev.RECONNECTED)
    assert process.is_alive()
    user.write("go")
    assert user.finishes(job)["NumJobStarts"] == 1


@pytest.mark.parametrize("victim", ["starter", "warm parent", "startd"])
def test_job_dies_with_its_execute_side_before_it_runs_again(own_pool, victim):
    user = own_pool()
    job, process = start_waiter(user)
    [starter] = children_of_warm_parent(user, "condor_starter")
    {"starter": starter, "warm parent": Process.find(starter.parent),
     "startd": user.pool.daemon("condor_startd")}[victim].kill()
    eventually(lambda: len(user.lines("starts")) == 2)
    assert not process.is_alive()
    user.write("go")
    assert user.finishes(job)["NumJobStarts"] == 2
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]
    eventually(lambda: os.listdir(user.pool.dir / "execute") == [])


def test_job_is_killed_when_its_lease_runs_out(own_pool):
    user = own_pool()
    job, process = start_waiter(user, "+JobLeaseDuration = 2")
    schedd = user.pool.daemon("condor_schedd")
    [shadow] = children_of_warm_parent(user, "condor_shadow")
    schedd.kill(signal.SIGSTOP)
    shadow.kill(signal.SIGSTOP)
    eventually(lambda: not process.is_alive())
    schedd.kill(signal.SIGCONT)
    user.write("go")
    assert user.finishes(job)["NumJobStarts"] == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT, signal.SIGKILL])
def test_stopping_the_master_leaves_no_process_and_keeps_the_queue(own_pool, number):
    user = own_pool()
    user.script("job.sh", """
        trap 'echo asked > notice; exit' TERM
        (setsid sleep 600 &)
        echo $$ >> starts
        until [ -e go ]; do sleep 0.05; done
    """)
    job = user.submit("executable = job.sh", "queue", "hold = true", "queue")
    user.logs(job, Ev.EXECUTE)
    eventually(lambda: user.lines("starts"))
    user.pool.stop(number)
    assert user.exists("notice") == (number == signal.SIGTERM)
    assert "condor_master" in user.refusal("condor_q")
    user.write("go")
    user.pool.start()
    assert user.finishes(f"{job}.0")["NumJobStarts"] == 2
    assert user.statuses() == [HELD]
    assert user.life(job)[2:] == [Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]
    assert user.submit(SLEEPER, "queue") == job + 1


def test_every_job_ends_once_however_often_the_submit_side_is_killed(own_pool):
    seed, count = 20261225, 300
    dice = random.Random(seed)
    user = own_pool(static_slots(4) + NO_BACKOFF)
    user.script("job.sh", "echo $1 >> ran; sleep 0.02")
    job = user.submit("executable = job.sh", "arguments = $(Process)", f"queue {count}")
    for milestone in sorted(dice.sample(range(count), 25)):
        eventually(lambda: len(user.lines("ran")) >= milestone)
        victims = [p for p in user.pool.processes()
                   if p.name() in ("condor_schedd", "condor_shadow")]
        if victims:
            dice.choice(victims).kill()
    ads = user.all_finish(job, count)
    assert {(ad["ExitCode"], ad["NumJobStarts"]) for ad in ads} == {(0, 1)}
    assert sorted(map(int, user.lines("ran"))) == list(range(count))
    stories = {proc: [] for proc in range(count)}
    for event in user.events(job):
        if event.code not in (Ev.DISCONNECTED, Ev.RECONNECTED, Ev.IMAGE_SIZE):
            stories[event.proc].append(event.code)
    assert Counter(map(tuple, stories.values())) == {(Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED): count}


def test_half_sent_submit_is_gone_after_a_crash(own_pool):
    user = own_pool()
    with Connection(user.pool, "schedd") as schedd:
        schedd.call("submit-begin")
        assert "Error" not in schedd.call("submit-jobs", body="JobStatus=5\nJobUniverse=5\n\n\n\n")
        kill_daemon(user, "condor_schedd")
    assert user.queue() == []
    user.pool.stop()
    with closing(sqlite3.connect(user.pool.dir / "spool" / "job_queue.db")) as store:
        assert store.execute("SELECT count(*) FROM jobs").fetchall() == [(0,)]


def test_missing_newer_or_damaged_queue_stops_the_start_and_is_left_alone(own_pool):
    user = own_pool()
    job = user.submit(SLEEPER, "hold = true", "queue")
    user.pool.stop()
    path = user.pool.dir / "spool" / "job_queue.db"
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    sound = path.read_bytes()
    newer = sound[:60] + (99).to_bytes(4, "big") + sound[64:]
    for contents, cause in [(b"", "missing or empty"), (newer, "format 99"),
                            (b"x" * len(sound), "not a database")]:
        path.write_bytes(contents)
        assert cause in user.pool.admin.refusal("condor_master")
        assert path.read_bytes() == contents
    path.write_bytes(sound)
    user.pool.start()
    assert user.statuses(job) == [HELD]


def test_second_schedd_on_one_spool_is_turned_away(user):
    job = user.submit(SLEEPER, "hold = true", "queue")
    second = Pool(f"DAEMON_LIST = MASTER SCHEDD COLLECTOR\nSCHEDD.SPOOL = {user.pool.dir}/spool")
    try:
        said = second.admin.refusal(f"condor_master -pidfile {second.dir}/master.pid")
    finally:
        second.__exit__()
    assert "another schedd is using" in said and user.statuses(job) == [HELD]


def test_finished_jobs_wait_in_the_store_while_the_history_is_unwritable(own_pool):
    user = own_pool()
    blocker = user.pool.admin.mkdir("spool/history.1.db")
    job = user.submit("executable = /bin/true", "queue 3")
    eventually(lambda: "wait for the history" in user.pool.log("SchedLog"))
    assert "cannot read the history" in user.refusal("condor_history")
    blocker.rmdir()
    kill_daemon(user, "condor_schedd")
    user.all_finish(job, 3)


def test_full_history_files_are_dropped_whole(own_pool):
    user = own_pool("MAX_HISTORY_LOG = 100000\nMAX_HISTORY_ROTATIONS = 1")
    clusters = []
    for _ in range(4):
        clusters.append(user.submit(SLEEPER, "hold = true", "queue 1500"))
        user.out(f"condor_rm {clusters[-1]}")
        eventually(lambda: not user.statuses())
        user.out("condor_history -limit 1")
    found = [tuple(map(int, row)) for row in user.rows("condor_history -af ClusterId ProcId")]
    assert found[0] == (clusters[-1], 1499) and found == sorted(set(found), reverse=True)
    assert clusters[0] not in {cluster for cluster, _ in found}
    assert user.rows("condor_history -forwards -af ClusterId ProcId")[::-1] == [
        [str(cluster), str(proc)] for cluster, proc in found]
    assert len(list((user.pool.dir / "spool").glob("history.*.db"))) == 2


def test_log_that_cannot_be_written_holds_up_no_job(own_pool):
    user = own_pool()
    job, _ = start_waiter(user)
    (user.dir / "job.log").unlink()
    os.mkfifo(user.dir / "job.log")
    user.account.own(user.dir / "job.log")
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 7
    assert "job.log is not a regular file" in user.pool.log("SchedLog")


def test_job_stays_until_its_event_is_written_unless_forced(own_pool):
    user = own_pool()
    job = user.submit(SLEEPER, "hold = true", "queue 2")
    agents = eventually(lambda: user.submit(SLEEPER, "hold = true", "queue") and [
        p for p in user.pool.processes() if p.read("comm") == "condor_agent\n"])
    agents[0].kill(signal.SIGSTOP)
    user.out(f"condor_rm {job}")
    stays(lambda: len(user.statuses(job)) == 2, seconds=0.5)
    user.out(f"condor_rm -forcex {job}.0")
    user.finishes(f"{job}.0")
    agents[0].kill()
    user.finishes(f"{job}.1")
    assert user.life(job) == [Ev.SUBMIT] * 2 + [Ev.ABORTED] * 2


def test_job_under_a_stalled_starter_is_dead_before_it_runs_again(own_pool):
    user = own_pool()
    user.script("job.sh", """
        [ -e first ] && { test ! -e /proc/$(cat first)/cwd; exit; }
        echo $$ > first; until [ -e go ]; do sleep 0.05; done; kill -STOP $PPID; exec sleep 600
    """)
    job = user.submit("executable = job.sh", "+JobLeaseDuration = 2", "queue")
    user.logs(job, Ev.EXECUTE)
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 0
    assert "lease" in user.logs(job, Ev.RECONNECT_FAILED).text


def test_job_that_is_terminated_with_its_whole_host_runs_again(own_pool):
    user = own_pool()
    job, process = start_waiter(user)
    starter = Process.find(process.parent)
    starter.kill(signal.SIGSTOP)
    process.kill(signal.SIGTERM)
    starter.kill(signal.SIGTERM)
    starter.kill(signal.SIGCONT)
    user.logs(job, Ev.EXECUTE, times=2)
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 7


def test_removal_just_after_a_restart_still_asks_the_job_to_exit(own_pool):
    user = own_pool()
    user.script("job.sh", "trap 'touch asked; exit' TERM; echo $PPID > starter; sleep 600 & wait")
    job = user.submit("executable = job.sh", "queue")
    user.logs(job, Ev.EXECUTE)
    starter = Process.find(int(eventually(lambda: user.lines("starter"))[0]))
    starter.kill(signal.SIGSTOP)
    kill_daemon(user, "condor_schedd")
    user.out(f"condor_rm {job}")
    starter.kill(signal.SIGCONT)
    user.finishes(job)
    assert user.exists("asked")


def test_request_that_was_given_up_is_not_carried_out_later(own_pool):
    user = own_pool()
    job = user.submit(SLEEPER, "hold = true", "queue")
    schedd = user.pool.daemon("condor_schedd")
    schedd.kill(signal.SIGSTOP)
    assert "did not answer" in user.refusal(f"condor_rm {job}", env={"_CONDOR_TOOL_TIMEOUT": "1"})
    schedd.kill(signal.SIGCONT)
    stays(lambda: user.statuses(job) == [HELD], seconds=0.5)


def test_queued_jobs_run_after_the_domain_has_changed(own_pool):
    user = own_pool()
    job = user.submit("executable = /bin/true", "hold = true", "queue")
    user.pool.stop()
    user.pool.admin.write("config.d/20-moved.conf", "UID_DOMAIN = elsewhere.example\n")
    user.pool.start()
    user.out(f"condor_release {job}")
    assert user.finishes(job)["User"].endswith("@elsewhere.example")


def test_damaged_history_is_left_alone_and_a_new_one_begun(own_pool):
    user = own_pool()
    damaged = user.pool.admin.write("spool/history.1.db", "x" * 5000)
    job = user.submit("executable = /bin/true", "queue")
    eventually(lambda: user.run("condor_history -limit 1 -af ClusterId").stdout == f"{job}\n")
    assert "history.1.db" in user.refusal("condor_history")
    assert damaged.read_text() == "x" * 5000


def test_full_spool_refuses_new_work_and_loses_none(site, running):
    """It needs `site` only for the mount namespace."""
    pool = Pool()
    spool = pool.admin.mkdir("spool")
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size=40m,uid={pool.account.uid}", "none",
                    spool],
                   check=True)
    try:
        user = User(running(pool))
        job, _ = start_waiter(user)
        for name in "ABC":  # so that storing it takes more than the room that the queue has ready
            user.out(f"condor_qedit {job} Ballast{name} '\"{name * 100_000}\"'")
        with pytest.raises(OSError), open(spool / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 16))
        assert "full" in user.refusal("condor_submit executable=/bin/true -queue 1")
        user.write("go")
        eventually(lambda: "until there is room" in pool.log("SchedLog"))
        assert "full" in user.refusal(f"condor_rm {job}")
        assert Ev.TERMINATED not in user.life(job) and len(user.queue()) == 1
        (spool / "filler").unlink()
        assert user.finishes(job)["ExitCode"] == 7
    finally:
        pool.stop()
        subprocess.run(["umount", "--lazy", spool], check=True)


def test_time_that_the_schedd_was_down_does_not_count_against_a_finished_job(own_pool):
    user = own_pool()
    user.script("job.sh", "until [ -e go ]; do sleep 0.05; done; touch done")
    job = user.submit("executable = job.sh", "queue")
    user.logs(job, Ev.EXECUTE)
    deadline = int(time.time()) + 3
    user.out(f"condor_qedit {job} PeriodicRemove 'JobStatus == 2 && time() > {deadline}'")
    master = user.pool.master()
    master.kill(signal.SIGSTOP)
    user.pool.daemon("condor_schedd").kill()
    user.write("go")
    eventually(lambda: user.exists("done") and time.time() > deadline + 1)
    master.kill(signal.SIGCONT)
    assert user.finishes(job).get("ExitCode") == 0
