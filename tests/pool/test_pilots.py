"""condor_pilot, lending an ordinary account's share of a machine to a shared pool."""

import signal

import pytest

from tests.support.accounts import UNPRIVILEGED
from tests.support.pool import SystemPool
from tests.support.processes import Process
from tests.support.programs import discard, programs, scratch_folder
from tests.support.shell import Shell, bare_environment
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import DEADLINE, eventually

POOL_CONFIG = "NUM_CPUS = 1\nSTART = false"
TRANSFER = "should_transfer_files = yes\nrequest_memory = 100\n"


@pytest.fixture
def lender(system_pool):
    """The account that runs pilots, with a token in its folder."""
    home = UNPRIVILEGED.own(scratch_folder("lender"))
    me = Shell(UNPRIVILEGED, home, bare_environment(UNPRIVILEGED, home, programs()))
    me.write("token", system_pool.admin.out("condor_token_create -join execute"), 0o600)
    me.write("loopback.conf", "NETWORK_INTERFACE = 127.0.0.1\n")
    me.mkdir("scratch")
    yield me
    discard(home)


@pytest.fixture
def pilot(lender):
    with lender.start("condor_pilot -cpus 4 -memory 2000 -lifetime 3600 -dir scratch "
                      "-config loopback.conf token") as process:
        yield process
        process.terminate()
        print(*process.communicate(timeout=DEADLINE))
    assert process.returncode == 0
    assert lender.exists("token") and not list((lender.dir / "scratch").iterdir())


def test_pilot_serves_one_user_at_a_time(pilot, alice, bob):
    hers = alice.submit(SLEEPER, TRANSFER, "queue 2")
    eventually(lambda: alice.statuses(hers) == [RUNNING] * 2)
    eventually(lambda: alice.slots('OneUserAtATime && regexp("^alice@", SoleUser)'))
    bob.script("job.sh", "id -un")
    his = bob.submit("executable = job.sh\noutput = out", TRANSFER, "queue")
    too_long = bob.submit(SLEEPER, TRANSFER, "allowed_job_duration = 3600\nqueue")
    eventually(lambda: bob.queue(his)[0].get("WaitReason"))
    assert bob.statuses(his) == [IDLE]

    alice.out(f"condor_rm {hers}")
    bob.finishes(his)
    assert bob.read("out") == f"{UNPRIVILEGED.name}\n"
    assert bob.life(too_long) == [Ev.SUBMIT]


def test_signal_to_every_process_loses_no_job(pilot, alice):
    """As a batch system sends it when it takes the machine back."""
    job = alice.submit(SLEEPER, TRANSFER, "queue")
    alice.logs(job, Ev.EXECUTE)
    for process in reversed(Process.find(pilot.pid).family()):
        process.kill(signal.SIGTERM)
    pilot.wait(DEADLINE)
    alice.reaches(job, IDLE)


@pytest.mark.parametrize("command, cause", [
    ("condor_pilot", "condor_token_create -join execute"),
    ("condor_pilot absent", "cannot read the token file absent"),
    ("condor_pilot -cpus many token", "whole number"),
    ("condor_pilot -lifetime 60 token", "shorter -notice"),
    ("condor_pilot -dir scratch loopback.conf", "token"),
    ("condor_pilot -dir scratch -config bad.conf token", "WARNING: bad.conf, line 1: NUM_CPU "),
    ("condor_pilot_slurm -t 10 token", "go after --"),
])
def test_mistake_is_named_and_leaves_nothing(lender, command, cause):
    lender.write("bad.conf", "NUM_CPU = 2\nSTART = (")
    assert cause in lender.refusal(command)
    assert not list((lender.dir / "scratch").iterdir())


def test_host_with_root_serves_no_guests(site, running):
    with pytest.raises(AssertionError, match="SERVE_OTHER_USERS is for a host without root"):
        running(SystemPool(site, "SERVE_OTHER_USERS = true"))
