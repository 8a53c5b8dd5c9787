"""Scheduler and local jobs: they need no slot, and outlive their schedd."""

import signal
import time

import pytest

from tests.pool.test_recovery import NO_BACKOFF, kill_daemon, start_waiter
from tests.support.processes import Process
from tests.support.user import COMPLETED, HELD, IDLE, REMOVED, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = NO_BACKOFF + """
START = false
START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 2 && TARGET.Barred =!= true
MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER = 3
"""

SCHEDULER, LOCAL = "universe = scheduler", "universe = local"
ONCE = [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
TWICE = [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]


def minder_of(job):
    return Process.find(job.parent)


def left_behind(user):
    folders = [user.pool.dir / "local_univ_execute", user.pool.dir / "spool" / "local_runs"]
    minders = [p for p in user.pool.processes() if p.read("comm").strip() == "condor_minder"]
    return minders + [path for folder in folders for path in folder.iterdir()]


def environment_of(user, universe):
    user.script("job.sh", 'env; grep "^ClusterId" $_CONDOR_JOB_AD >&2; exit 3')
    job = user.submit(universe, "executable = job.sh", "environment = A=b", "output = out",
                      "error = err", "queue")
    ad = user.finishes(job)
    assert (ad["JobStatus"], ad["ExitCode"], user.life(job)) == (COMPLETED, 3, ONCE)
    assert user.read("err") == f"ClusterId = {job}\n"
    eventually(lambda: not left_behind(user))
    variables = dict(line.split("=", 1) for line in user.lines("out"))
    assert (variables["A"], variables["PWD"]) == ("b", str(user.dir))
    return ad, variables


def test_scheduler_job_gets_its_id_and_ad_and_no_more(user):
    ad, variables = environment_of(user, SCHEDULER)
    assert (ad["JobUniverse"], variables["CONDOR_ID"]) == (7, f"{ad['ClusterId']}.0")
    assert set(variables) - {"_", "SHLVL"} == {"A", "PWD", "CONDOR_ID", "_CONDOR_JOB_AD"}


def test_local_job_gets_a_scratch_folder(user):
    ad, variables = environment_of(user, LOCAL)
    assert (ad["JobUniverse"], variables["TMPDIR"]) == (12, variables["_CONDOR_SCRATCH_DIR"])
    assert variables["_CONDOR_JOB_IWD"] == str(user.dir) and "OMP_NUM_THREADS" not in variables


def test_limits_keep_jobs_waiting_and_say_so(user):
    local = user.submit(LOCAL, SLEEPER, "+Barred = true", "queue", "+Barred = false",
                        "requirements = TARGET.Memory < 0", "queue", "requirements = true",
                        "queue 3", "priority = 1", "queue")
    scheduler = user.submit(SCHEDULER, SLEEPER, "queue 4")
    eventually(lambda: user.statuses(local) == [IDLE, IDLE, RUNNING, IDLE, IDLE, RUNNING])
    eventually(lambda: user.statuses(scheduler) == [RUNNING] * 3 + [IDLE])
    assert "START_LOCAL_UNIVERSE" in user.queue(f"{local}.3")[0]["LastRejMatchReason"]
    assert "SCHEDULER_JOBS_PER_OWNER" in user.out(f"condor_q -analyze {scheduler}.3")
    figures = "TotalLocalJobsRunning TotalLocalJobsIdle TotalSchedulerJobsRunning"
    eventually(lambda: user.rows(f"condor_status -schedd -af {figures}") == [["2", "4", "3"]])
    user.out(f"condor_rm {local}.2 {local}.4 {local}.5 {scheduler}.0")
    eventually(lambda: user.statuses() == [IDLE, IDLE, RUNNING] + [RUNNING] * 3)
    assert "Requirements" in user.queue(f"{local}.1")[0]["LastRejMatchReason"]
    user.out(f"condor_qedit {local}.0 Barred false")
    user.reaches(f"{local}.0", RUNNING)


def test_each_way_of_stopping_sends_its_own_signal(user):
    user.script("job.sh", """
        for name in HUP USR1 USR2; do trap "echo $name >> said; exit" $name; done
        setsid sh -c 'trap "" TERM; echo $$ >> strays; exec sleep 600' &
        while :; do sleep 0.05; done
    """)
    job = user.submit(SCHEDULER, "executable = job.sh", "kill_sig = SIGHUP",
                      "hold_kill_sig = SIGUSR2", "remove_kill_sig = SIGUSR1", "queue")
    for runs, command in enumerate(["condor_vacate_job", "condor_hold", "condor_rm"], 1):
        stray = Process.find(int(eventually(lambda: user.lines("strays")[runs - 1:])[0]))
        user.out(f"{command} {job}")
        eventually(lambda: not stray.is_alive())
        if command == "condor_hold":
            user.out(f"condor_release {job}")
    assert user.finishes(job)["JobStatus"] == REMOVED
    assert user.lines("said") == ["HUP", "USR2", "USR1"]


def test_job_that_ignores_its_signal_is_killed_in_time_or_by_force(user):
    user.script("job.sh", "trap '' TERM; echo $$ >> pids; while :; do sleep 0.05; done")
    job = user.submit(LOCAL, "executable = job.sh", "queue", "job_max_vacate_time = 0", "queue")
    eventually(lambda: len(user.lines("pids")) == 2)
    processes = [Process.find(int(pid)) for pid in user.lines("pids")]
    user.out(f"condor_rm {job}")
    user.finishes(f"{job}.1")
    assert user.statuses(job) == [REMOVED]
    user.out(f"condor_rm -forcex {job}")
    eventually(lambda: not any(process.is_alive() for process in processes))
    eventually(lambda: not left_behind(user))


def test_missing_program_holds_the_job(user):
    user.script("program", "true")
    job = user.submit(LOCAL, "executable = program", "hold = true", "queue")
    user.out("rm program")
    user.out(f"condor_release {job}")
    assert user.reaches(job, HELD)["HoldReasonCode"] == 6


def test_deferred_job_waits_for_its_time(user):
    start = int(time.time()) + 2
    job = user.submit(LOCAL, "executable = /bin/date", "arguments = +%s", "output = out",
                      f"deferral_time = {start}", "deferral_window = 300", "queue")
    user.finishes(job)
    assert int(user.read("out")) >= start


def test_killed_job_runs_again_if_its_policy_says_so(user):
    job, process = start_waiter(user, SCHEDULER, "on_exit_remove = !ExitBySignal")
    process.kill()
    user.write("go")
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (7, TWICE)


def test_removal_takes_the_jobs_that_it_names_along(user):
    job = user.submit(SCHEDULER, SLEEPER, '+OtherJobRemoveRequirements = "Boss =?= $(cluster)"',
                      "queue")
    nodes = user.submit(SLEEPER, f"+Boss = {job}", "queue 2", "+Boss = 0", "queue")
    user.out(f"condor_rm {job}")
    user.finishes(job)
    removed = user.all_finish(nodes, 2)
    assert all(f"when job ({job}.0) was removed" in ad["RemoveReason"] for ad in removed)
    assert user.statuses() == [IDLE]


def test_job_outlives_its_schedd_and_obeys_the_next(user):
    job, process = start_waiter(user, SCHEDULER)
    for _ in range(2):
        kill_daemon(user, "condor_schedd")
        assert user.statuses(job) == [RUNNING] and process.is_alive()
    user.out(f"condor_rm {job}")
    assert user.finishes(job)["JobStatus"] == REMOVED and not process.is_alive()
    eventually(lambda: not left_behind(user))


def test_end_that_no_schedd_saw_is_recorded_once(user):
    job, process = start_waiter(user, LOCAL)
    user.pool.daemon("condor_schedd").kill(signal.SIGSTOP)
    user.write("go")
    eventually(lambda: not process.is_alive())
    kill_daemon(user, "condor_schedd")
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (7, ONCE)
    assert len(user.lines("starts")) == 1


@pytest.mark.parametrize("is_orphan", [False, True])
def test_job_does_not_outlive_its_minder(user, is_orphan):
    job, process = start_waiter(user, SCHEDULER)
    if is_orphan:
        kill_daemon(user, "condor_schedd")
        assert user.statuses(job) == [RUNNING]
    minder_of(process).kill()
    eventually(lambda: len(user.lines("starts")) == 2)
    assert not process.is_alive()
    user.write("go")
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (7, TWICE)
    eventually(lambda: not left_behind(user))


def test_job_is_killed_when_its_lease_runs_out(user):
    job, process = start_waiter(user, SCHEDULER, "job_lease_duration = 2")
    master = user.pool.master()
    master.kill(signal.SIGSTOP)
    try:
        user.pool.daemon("condor_schedd").kill()
        eventually(lambda: not process.is_alive())
    finally:
        master.kill(signal.SIGCONT)
    user.write("go")
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (7, TWICE)


def test_stopping_the_pool_vacates_it(own_pool):
    user = own_pool()
    user.script("job.sh", "trap 'touch go; exit 1' TERM; touch up\n"
                          "until [ -e go ]; do sleep 0.05; done")
    job = user.submit(SCHEDULER, "executable = job.sh", "queue")
    eventually(lambda: user.exists("up"))
    user.pool.stop(signal.SIGTERM)
    assert user.exists("go")
    user.pool.start()
    assert (user.finishes(job)["ExitCode"], user.life(job)) == (0, TWICE)


def test_in_a_system_pool_it_runs_as_its_owner_and_removes_only_theirs(alice, bob):
    bystander = bob.submit(SLEEPER, "queue")
    job, process = start_waiter(alice, SCHEDULER, '+OtherJobRemoveRequirements = "true"')
    assert set(process.status("Uid") + minder_of(process).status("Uid")) == {str(alice.account.uid)}
    kill_daemon(alice, "condor_schedd")
    assert alice.statuses(job) == [RUNNING] and process.is_alive()
    alice.out(f"condor_rm {job}")
    alice.finishes(job)
    assert bob.statuses(bystander) == [IDLE]
    eventually(lambda: not left_behind(alice))


def test_policy_sees_what_it_uses(user):
    job = user.submit(LOCAL, SLEEPER, "periodic_hold = ResidentSetSize > 0", "queue")
    assert user.reaches(job, HELD)["HoldReasonCode"] == 3


def test_checkpoint_code_does_not_keep_a_job_idle(user):
    job = user.submit(LOCAL, "executable = /bin/true\ncheckpoint_exit_code = 85\nqueue")
    assert user.finishes(job)["ExitCode"] == 0


def test_file_transfer_is_warned_of(user):
    user.write("job.sub", f"{LOCAL}\n{SLEEPER}transfer_output_files = a\nqueue")
    done = user.run("condor_submit job.sub")
    assert done.returncode == 0 and "transfer_output_files = a: this is not used" in done.stderr
