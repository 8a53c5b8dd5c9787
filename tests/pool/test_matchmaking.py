"""Which slot a job gets, by the machine's policy and its own, and how soon."""

from tests.support.pool import static_slots
from tests.support.user import IDLE, OWNER, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays

POOL_CONFIG = 'START = TARGET.Project =!= "banned"'

HUNDRED_BIG_SLOTS = """
    NUM_CPUS = 4800
    MEMORY = 100 * 2048
    SLOT_TYPE_1 = memory=2048, cpus=48
    SLOT_TYPE_1_PARTITIONABLE = true
    NUM_SLOTS_TYPE_1 = 100
    NEGOTIATOR_INTERVAL = 5000
    UPDATE_INTERVAL = 300
    POLLING_INTERVAL = 5
    NEGOTIATOR_UPDATE_AFTER_CYCLE = true
"""


def policy_favouring(owner):
    """A machine that turns everyone away, followed by the thread's five lines."""
    return f"""
        START = False
        WANT_SUSPEND = True
        SUSPEND = True
        CONTINUE = False
        PREEMPT = True
        KILL = True
        START = ($(START)) || Owner == "{owner}"
        SUSPEND = ($(SUSPEND)) && Owner != "{owner}"
        CONTINUE = $(CONTINUE)
        PREEMPT = ($(PREEMPT)) && Owner != "{owner}"
        KILL = $(KILL)
    """


def test_start_expression_sees_the_job(user):
    job = user.submit(SLEEPER, '+Project = "$(p)"', "queue p in banned, welcome")
    eventually(lambda: user.statuses(job) == [IDLE, RUNNING])
    stays(lambda: user.statuses(job) == [IDLE, RUNNING], seconds=3)


def test_test_job_policy_lets_its_user_run_undisturbed(own_pool):
    user = own_pool(policy_favouring(OWNER))
    job = user.submit("executable = /bin/sleep", "arguments = 4", "queue")
    assert user.finishes(job)["ExitCode"] == 0
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_test_job_policy_changes_nothing_for_other_users(own_pool):
    user = own_pool(policy_favouring("coltrane"))
    assert user.out("condor_config_val START SUSPEND CONTINUE PREEMPT KILL").splitlines() == [
        '(False) || Owner == "coltrane"', '(True) && Owner != "coltrane"', "False",
        '(True) && Owner != "coltrane"', "True"]
    job = user.submit("executable = /bin/true", "queue")
    stays(lambda: user.statuses(job) == [IDLE], seconds=6)


def test_job_rank_picks_among_slots(own_pool):
    user = own_pool(static_slots(3) + """
        STARTD_ATTRS = Speed
        SLOT1_Speed = 20
        SLOT2_Speed = 30
        SLOT3_Speed = 10
    """)
    eventually(lambda: [ad["Speed"] for ad in user.slots()] == [20, 30, 10])
    for rank, slot in [("Speed", "slot2@"), ("-Speed", "slot3@")]:
        job = user.submit(SLEEPER, f"rank = {rank}", "queue")
        assert user.reaches(job, RUNNING)["RemoteHost"].startswith(slot)


def test_100_one_core_jobs_start_in_one_negotiation_cycle(own_pool):
    user = own_pool(HUNDRED_BIG_SLOTS)
    eventually(lambda: user.rows("condor_status -af Cpus Memory") == [["48", "2048"]] * 100)
    job = user.submitted(
        "condor_submit executable=/usr/bin/sleep arguments=120 request_cpus=1 -queue 100")
    eventually(lambda: user.statuses(job) == [RUNNING] * 100)
    totals = "100 jobs; 0 completed, 0 removed, 0 idle, 100 running, 0 held, 0 suspended"
    assert totals in user.out("condor_q")

    def cycles_that_matched():
        last_three = " ".join(f"LastNegotiationCycleMatches{n}" for n in range(3))
        [recent] = user.rows(f"condor_status -negotiator -af {last_three}")
        return [count for count in recent if count not in ("0", "undefined")]

    assert len(eventually(cycles_that_matched)) == 1
