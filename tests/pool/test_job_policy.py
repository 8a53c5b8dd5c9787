"""What a job remembers of its machines, jobs that need not run, and corners of the life cycle."""

import time

import pytest

from tests.support.pool import static_slots
from tests.support.user import COMPLETED, HELD, IDLE, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = static_slots(3) + "MAX_JOBS_SUBMITTED = 20\nSYSTEM_JOB_MACHINE_ATTRS = Memory\n"

GENERIC = 8


def test_job_can_avoid_the_slots_that_it_failed_in(user):
    job = user.submit("executable = /bin/false", "max_retries = 2",
                      "job_machine_attrs = SlotID, No", "job_machine_attrs_history_length = 3",
                      "requirements = SlotID =!= MachineAttrSlotID1",
                      "requirements = $(requirements) && SlotID =!= MachineAttrSlotID2", "queue")
    ad = user.finishes(job)
    assert {ad[f"MachineAttrSlotID{age}"] for age in range(3)} == {1, 2, 3}
    assert ad["LastRemoteHost"].startswith(f"slot{ad['MachineAttrSlotID0']}@")
    assert (ad["MachineAttrMemory2"], ad["MachineAttrNo0"]) == (1024, None)
    assert "MachineAttrSlotID3" not in ad


def test_site_has_the_latest_slot_remembered(user):
    ad = user.finishes(user.submit("executable = /bin/false", "max_retries = 1", "queue"))
    assert [name for name in ad if name.startswith("MachineAttr")] == ["MachineAttrMemory0"]


@pytest.mark.parametrize("line", [
    "job_machine_attrs = a-b", "job_machine_attrs_history_length = 101"])
def test_what_cannot_be_remembered_is_refused(user, line):
    user.write("job.sub", f"{SLEEPER}{line}\nqueue")
    assert "job_machine_attrs" in user.refusal("condor_submit job.sub")


@pytest.mark.parametrize("lines, end, told", [
    ("", {"ExitCode": 0}, "return value 0"),
    ("noop_job_exit_signal = 9", {"ExitSignal": 9, "ExitBySignal": True}, "signal 9"),
    ("noop_job_exit_signal = 9\nnoop_job_exit_code = 3", {"ExitCode": 3}, "return value 3")])
def test_noop_job_ends_without_running(user, lines, end, told):
    job = user.submit("executable = /bin/touch", "arguments = ran.$(Process)", lines,
                      "noop_job = ProcId == 0", "queue 2")
    skipped, _ = user.all_finish(job, 2)
    assert skipped.items() >= {"JobStatus": COMPLETED, "NumJobStarts": 0, **end}.items()
    assert (user.exists("ran.0"), user.exists("ran.1")) == (False, True)
    submitted, ended = [event for event in user.events(job) if event.proc == 0]
    assert (submitted.code, ended.code) == (Ev.SUBMIT, Ev.TERMINATED) and told in ended.text


def test_run_that_a_hold_has_ended_is_not_told_again_at_its_removal(user):
    user.script("job.sh", "trap '' TERM; touch up; until [ -e go ]; do sleep 0.05; done")
    job = user.submit("executable = job.sh", "queue")
    user.logs(job, Ev.EXECUTE)
    eventually(lambda: user.exists("up"))
    user.out(f"condor_hold {job}")
    user.out(f"condor_rm {job}")
    user.write("go")
    user.finishes(job)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.HELD, Ev.ABORTED]


def test_missed_cron_time_is_told(user):
    job = user.submit(SLEEPER, "cron_month = 2", "cron_day_of_month = 29", "requirements = false",
                      "queue")
    eventually(lambda: "DeferralTime" in user.queue(job)[0])
    user.out(f"condor_qedit {job} DeferralTime 1000")
    assert "missed" in user.logs(job, GENERIC).text
    [ad] = user.queue(job)
    assert (ad["JobStatus"], ad["NumMissedStarts"], ad["LastMissedStartTime"]) == (IDLE, 1, 1000)
    assert ad["DeferralTime"] > time.time() - 60


@pytest.mark.parametrize("delay", [100, 100000])  # with its slot already, and without
def test_job_whose_deferral_is_taken_away_starts_at_once(user, delay):
    job = user.submit("executable = /bin/true", f"deferral_time = time() + {delay}", "queue")
    eventually(lambda: isinstance(user.queue(job)[0]["DeferralTime"], int))
    user.out(f"condor_qedit {job} DeferralTime undefined")
    assert user.finishes(job)["ExitCode"] == 0
    assert Ev.HELD not in user.life(job)


def test_site_limits_the_whole_queue(user):
    user.submit(SLEEPER, "hold = true", "queue 15")
    user.write("job.sub", SLEEPER + "hold = true\nqueue 6")
    assert "MAX_JOBS_SUBMITTED" in user.refusal("condor_submit job.sub")
    user.submit(SLEEPER, "hold = true", "max_idle = 10", "queue 30")
    assert user.statuses() == [HELD] * 20
