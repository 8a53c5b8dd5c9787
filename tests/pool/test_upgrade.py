"""New programs put in place under a running pool."""

import os
import shutil

import pytest

from tests.support.pool import Pool
from tests.support.programs import copy_programs, discard, programs, scratch_folder
from tests.support.user import Ev
from tests.support.waiting import eventually

ONCE = [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


@pytest.fixture(scope="module")
def pool():
    folder = copy_programs(programs(), scratch_folder("upgraded"))
    with Pool("MASTER_CHECK_NEW_EXEC_INTERVAL = 1\nMASTER_NEW_BINARY_DELAY = 0",
              binaries=folder) as running:
        yield running
    discard(folder)


def install(pool, *names):
    for name in names:
        os.replace(shutil.copy(pool.programs / name, pool.programs / "new"), pool.programs / name)


def upgrade(pool, daemon):
    before = pool.daemon(daemon)
    install(pool, daemon)
    eventually(lambda: pool.daemon(daemon) not in (None, before))


def choose(pool, manner):
    pool.admin.write("config.d/20.conf", manner and f"MASTER_NEW_BINARY_RESTART = {manner}")
    eventually(lambda: pool.admin.run("condor_reconfig").returncode == 0)


def start_job(user, *lines):
    user.script("job.sh", "trap 'touch warned; exit 1' TERM; echo >> starts\n"
                          "until [ -e go ]; do sleep 0.05; done")
    count = len(user.lines("starts"))
    job = user.submit("executable = job.sh", *lines, "queue")
    eventually(lambda: len(user.lines("starts")) > count)
    return job


def runs_new_master(pool):
    master = eventually(pool.master)  # it has no command line while it replaces itself
    return os.path.samefile(f"/proc/{master.pid}/exe", pool.programs / "condor_master")


def test_upgrade_of_manager_and_access_point_kills_no_job(pool, user):
    jobs = [start_job(user), start_job(user, "universe = local")]
    upgraded = ["condor_collector", "condor_negotiator", "condor_schedd"]
    before = {name: pool.daemon(name) for name in [*upgraded, "condor_startd"]}
    install(pool, "condor_collector", "condor_negotiator", "condor_shadow")
    eventually(lambda: all(pool.daemon(name) not in (None, before[name]) for name in upgraded))
    user.logs(jobs[0], Ev.RECONNECTED)
    user.write("go")
    assert [(user.finishes(job)["ExitCode"], user.life(job)) for job in jobs] == [(0, ONCE)] * 2
    assert pool.daemon("condor_startd") == before["condor_startd"]


def test_new_master_waits_for_the_hosts_jobs(pool, user):
    job, router = start_job(user), pool.daemon("condor_router")
    install(pool, "condor_master")
    eventually(lambda: user.slots("Draining"))
    assert not runs_new_master(pool)
    user.write("go")
    eventually(lambda: runs_new_master(pool) and pool.daemon("condor_router") not in (None, router)
               and user.run("condor_q").returncode == 0)
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (0, ONCE)


def test_new_master_does_not_start_a_daemon_that_is_off(pool, user):
    user.out("condor_off -startd")
    install(pool, "condor_master")
    upgrade(pool, "condor_negotiator")
    assert not runs_new_master(pool) and pool.daemon("condor_startd") is None
    router = pool.daemon("condor_router")
    user.run("condor_on")
    eventually(lambda: runs_new_master(pool) and pool.daemon("condor_router") not in (None, router)
               and user.run("condor_q").returncode == 0)


@pytest.mark.parametrize("manner, is_warned", [("graceful", True), ("FAST", False)])
def test_job_is_evicted_if_the_site_chooses_so(pool, user, manner, is_warned):
    choose(pool, manner)
    start_job(user)
    upgrade(pool, "condor_startd")
    eventually(lambda: len(user.lines("starts")) == 2)
    assert user.exists("warned") == is_warned
    choose(pool, "")


def test_never_leaves_the_old_programs_running(pool, user):
    choose(pool, "NEVER")
    before = pool.daemon("condor_negotiator")
    install(pool, "condor_negotiator")
    user.finishes(user.submit("executable = /bin/sleep", "arguments = 3", "queue"))  # three looks
    assert before.is_alive()
    choose(pool, "")
    eventually(lambda: pool.daemon("condor_negotiator") not in (None, before))
