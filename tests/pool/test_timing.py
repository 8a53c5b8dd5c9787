"""Jobs that start later: by their own wish, or to spare a file server."""

import time

from tests.support.user import HELD, IDLE, REMOVED, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays


def test_deferred_job_waits_for_its_time(user):
    start = int(time.time()) + 8
    job = user.submit("executable = /bin/date", "arguments = +%s", "output = out",
                      f"deferral_time = {start}", "deferral_window = 300",
                      "deferral_prep_time = 60", "queue")
    user.finishes(job)
    assert int(user.read("out")) >= start


def test_job_takes_no_slot_until_its_preparation_time(user):
    job = user.submit("executable = /bin/true", f"deferral_time = {int(time.time()) + 3600}",
                      "queue")
    stays(lambda: user.statuses(job) == [IDLE], seconds=0.5)
    user.out(f"condor_qedit {job} DeferralPrepTime 'DeferralTime - {int(time.time()) + 2}'")
    user.reaches(job, RUNNING)
    user.out(f"condor_rm {job}")
    assert user.finishes(job)["JobStatus"] == REMOVED
    assert user.life(job) == [Ev.SUBMIT, Ev.ABORTED]


def test_job_that_is_too_late_for_its_window_is_held(user):
    job = user.submit("executable = /bin/true", f"deferral_time = {int(time.time()) - 100}",
                      "deferral_window = $(window)", "queue window in 50, 1000")
    assert user.reaches(f"{job}.0", HELD)["HoldReasonCode"] == 20
    assert user.finishes(f"{job}.1")["ExitCode"] == 0


def test_cron_job_gets_its_next_time_after_each_run(user):
    job = user.submit("executable = /bin/true", "cron_month = 2", "cron_day_of_month = 29",
                      "cron_hour = 4", "cron_minute = 5", "cron_window = 1000",
                      "on_exit_remove = false", "queue")

    def planned(starts):
        return [time.localtime(ad["DeferralTime"])[1:5] for ad in user.queue(job)
                if (ad["JobStatus"], ad.get("NumJobStarts", 0)) == (IDLE, starts)
                and "DeferralTime" in ad]

    assert eventually(lambda: planned(0)) == [(2, 29, 4, 5)]
    user.out(f"condor_qedit {job} DeferralTime {int(time.time())}")
    assert eventually(lambda: planned(1)) == [(2, 29, 4, 5)]


def test_impossible_cron_fields_hold_the_job(user):
    for fields, cause in [("cron_minute = 60", "CronMinute"),
                          ("cron_month = 2\ncron_day_of_month = 30", "no date")]:
        ad = user.reaches(user.submit(SLEEPER, fields, "queue"), HELD)
        assert ad["HoldReasonCode"] == 25 and cause in ad["HoldReason"]


def start_times(user, count, *lines):
    """When the jobs started, counted from before their submit."""
    before = time.time()
    user.script("job.sh", "date +%s.%N >> starts")
    user.all_finish(user.submit("executable = job.sh", *lines, f"queue {count}"), count)
    return sorted(float(line) - before for line in user.lines("starts"))


def test_site_spaces_starts_in_groups(own_pool):
    starts = start_times(own_pool("JOB_START_COUNT = 2\nJOB_START_DELAY = 1"), 5)
    assert starts[2] >= 0.99 and starts[4] >= 1.99


def test_job_spaces_the_next_start(user):
    assert start_times(user, 2, "next_job_start_delay = 1")[1] >= 0.99


def test_job_that_waits_for_its_turn_is_removed_at_once(own_pool):
    user = own_pool("JOB_START_DELAY = 3600")
    job = user.submit(SLEEPER, "queue 3")
    user.logs(job, Ev.EXECUTE)
    user.out(f"condor_rm {job}")
    user.all_finish(job, 3)
    assert user.life(job).count(Ev.EXECUTE) == 1


def test_cron_job_that_misses_its_time_waits_for_the_next(user):
    job = user.submit(SLEEPER, "cron_month = 2", "cron_day_of_month = 29", "requirements = false",
                      "queue")
    planned = eventually(lambda: user.queue(job)[0].get("DeferralTime"))
    user.out(f"condor_qedit {job} DeferralTime {int(time.time()) + 1}")
    eventually(lambda: user.queue(job)[0]["DeferralTime"] >= planned)
    assert user.statuses(job) == [IDLE]


def test_time_counted_from_now_comes_and_is_spent_by_the_first_run(user):
    user.script("job.sh", "[ -e ran ] || { sleep 3; touch ran; exit 1; }")
    job = user.submit("executable = job.sh", "deferral_time = time() + 2", "deferral_window = 2",
                      "deferral_prep_time = 0",
                      "max_retries = 1", "queue")
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 2)
    assert ad["DeferralTime"] >= ad["QDate"] + 2


def test_waiting_in_a_slot_is_no_run_time_and_follows_an_edit(user):
    job = user.submit("executable = /bin/true", f"deferral_time = {int(time.time()) + 200}",
                      "deferral_window = 500", "allowed_job_duration = 1",
                      "periodic_hold = RemoteWallClockTime > 1", "queue")
    user.reaches(job, RUNNING)
    stays(lambda: user.statuses(job) == [RUNNING], seconds=3)
    user.out(f"condor_qedit {job} DeferralTime=QDate AllowedJobDuration=99 PeriodicHold=false")
    assert user.finishes(job)["NumJobStarts"] == 1


def test_edited_crontab_gives_a_new_time(user):
    job = user.submit(SLEEPER, "cron_month = 2", "cron_day_of_month = 29", "cron_minute = 5",
                      "requirements = false", "queue")
    planned = eventually(lambda: user.queue(job)[0].get("DeferralTime"))
    user.out(f"condor_qedit {job} CronMinute 7")
    eventually(lambda: user.queue(job)[0].get("DeferralTime") == planned + 120)
