"""condor_reconfig: every daemon takes the new configuration, or none does."""

import os
import signal

import pytest

from tests.support.pool import SystemPool
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, Ev, User
from tests.support.waiting import eventually

CHANGED = "config.d/90-changed.conf"
DAEMONS = ["master", "collector", "negotiator", "schedd", "startd"]


def reconfigure(pool, text, options=""):
    pool.admin.write(CHANGED, text)
    return pool.admin.run(f"condor_reconfig {options}")


def value(user, daemon, name):
    return user.run(f"condor_config_val -{daemon} {name}").stdout.strip()


@pytest.fixture(autouse=True)
def restored(pool, user):
    yield
    assert reconfigure(pool, "").returncode == 0


def test_every_daemon_has_it_on_return_and_no_job_is_disturbed(user, pool):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    done = reconfigure(pool, "Colour = green")
    assert (done.stdout, done.stderr) == ('Sent "Reconfig" command to local master\n', "")
    assert [value(user, daemon, "Colour") for daemon in DAEMONS] == ["green"] * 5
    assert user.statuses(job) == [RUNNING] and user.life(job) == [Ev.SUBMIT, Ev.EXECUTE]


@pytest.mark.parametrize("line, cause", [
    ("START = (", "90-changed.conf, line 2"),
    ("SUBMIT_REQUIREMENT_NAMES = Absent", "SUBMIT_REQUIREMENT_Absent is not set"),
    ("SYSTEM_PERIODIC_HOLD_NAMES = Absent", "SYSTEM_PERIODIC_HOLD_Absent is not set"),
    ("JOB_TRANSFORM_NAMES = Absent", "JOB_TRANSFORM_Absent is not set"),
])
def test_bad_file_leaves_the_old_configuration_everywhere(user, pool, line, cause):
    assert reconfigure(pool, "Colour = green").returncode == 0
    done = reconfigure(pool, f"Colour = red\n{line}\n")
    assert done.returncode == 1 and cause in done.stderr and "stays in force" in done.stderr
    assert [value(user, daemon, "Colour") for daemon in DAEMONS] == ["green"] * 5


def test_knob_that_takes_a_restart_is_named_and_keeps_its_value(user, pool):
    done = reconfigure(pool, "NUM_CPUS = 3\nEXECUTE = /nowhere\nNUM_SLOTS = 2")
    assert done.returncode == 0
    for knob in ("NUM_CPUS", "EXECUTE", "NUM_SLOTS"):
        assert done.stderr.count(f"{knob} has changed") == 1
    assert value(user, "startd", "NUM_CPUS") == "16"
    assert user.finishes(user.submit("executable = /bin/true", "queue"))["ExitCode"] == 0


def test_schedd_applies_its_new_rules_to_old_and_new_jobs(user, pool):
    assert reconfigure(pool, "MAX_JOBS_RUNNING = 1").returncode == 0
    job = user.submit(SLEEPER, "queue 3")
    eventually(lambda: user.statuses(job) == [RUNNING, IDLE, IDLE])
    assert reconfigure(pool, """
        SYSTEM_PERIODIC_HOLD = ProcId == 0
        SUBMIT_REQUIREMENT_NAMES = Small
        SUBMIT_REQUIREMENT_Small = RequestCpus < 2
    """).returncode == 0
    eventually(lambda: user.statuses(job) == [HELD, RUNNING, RUNNING])
    assert "Small" in user.refusal("condor_submit executable=/bin/true request_cpus=2 -queue 1")


def test_one_daemon_alone(user, pool):
    assert reconfigure(pool, "Colour = blue", "-daemon startd").returncode == 0
    assert [value(user, daemon, "Colour") == "blue" for daemon in DAEMONS] == [False] * 4 + [True]
    assert "no daemon named credd" in user.refusal("condor_reconfig -daemon credd")


def test_hangup_of_the_master(user, pool):
    pool.admin.write(CHANGED, "Colour = pink")
    os.kill(pool.master().pid, signal.SIGHUP)
    eventually(lambda: [value(user, daemon, "Colour") for daemon in DAEMONS] == ["pink"] * 5)
    pool.admin.write(CHANGED, "Colour = red\nthis is no line\n")
    assert "90-changed.conf, line 2" in user.refusal("condor_reconfig")
    os.kill(pool.master().pid, signal.SIGHUP)
    eventually(lambda: "this is no line" in pool.log("MasterLog"))
    pool.admin.write(CHANGED, "")
    assert [value(user, daemon, "Colour") for daemon in DAEMONS] == ["pink"] * 5


def test_order_and_its_refusal_travel_through_the_collector(user, pool):
    collector = pool.admin.lines("log/.collector_address")[0]
    [[name]] = eventually(lambda: user.rows("condor_status -master -af Name"))
    done = reconfigure(pool, "Colour = grey", f"-pool '{collector}' -all")
    assert done.stdout == f'Sent "Reconfig" command to master {name}\n'
    assert value(user, "schedd", "Colour") == "grey"
    done = reconfigure(pool, "START = (", f"-pool '{collector}' {name}")
    assert done.returncode == 1 and "line 1" in done.stderr
    assert "no master named nowhere" in user.refusal("condor_reconfig nowhere")


def test_system_pool_takes_orders_and_files_only_from_root(site, running):
    pool = running(SystemPool(site))
    alice = User(pool, site.alice)
    assert "ADMINISTRATOR" in alice.refusal("condor_reconfig")
    assert reconfigure(pool, "Colour = green").returncode == 0
    assert value(alice, "schedd", "Colour") == "green"
    assert alice.finishes(alice.submit("executable = /bin/true", "queue"))["ExitCode"] == 0
    pool.admin.write(CHANGED, "Colour = red", 0o666)
    assert "chmod go-w" in pool.admin.refusal("condor_reconfig")
    assert value(alice, "schedd", "Colour") == "green"
