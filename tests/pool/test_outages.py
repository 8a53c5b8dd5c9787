"""Parts of a pool that are away or stalled for a while, and then come back."""

import signal
import time

import pytest

from tests.pool.test_recovery import children_of_warm_parent, start_waiter
from tests.support.disks import small_disk
from tests.support.user import IDLE, RUNNING, Ev
from tests.support.waiting import eventually, stays

POOL_CONFIG = "NUM_CPUS = 1"


def test_jobs_go_on_while_the_manager_is_down_and_matching_resumes_after(user):
    first, process = start_waiter(user, "request_memory = 128")
    claim = user.reaches(first, RUNNING)["PublicClaimId"]
    for daemon in ("negotiator", "collector"):
        user.pool.admin.out(f"condor_off -daemon {daemon}")
    eventually(lambda: not any(map(user.pool.daemon, ("condor_negotiator", "condor_collector"))))
    user.script("claim.sh", 'grep "^PublicClaimId =" "$_CONDOR_JOB_AD" >> claims')
    alike = user.submit("executable = claim.sh", "request_memory = 128", "queue 5")
    larger = user.submit("executable = /bin/true", "request_memory = 4096", "queue")
    assert process.is_alive()
    user.write("go")
    assert user.finishes(first)["NumJobStarts"] == 1
    user.all_finish(alike, 5)
    assert user.lines("claims") == 5 * [f'PublicClaimId = "{claim}"']
    assert user.statuses(larger) == [IDLE]
    for daemon in ("collector", "negotiator"):
        user.pool.admin.out(f"condor_on -daemon {daemon}")
    assert user.finishes(larger)["ExitCode"] == 0


@pytest.mark.parametrize("victim", ["collector", "startd"])
def test_job_does_not_wait_for_a_match_that_died_with_a_daemon(own_pool, victim):
    def is_charged():
        return any(map(float, user.out("condor_userprio -allusers -af ResourcesUsed").split()))

    user = own_pool()
    user.finishes(user.submit("executable = /bin/true", "queue"))
    eventually(lambda: not is_charged() and not user.slots("DynamicSlot"))
    daemon = user.pool.daemon(f"condor_{victim}")
    daemon.kill(signal.SIGSTOP)
    try:
        job = user.submit("executable = /bin/true", "queue")
        eventually(is_charged)
    finally:
        daemon.kill()
    user.finishes(job)
    eventually(lambda: not user.slots("DynamicSlot"))
    assert is_charged(), "the first match has had the time to expire"


def start_waiter_alone(user, *lines):
    """Returns its cluster, its starter and its shadow."""
    eventually(lambda: not any(children_of_warm_parent(user, f"condor_{name}")
                               for name in ("starter", "shadow")))
    job, _ = start_waiter(user, *lines)
    [starter] = children_of_warm_parent(user, "condor_starter")
    [shadow] = children_of_warm_parent(user, "condor_shadow")
    return job, starter, shadow


def test_order_that_was_on_its_way_for_a_whole_lease_is_not_obeyed_until_it_is_repeated(user):
    schedd = user.pool.daemon("condor_schedd")
    _, starter, shadow = start_waiter_alone(user, "request_memory = 128")
    job = user.submit("executable = /usr/bin/touch", "arguments = began", "request_memory = 128",
                      "job_lease_duration = 2", "queue")
    eventually(lambda: user.slots('Activity == "Busy"'))
    try:
        schedd.kill(signal.SIGSTOP)
        user.write("go")
        eventually(lambda: not user.slots('Activity == "Busy"'))
        for process in (starter, shadow):  # each has then passed the job's end on
            eventually(lambda: process.status("State")[0] == "S")
        shadow.kill(signal.SIGSTOP)
        schedd.kill(signal.SIGCONT)
        user.reaches(job, RUNNING)
        time.sleep(2)
        schedd.kill(signal.SIGSTOP)
        shadow.kill(signal.SIGCONT)
        stays(lambda: not user.exists("began"), seconds=1)
    finally:
        for process in (schedd, shadow):
            process.kill(signal.SIGCONT)
    assert user.finishes(job)["NumJobStarts"] == 1 and user.exists("began")


def test_stalled_shadow_cannot_wake_after_the_next_run_has_begun(user):
    job, starter, shadow = start_waiter_alone(user)
    shadow.kill(signal.SIGSTOP)
    starter.kill()
    user.logs(job, Ev.EXECUTE, times=2)
    assert not shadow.is_alive()


def test_dag_that_starts_on_a_full_disk_waits_for_room(site, own_pool):
    user = own_pool()
    with small_disk(user.dir / "disk", user.account) as disk:
        user.write("disk/a.sub", "executable = /bin/true\nqueue\n")
        user.write("disk/a.dag", "JOB a disk/a.sub\n")
        job = user.submitted(
            "condor_submit_dag -append 'hold = true' -append 'log = job.log' disk/a.dag")
        with pytest.raises(OSError), open(disk / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        user.out(f"condor_release {job}")
        assert "status 3" in user.logs(job, Ev.EVICTED).text
        (disk / "filler").unlink()
        ad = user.finishes(job)
        assert (ad["ExitCode"], ad["DAG_NodesDone"]) == (0, 1)
