"""condor_on, condor_off and condor_restart."""

import pytest

from tests.support.pool import ExecuteHost
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

DAEMONS = ["condor_collector", "condor_negotiator", "condor_schedd", "condor_startd"]
WAITER = "until [ -e go ]; do sleep 0.05; done"


def running_daemons(pool):
    return [name for name in DAEMONS if pool.daemon(name)]


def test_one_daemon_stays_off_until_it_is_turned_on(user):
    assert user.out("condor_off -daemon negotiator") == (
        'Sent "Kill-Daemon" command for "negotiator" to local master\n')
    job = user.submit(SLEEPER, "queue")
    user.out("condor_reconfig")
    assert "negotiator is off" in user.refusal("condor_reconfig -negotiator")
    assert "condor_on" in user.refusal("condor_config_val -negotiator LOG")
    assert user.pool.daemon("condor_negotiator") is None and user.statuses(job) == [IDLE]
    eventually(lambda: "it cannot reach the negotiator" in user.out("condor_q -analyze"))
    assert user.out("condor_on -negotiator") == (
        'Sent "Spawn-Daemon" command for "negotiator" to local master\n')
    assert running_daemons(user.pool) == DAEMONS
    user.reaches(job, RUNNING)


def test_all_but_the_master_go_off_and_an_evicted_job_runs_again(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    assert user.out("condor_off") == 'Sent "Kill-All-Daemons" command to local master\n'
    assert running_daemons(user.pool) == []
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED]
    user.out("condor_on")
    user.logs(job, Ev.EXECUTE, times=2)


def test_job_runs_through_a_restart_of_its_schedd(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    before = user.pool.daemon_pid("condor_schedd")
    assert user.out("condor_restart -daemon schedd") == 'Sent "Restart" command to local schedd\n'
    assert user.pool.daemon_pid("condor_schedd") != before
    user.logs(job, Ev.RECONNECTED)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE]


@pytest.mark.parametrize("daemon", ["startd", "schedd"])
def test_peaceful_stop_lets_a_job_finish_and_starts_no_other(user, daemon):
    user.script("job.sh", WAITER)
    first = user.submit("executable = job.sh", "queue")
    user.logs(first, Ev.EXECUTE)
    user.out(f"condor_off -peaceful -{daemon}")
    eventually(lambda: "(peaceful)" in user.pool.log(f"{daemon[:-1].title()}Log"))
    second = user.submit("executable = /bin/true", "queue")
    user.write("go")
    eventually(lambda: user.pool.daemon(f"condor_{daemon}") is None)
    assert user.life(first) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
    assert user.life(second) == [Ev.SUBMIT]
    user.out("condor_on")
    user.finishes(second)


def test_local_job_runs_through_a_restart_of_its_schedd_and_of_the_master(user):
    user.script("job.sh", f"echo >> starts; {WAITER}")
    job = user.submit("universe = local", "executable = job.sh", "queue")
    eventually(lambda: user.exists("starts"))
    for options in ("-schedd", "", "-schedd"):
        user.out(f"condor_restart {options}")
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 0 and len(user.lines("starts")) == 1


def test_host_is_kept_running_while_a_peaceful_stop_waits_for_a_job(user):
    user.script("job.sh", WAITER)
    job = user.submit("executable = job.sh", "queue")
    user.logs(job, Ev.EXECUTE)
    user.out("condor_off -peaceful")
    user.pool.daemon("condor_schedd").kill()
    user.logs(job, Ev.RECONNECTED)
    user.out("condor_off -negotiator -force-graceful")
    eventually(lambda: user.pool.daemon("condor_negotiator") is None)
    user.write("go")
    eventually(lambda: running_daemons(user.pool) == [])
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
    user.out("condor_on")


def test_only_force_ends_the_peace(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    host = user.slots()[0]["Machine"]
    user.out("condor_off -peaceful -startd")
    eventually(lambda: user.slots("Draining"))
    user.out(f"condor_off -graceful -startd {host}")
    assert "is stopping" in user.refusal(f"condor_drain -cancel {host}")
    assert user.statuses(job) == [RUNNING]
    user.out("condor_restart -force-graceful -startd")
    user.logs(job, Ev.EXECUTE, times=2)


def test_drain_evicts_and_then_restarts(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    user.out("condor_restart -drain -startd")
    assert "being drained" in user.logs(job, Ev.EVICTED).text
    user.logs(job, Ev.EXECUTE, times=2)


def test_restart_takes_what_reconfig_cannot_but_not_a_broken_configuration(own_pool):
    user = own_pool()
    master, family = user.pool.master(), user.pool.processes()
    user.pool.admin.write("config.d/20.conf", "START = (1 +")
    assert "20.conf, line 1" in user.refusal("condor_restart")
    assert all(process.is_alive() for process in family if process.name() in DAEMONS)

    user.pool.admin.write("config.d/20.conf", "NUM_CPUS = 3\nDAEMON_LIST = COLLECTOR STARTD")
    user.out("condor_restart")
    assert user.pool.master().pid == master.pid
    assert running_daemons(user.pool) == ["condor_collector", "condor_startd"]
    eventually(lambda: user.rows("condor_status -af Cpus") == [["3"]])
    assert "gives this host no schedd" in user.refusal("condor_on -schedd")

    user.pool.admin.write("config.d/30.conf", "NUM_SLOTS_TYPE_1 = 5\nSLOT_TYPE_1 = cpus=2")
    assert "startd cannot start" in user.refusal("condor_restart -startd")


def test_orders_reach_other_hosts_and_the_manager_last(own_pool, running):
    user = own_pool()
    node = running(ExecuteHost(user.pool, "node"))
    eventually(lambda: len(user.slots()) == len(user.rows("condor_status -master -af Name")) == 2)
    [name] = user.out("condor_status -master -constraint !HasCollector -af Name").split()
    user.out(f"condor_off -startd {name}")
    eventually(lambda: len(user.slots()) == 1)
    user.out(f"condor_on {name}")
    eventually(lambda: len(user.slots()) == 2)
    said = user.out("condor_off -all -master -fast").splitlines()
    assert len(said) == 2 and said[0].endswith(f"to master {name}")
    eventually(lambda: node.master() is None and user.pool.master() is None)


@pytest.mark.parametrize("command, complaint", [
    ("condor_off -daemon kbdd", "no daemon named kbdd"),
    ("condor_off -fast -peaceful", "only one of -fast and -peaceful"),
    ("condor_restart nowhere", "no master named nowhere"),
    ("condor_on -fast", "-fast"),
])
def test_bad_order_changes_nothing(user, command, complaint):
    before = [user.pool.daemon(name) for name in DAEMONS]
    assert complaint in user.refusal(command)
    assert [user.pool.daemon(name) for name in DAEMONS] == before


def test_system_pool_restarts_and_only_for_an_administrator(system_pool, alice):
    assert "permission denied" in alice.refusal("condor_restart")
    system_pool.admin.out("condor_restart")
    assert alice.finishes(alice.submit("executable = /bin/true", "queue"))["ExitCode"] == 0
