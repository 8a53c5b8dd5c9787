"""The shadow and the starter that are forked ahead of need."""

from tests.pool.test_recovery import children_of_warm_parent, start_waiter
from tests.support.user import Ev
from tests.support.waiting import eventually

PROGRAMS = ("condor_shadow", "condor_starter")


def spares(user, other_than=()):
    """One of each, once a claim has come and gone."""
    def both():
        found = {process.name(): process for process in user.pool.processes()
                 if process.read("comm") == "condor_spare\n" and process not in other_than}
        return len(found) == len(PROGRAMS) and [found[name] for name in PROGRAMS]

    return eventually(both)


def rested_user(own_pool):
    user = own_pool()
    user.finishes(user.submit("executable = /bin/true", "queue"))
    return user, spares(user)


def test_next_claim_is_served_by_the_spares(own_pool):
    user, ready = rested_user(own_pool)
    job, _ = start_waiter(user)
    assert [children_of_warm_parent(user, name) for name in PROGRAMS] == [[one] for one in ready]
    user.write("go")
    assert user.finishes(job)["ExitCode"] == 7
    spares(user, other_than=ready)


def test_dead_spares_cost_no_job_a_run(own_pool):
    user, ready = rested_user(own_pool)
    for spare in ready:
        spare.kill()
    eventually(lambda: not any(spare.is_alive() for spare in ready))
    job = user.submit("executable = /bin/true", "queue")
    assert user.finishes(job)["NumShadowStarts"] == 1
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_no_spare_outlives_its_configuration_or_its_pool(own_pool):
    user, old = rested_user(own_pool)
    user.out("condor_reconfig")
    new = spares(user, other_than=old)
    eventually(lambda: not any(spare.is_alive() for spare in old))
    user.pool.stop()
    assert not any(spare.is_alive() for spare in new)
