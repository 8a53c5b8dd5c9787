"""Starting and stopping a pool."""

import signal

import pytest

from tests.support.pool import ExecuteHost, Pool, stop_master
from tests.support.processes import Process
from tests.support.programs import discard
from tests.support.user import RUNNING, SLEEPER, User
from tests.support.waiting import eventually


@pytest.fixture
def unstarted():
    """unstarted(config) gives a pool that the test starts by itself."""
    pools = []
    yield lambda config="": pools.append(Pool(config)) or pools[-1]
    for pool in pools:
        pool.stop()
        discard(pool.root)


def test_second_master_is_turned_away(user):
    done = user.pool.admin.run("condor_master")
    assert done.returncode == 3 and "running already" in done.stderr
    assert user.queue() == []


def test_master_in_front_runs_only_the_listed_daemons(unstarted):
    pool = unstarted("DAEMON_LIST = MASTER, COLLECTOR, SHARED_PORT")
    with pool.admin.start("condor_master -f") as front:
        master = Process.find(front.pid)
        try:
            eventually(lambda: sorted(
                pool.admin.run("condor_status -any -af MyType").stdout.split())
                == ["Collector", "DaemonMaster"])
            assert "DAEMON_LIST" in pool.admin.refusal("condor_q")
            assert "SHARED_PORT" in pool.log("MasterLog")
        finally:
            stop_master(master, signal.SIGTERM)
    assert front.returncode == 0


@pytest.mark.parametrize("config, cause", [
    ("NUM_SLOTS_TYPE_1 = 5\nSLOT_TYPE_1 = cpus=4", "need 20 of Cpus"),
    ("NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = cpus=lots", "10-test.conf, line 5: SLOT_TYPE_1"),
    ("START = (1 +", "10-test.conf, line 4"),
    ("DENY_WRITE = *.example.org", "DENY_WRITE"),
    ("SPOOL = relative", "SPOOL"),
])
def test_pool_that_cannot_start_says_why_and_leaves_nothing(unstarted, config, cause):
    pool = unstarted(config)
    assert cause in pool.admin.refusal(f"condor_master -pidfile {pool.dir}/master.pid")
    assert not pool.admin.exists("master.pid") and not pool.admin.exists("run/address")


def test_daemons_are_not_run_by_hand(user):
    for name in ("collector", "negotiator", "schedd", "shadow", "startd", "starter", "router"):
        assert "start condor_master" in user.refusal(f"condor_{name}")


def test_daemon_that_keeps_dying_is_restarted_ever_more_slowly(own_pool):
    user = own_pool("MASTER_BACKOFF_CONSTANT = 500")
    first = user.pool.daemon("condor_negotiator")
    first.kill()
    eventually(lambda: (again := user.pool.daemon("condor_negotiator")) != first and again).kill()
    eventually(lambda: "again in 501 seconds" in user.pool.log("MasterLog"))
    assert user.pool.daemon("condor_negotiator") is None


def test_daemon_that_hangs_is_replaced_and_one_that_is_only_idle_is_not(own_pool):
    pool = own_pool("NOT_RESPONDING_TIMEOUT = 5\nNEGOTIATOR_NOT_RESPONDING_TIMEOUT = 6").pool
    idle, hung = pool.daemon("condor_collector"), pool.daemon("condor_negotiator")
    hung.kill(signal.SIGSTOP)
    eventually(lambda: pool.daemon("condor_negotiator") not in (None, hung))
    assert f"process {hung.pid}, which has not responded for 6 seconds" in pool.log("MasterLog")
    assert idle.is_alive()


@pytest.mark.parametrize("option, trap", [("", "exit"), ("-fast", "")])
def test_condor_off_returns_when_the_pool_is_gone(running, option, trap):
    user = User(running(Pool()))
    user.script("job.sh", f"trap '{trap}' TERM; touch ready; while :; do sleep 0.05; done")
    user.submit("executable = job.sh", "queue")
    eventually(lambda: user.exists("ready"))
    family = user.pool.processes()
    user.out(f"condor_off -master {option}")
    assert not any(process.is_alive() for process in family)


def test_graceful_stop_is_cut_short_by_its_timeout(own_pool):
    user = own_pool("SHUTDOWN_GRACEFUL_TIMEOUT = 1")
    user.script("job.sh", "trap '' TERM; touch ready; while :; do sleep 0.05; done")
    user.reaches(user.submit("executable = job.sh", "queue"), RUNNING)
    eventually(lambda: user.exists("ready"))
    user.pool.stop(signal.SIGTERM)
    assert "not stopped in the time allowed" in user.pool.log("MasterLog")


def test_execute_host_joins_another_masters_pool(own_pool, running):
    user = own_pool("START = false")
    node = running(ExecuteHost(user.pool, "node"))
    assert "@node@" in user.reaches(user.submit(SLEEPER, "queue"), RUNNING)["RemoteHost"]
    node.stop(signal.SIGTERM)
    eventually(lambda: len(user.slots()) == 1)


def test_master_started_with_closed_streams_still_holds_its_lock(unstarted):
    pool = unstarted()
    pool.admin.out(["sh", "-c", f"condor_master -pidfile {pool.dir}/master.pid <&- >&-"])
    assert pool.admin.run("condor_master").returncode == 3


def test_job_goes_to_another_host_when_the_best_one_cannot_start_it(own_pool, running):
    user = own_pool()
    node = running(ExecuteHost(user.pool, "node"))
    (node.dir / "execute").chmod(0o500)
    eventually(lambda: len(user.slots()) == 2)
    ad = user.finishes(user.submit("executable = /bin/true", 'rank = regexp("node", Name)',
                                   "queue"))
    assert ad["NumShadowStarts"] == 2 and "@node@" not in ad["LastRemoteHost"]
