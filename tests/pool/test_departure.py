"""An execute host that leaves when it is idle, or before its time is up."""

import time

import pytest

from tests.support.pool import ExecuteHost
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = "NUM_CPUS = 1\nSTART = false"


@pytest.fixture
def host(pool, running):
    return running(ExecuteHost(pool, "borrowed"))


def reconfigure(host, settings):
    host.admin.write("config.d/20-leave.conf", settings)
    host.admin.out("condor_reconfig")


def is_gone(host, user):
    return host.master() is None and "borrowed" not in user.out("condor_status -any -af Name")


def test_host_stays_while_it_has_a_claim_and_leaves_when_idle(host, user):
    job = user.submit(SLEEPER, "queue")
    user.reaches(job, RUNNING)
    reconfigure(host, "STARTD_NOCLAIM_SHUTDOWN = 1")
    eventually(lambda start=time.monotonic(): time.monotonic() > start + 1.2)
    assert host.master() and user.statuses(job) == [RUNNING]
    user.out(f"condor_rm {job}")
    eventually(lambda: is_gone(host, user))
    assert "no claim for STARTD_NOCLAIM_SHUTDOWN" in host.log("StartLog")


def test_job_is_vacated_at_the_notice_and_killed_at_the_deadline(host, user):
    user.script("job.sh", "trap 'touch told' TERM; touch begun; while :; do sleep 0.1; done")
    job = user.submit("executable = job.sh\nshould_transfer_files = no", "queue")
    eventually(lambda: user.exists("begun"))
    deadline = int(time.time()) + 3600

    reconfigure(host, f"STARTD_DEADLINE = {deadline}")
    eventually(lambda: user.slots(f"LeavingTime == {deadline - 120}"))
    assert not user.exists("told")

    reconfigure(host, f"STARTD_DEADLINE = {deadline}\nSTARTD_DEADLINE_NOTICE = 3600")
    eventually(lambda: user.exists("told"))
    assert user.statuses(job) == [RUNNING]

    reconfigure(host, f"STARTD_DEADLINE = {int(time.time()) + 1}")
    eventually(lambda: is_gone(host, user))
    assert "allocation is ending" in user.logs(job, Ev.EVICTED).text
    user.reaches(job, IDLE)
