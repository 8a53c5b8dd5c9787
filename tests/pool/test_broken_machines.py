"""A machine on which jobs fail does not eat the queue."""

import pytest

from tests.support.pool import ExecuteHost
from tests.support.user import SLEEPER
from tests.support.waiting import eventually

CONFIG = "NUM_CPUS = 2\nSET_ASIDE_TIME = 600\nSET_ASIDE_FAILURE_TIME = 300\n"
# It fails on every machine whose name fits its argument, and waits elsewhere until told to go on.
JOB = """
    grep -q "^StartdName = .$1" "$_CONDOR_MACHINE_AD" && exit 1
    until [ -e go ]; do sleep 0.05; done
"""


@pytest.fixture
def pool_with(own_pool, running):
    """pool_with(names) gives the user of a pool with those execute hosts, beside its own."""
    def start(*names, config=""):
        user = own_pool(CONFIG + config)
        for name in names:
            running(ExecuteHost(user.pool, name, CONFIG))
        eventually(lambda: len(user.slots()) == 1 + len(names))
        user.script("job.sh", JOB)
        return user

    return start


def set_aside(user):
    return user.rows("condor_status -broken -af Name SetAsideCount")


def failures(ads):
    return sum(ad["ExitCode"] != 0 for ad in ads)


def sweep(user, broken, count):
    """Lets the jobs on sound machines end only once the broken ones have shown themselves."""
    user.out("rm -f go")
    job = user.submit("executable = job.sh", f"arguments = {broken}", f"queue {count}")
    eventually(lambda: any("keep off it" in ad.get("LastRejMatchReason", "")
                           for ad in user.queue(job)))
    user.write("go")
    return user.all_finish(job, count)


def test_broken_machine_is_set_aside_for_a_growing_time(pool_with):
    user = pool_with("bad")
    assert 5 <= failures(sweep(user, "bad", 40)) <= 6
    [[name, count]] = eventually(lambda: set_aside(user))
    assert name.startswith("bad@") and count == "1"
    assert "failed at once" in user.out("condor_status -broken")
    eventually(lambda: [row[4] for row in user.rows(f"condor_status slot1@{name}")
                        if row[:1] == [f"slot1@{name}"]] == ["SetAside"])
    assert name not in user.out("condor_status -avail")

    pinned = user.submit(SLEEPER, f'requirements = StartdName == "{name}"', "queue")
    eventually(lambda: "its reason was SetAside" in user.out(f"condor_q -better {pinned}"))
    assert "is set aside" in user.out(f"condor_q -analyze {pinned}")
    user.out(f"condor_rm {pinned}")

    user.out(f"condor_drain -cancel {name}")
    eventually(lambda: user.slots("SetAside") == [])
    user.out("condor_reschedule")
    sweep(user, "bad", 20)
    eventually(lambda: set_aside(user) == [[name, "2"]])
    [[left]] = user.rows("condor_status -broken -af 'SetAsideUntil - time()'")
    assert 600 < int(left) <= 1200


def test_share_set_aside_is_capped(pool_with):
    user = pool_with("bad1", "bad2")
    user.submit("executable = job.sh", "arguments = bad", "queue 40")
    eventually(lambda: len(user.history()) >= 10)
    user.write("go")
    eventually(lambda: "SET_ASIDE_MAX_SHARE" in user.pool.log("CollectorLog"))
    eventually(lambda: len(set_aside(user)) == 1)


def test_jobs_that_fail_everywhere_set_nothing_aside(pool_with):
    user = pool_with("node")
    job = user.submit("executable = /bin/false", "queue 40")
    assert failures(user.all_finish(job, 40)) == 40
    assert set_aside(user) == [] and "seems broken" not in user.pool.log("SchedLog")


def test_knob_turns_it_off(pool_with):
    user = pool_with("bad", config="SET_ASIDE_BROKEN_MACHINES = false")
    job = user.submit("executable = job.sh", "arguments = bad", "queue 20")
    assert failures(user.all_finish(job, 18)) == 18


def test_retry_prefers_another_machine_but_takes_the_same(pool_with):
    user = pool_with("bad")
    user.write("go")
    retried = "executable = job.sh\narguments = bad\nmax_retries = 1\n"
    ad = user.finishes(user.submit(retried, 'rank = regexp("bad", Name)', "queue"))
    assert (ad["NumJobStarts"], ad["ExitCode"]) == (2, 0)
    assert ad["FailedOnMachines"].startswith("bad@")
    ad = user.finishes(user.submit(retried, 'requirements = regexp("bad", Name)', "queue"))
    assert (ad["NumJobStarts"], ad["ExitCode"]) == (2, 1)
