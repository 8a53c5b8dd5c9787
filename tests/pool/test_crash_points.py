"""A sample of the crash sweep, the proof that it sees a missing sync, and the faults beside it."""

import functools
import zlib

import pytest

from tests.faults.rig import FAULTY, Plan, Rig
from tests.faults.sweep import plans_for, play
from tests.pool.test_recovery import start_waiter
from tests.support.programs import BUILT
from tests.support.user import RUNNING, Ev
from tests.support.waiting import stays

SEED = 1
LEASE_S = 5
DAY_S = 24 * 3600
EXECUTE_SIDE = ("startd", "starter", "starter-parent")
OTHER_SIDE = ("schedd", "shadow", "shadow-parent", "collector", "negotiator")

cached_plans_for = functools.cache(plans_for)


def test_only_the_test_build_has_hooks():
    def hooked(folder):
        return {path.name for path in folder.glob("condor_*") if b"../faults" in path.read_bytes()}

    assert "condor_schedd" in hooked(FAULTY)
    assert (BUILT / "condor_schedd").exists() and not hooked(BUILT)


@pytest.mark.parametrize("act, fault", [
    ("first_start", "power"), ("complete", "kill"), ("complete", "power"), ("complete", "fail"),
    ("complete", "cut"), ("hold_and_remove", "kill"), ("spool", "power"), ("workflow", "kill")])
def test_promises_hold_through_a_sampled_fault(act, fault):
    """Timing can take an act past a point, so the next in the seeded order is then tried."""
    plans = sorted((plan for plan in cached_plans_for(act) if plan.fault == fault),
                   key=lambda plan: zlib.crc32(f"{SEED} {plan}".encode()))
    assert any(play(act, plan).has_struck for plan in plans[:5])


@pytest.mark.parametrize("point", ["master sync passwords.d", "master renamed POOL"])
def test_key_of_a_master_that_died_making_it_outlasts_a_power_cut(point):
    assert play("first_start", Plan("kill", 1, point)).has_struck


def test_missing_sync_of_an_output_is_found():
    with pytest.raises(AssertionError, match="output is wrong"):
        play("complete", Plan("omit", 1, "shadow sync .condor_part.N.N.N.N"))


def test_older_runs_result_does_not_end_the_next():
    with Rig() as rig:
        user = rig.user
        user.script("job.sh", """
            [ -e failed ] || { touch failed; exit 1; }
            until [ -e go ]; do sleep 0.05; done""")
        rig.start()
        rig.arm(Plan("echo", 1, "starter send run-ended"))
        job = user.submit("executable = job.sh", "max_retries = 1", "queue")
        rig.until(lambda: "starter echo run-ended" in rig.trace())
        user.write("go")
        ad = user.finishes(job)
        assert (ad["ExitCode"], ad["NumJobStarts"], ad["NumJobCompletions"]) == (0, 2, 2)
        assert user.life(job).count(Ev.TERMINATED) == 1


def test_clocks_that_step_apart_end_no_lease_and_make_no_usage_negative():
    def step(ahead_s):
        for roles, sign in ((OTHER_SIDE, 1), (EXECUTE_SIDE, -1)):
            for role in roles:
                rig.set_control(f"clock.{role}", str(sign * ahead_s))

    with Rig() as rig:
        user = rig.user
        rig.start()
        job, process = start_waiter(user, f"job_lease_duration = {LEASE_S}")
        for ahead_s in (DAY_S, -DAY_S):
            step(ahead_s)
            stays(lambda: user.statuses(job) == [RUNNING] and process.is_alive(), LEASE_S / 2)
        user.write("go")
        ad = user.finishes(job)
        assert ad["CompletionDate"] < ad["QDate"], "the clock was not stepped"
        assert (ad["ExitCode"], ad["NumJobStarts"]) == (7, 1)
        assert [event.code for event in user.events(job) if event.code != Ev.IMAGE_SIZE] == [
            Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
        times = {name: ad[name] for name in (
            "RemoteWallClockTime", "CommittedTime", "CumulativeSlotTime", "CommittedSlotTime")}
        assert all(LEASE_S - 1 <= time < DAY_S / 2 for time in times.values()), times
        usages = user.out("condor_userprio -allusers -af WeightedAccumulatedUsage").split()
        assert usages and all(0 <= float(usage) < DAY_S / 2 for usage in usages), usages
