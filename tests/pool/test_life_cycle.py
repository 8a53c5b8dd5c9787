"""What a user can do to a job, or have done to it by policy."""

import time

import pytest

from tests.support.user import COMPLETED, HELD, REMOVED, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays

POOL_CONFIG = """
    SUBMIT_REQUIREMENT_NAMES = Modest, Labelled
    SUBMIT_REQUIREMENT_Modest = RequestCpus <= 16
    SUBMIT_REQUIREMENT_Modest_REASON = strcat("nobody needs ", RequestCpus, " cores")
    SUBMIT_REQUIREMENT_Labelled = Project =!= ""
    SUBMIT_REQUIREMENT_Labelled_IS_WARNING = true

    SYSTEM_PERIODIC_HOLD = JobStatus == 2 && Project =?= "greedy"
    SYSTEM_PERIODIC_HOLD_REASON = "too greedy"
    SYSTEM_PERIODIC_HOLD_SUBCODE = 5
    SYSTEM_PERIODIC_REMOVE_NAMES = Old
    SYSTEM_PERIODIC_REMOVE_Old = Project =?= "over"
"""

# Prints how many times it has been started, this time included, and leaves that number in $n.
COUNT_STARTS = "echo x >> starts; n=$(wc -l < starts); echo $n\n"


def test_hold_stops_a_running_job_and_release_starts_it_afresh(user):
    user.script("job.sh", COUNT_STARTS + "[ $n = 2 ] || exec sleep 600")
    job = user.submit("executable = job.sh", "queue")
    eventually(lambda: user.lines("starts"))
    assert user.out(f"condor_hold -reason 'lunch break' {job}.0").strip() == f"Job {job}.0 held"
    ad = user.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 1 and "lunch break" in ad["HoldReason"]
    assert "Code 1 Subcode 0" in user.logs(job, Ev.HELD).text
    _, header, row, *_ = user.rows("condor_q -hold")
    assert header == ["ID", "OWNER", "HELD_SINCE", "HOLD_REASON"] and "lunch" in row
    assert user.out(f"condor_release {job}.0").strip() == f"Job {job}.0 released"
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["NumHolds"], ad["LastHoldReasonCode"]) == (0, 1, 1)
    assert user.life(job)[-4:] == [Ev.HELD, Ev.RELEASED, Ev.EXECUTE, Ev.TERMINATED]


def test_qedit_makes_an_unmatchable_job_run(user):
    job = user.submit("executable = /bin/true", "request_memory = 1TB", "queue")
    user.out(f"""condor_qedit {job} Note '"shrunk"'""")
    assert user.run(f"""condor_qedit {job}.0 Owner '"somebodyelse"'""").returncode == 1
    assert user.run(f"condor_qedit {job}.0 ProcId 9").returncode == 1
    user.out(f"condor_qedit {job}.0 RequestMemory 256")
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["RequestMemory"], ad["Note"]) == (0, 256, "shrunk")


def test_job_priority_sets_the_order_of_running(user):
    user.script("job.sh", "echo $1 >> order")
    job = user.submit("executable = job.sh", "arguments = $(Process)", "request_cpus = 16",
                      "hold = true",
                      "priority = $(p)", "queue p in 0, 5, 0, 0")
    user.out(f"condor_prio -p 10 {job}.3")
    assert [ad["JobPrio"] for ad in user.queue(job)] == [0, 5, 0, 10]
    user.out(f"condor_release {job}")
    user.all_finish(job, 4)
    assert user.lines("order") == ["3", "1", "0", "2"]


def test_periodic_hold_then_periodic_release(user):
    user.script("job.sh", COUNT_STARTS + "[ $n = 2 ] || exec sleep 600")
    job = user.submit("""
        executable = job.sh
        periodic_hold = JobStatus == 2 && NumJobStarts == 1 && time() - JobCurrentStartDate > 3
        periodic_hold_reason = strcat("cluster ", ClusterId, " is stuck")
        periodic_hold_subcode = 77
        periodic_release = HoldReasonSubCode == 77 && time() - EnteredCurrentStatus > 1
        queue
    """)
    held = user.logs(job, Ev.HELD)
    assert f"cluster {job} is stuck" in held.text and "Code 3 Subcode 77" in held.text
    assert user.finishes(job)["ExitCode"] == 0
    assert user.life(job)[-4:] == [Ev.HELD, Ev.RELEASED, Ev.EXECUTE, Ev.TERMINATED]


def test_periodic_remove_applies_to_running_idle_and_held_jobs(user):
    job = user.submit(SLEEPER, """
        periodic_remove = JobStatus == 2 && time() - EnteredCurrentStatus > 2
        queue
        periodic_remove = time() - QDate > 2
        requirements = false
        queue
        hold = true
        queue
    """)
    for ad in user.all_finish(job, 3):
        assert ad["JobStatus"] == REMOVED and "PeriodicRemove" in ad["RemoveReason"]
    user.logs(job, Ev.ABORTED, times=3)


def test_on_exit_remove_reruns_until_it_is_true(user):
    user.script("job.sh", COUNT_STARTS + "[ $n = 3 ]")
    job = user.submit("executable = job.sh", "on_exit_remove = ExitCode =?= 0", "queue")
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 3)
    assert user.life(job) == [Ev.SUBMIT] + [Ev.EXECUTE, Ev.EVICTED] * 2 + [Ev.EXECUTE,
                                                                           Ev.TERMINATED]


def test_on_exit_hold_keeps_failures_in_the_queue(user):
    user.script("exit.sh", "exit $1")
    job = user.submit("""
        executable = exit.sh
        arguments = $(Process)
        on_exit_hold = ExitCode != 0
        on_exit_hold_reason = strcat("exit code ", ExitCode)
        on_exit_hold_subcode = 100 + ExitCode
        queue 2
    """)
    assert user.finishes(f"{job}.0")["JobStatus"] == COMPLETED
    ad = user.reaches(f"{job}.1", HELD)
    assert (ad["HoldReason"], ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == ("exit code 1", 3,
                                                                                 101)


def test_max_retries_and_what_ends_them_early(user):
    user.script("exit.sh", "exit $1")
    retrying = "executable = exit.sh\nmax_retries = 2"
    jobs = [user.submit(retrying, lines, "queue") for lines in (
        "arguments = 1", "arguments = 0", "arguments = 9\nretry_until = 9",
        "arguments = 4\nsuccess_exit_code = 4")]
    ads = [user.finishes(job) for job in jobs]
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ads] == [(1, 3), (0, 1), (9, 1), (4, 1)]


def test_hold_codes_when_a_shared_file_is_gone_at_start(user):
    user.script("program", "true")
    user.write("input")
    user.mkdir("results")
    jobs = {name: user.submit("should_transfer_files = no", "hold = true", lines, "queue") for name,
            lines in [
        ("program", "executable = program"),
        ("results", "executable = /bin/true\noutput = results/out"),
        ("input", "executable = /bin/cat\ninput = input")]}
    assert {ad["HoldReasonCode"] for ad in user.queue()} == {15}  # submitted on hold
    user.out("rm -r program input results")
    user.out("condor_release -all")
    for name, code in [("program", 6), ("results", 7), ("input", 8)]:
        ad = user.reaches(jobs[name], HELD)
        assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (code,
                                                                   2)  # the subcode is the errno
        assert name in ad["HoldReason"]


def test_submit_requirement_refuses_the_whole_submission_and_says_why(user):
    user.write("wide.sub", SLEEPER + "request_cpus = $(n)\nqueue n in 1, 64\n")
    done = user.run("condor_submit wide.sub")
    assert done.returncode == 1 and "nobody needs 64 cores" in done.stderr
    assert user.queue() == []


def test_system_periodic_hold(user):
    ad = user.reaches(user.submit(SLEEPER, '+Project = "greedy"', "queue"), HELD)
    assert (ad["HoldReason"], ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == ("too greedy", 26,
                                                                                 5)


def test_running_too_long_puts_a_job_on_hold(user):
    execute = user.submit(SLEEPER, "allowed_execute_duration = 2", "queue")
    whole = user.submit(SLEEPER, "allowed_job_duration = 2", "queue")
    wall = user.submit(SLEEPER, "periodic_hold = RemoteWallClockTime > 2", "queue")
    codes = [user.reaches(job, HELD)["HoldReasonCode"] for job in (execute, whole, wall)]
    assert codes == [47, 46, 3]


def test_job_that_is_released_while_it_is_stopping_waits_for_its_old_run(user):
    user.script("job.sh", COUNT_STARTS + """
        [ $n = 2 ] && exit
        trap 'echo USR2 >> signals' USR2; touch ready
        until [ -e go ]; do sleep 0.05; done; exit 9
    """)
    job = user.submit("executable = job.sh", "hold_kill_sig = SIGUSR2", "queue")
    user.logs(job, Ev.EXECUTE)
    eventually(lambda: user.exists("ready"))
    user.out(f"condor_hold -subcode 8 {job}")
    assert "already held" in user.refusal(f"condor_hold {job}.0")
    assert eventually(lambda: user.lines("signals")) == ["USR2"]
    user.out(f"condor_release {job}")
    stays(lambda: len(user.lines("starts")) == 1, seconds=0.5)
    user.write("go")
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["LastHoldReasonSubCode"]) == (0, 8)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.HELD, Ev.RELEASED, Ev.EXECUTE,
                              Ev.TERMINATED]


@pytest.mark.parametrize("command, trap, lines", [
    ("condor_vacate_job {}", "exit", ""),
    ("condor_vacate_job -fast {}", "", ""),
    ("condor_qedit {} Go=true", "exit", "periodic_vacate = Go && NumShadowStarts == 1"),
])
def test_vacated_job_runs_again(user, command, trap, lines):
    user.script("job.sh",
                f"trap '{trap}' TERM; {COUNT_STARTS} [ $n = 2 ] || {{ sleep 600 & wait; }}")
    job = user.submit("executable = job.sh", lines, "queue")
    eventually(lambda: user.lines("starts"))
    user.out(command.format(f"{job}.0"))
    assert user.finishes(job)["ExitCode"] == 0
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]
    assert "not found" in user.refusal(f"condor_vacate_job {job}.0")


def test_policy_does_not_undo_a_users_hold(user):
    job = user.submit(SLEEPER, "periodic_release = true", "hold = true", "queue")
    user.reaches(job, RUNNING)
    user.out(f"condor_hold {job}")
    stays(lambda: user.statuses(job) == [HELD], seconds=1.5)


def test_hold_and_release_that_are_both_true_take_turns_once_a_second(user):
    job = user.submit(SLEEPER, "requirements = false", "periodic_hold = true",
                      "periodic_release = true", "queue")
    user.logs(job, Ev.HELD, times=2)
    [ad] = user.queue(job)
    assert ad["NumHolds"] <= ad["ServerTime"] - ad["QDate"] + 2


def test_edit_brings_a_named_site_rule_to_bear(user):
    job = user.submit(SLEEPER, "hold = true", "queue 3")
    assert user.out(
        f"condor_qedit {job} -constraint 'ProcId > 0' Project '\"over\"' Offset -1") == (
        'Set attribute "Project" for 2 matching jobs.\n'
        'Set attribute "Offset" for 2 matching jobs.\n')
    assert all("system macro SYSTEM_PERIODIC_REMOVE_Old" in ad["RemoveReason"]
               for ad in user.all_finish(job, 2))


def test_bad_edits_change_nothing(user):
    job = user.submit(SLEEPER, "hold = true", "queue")
    before = user.rows("condor_q -af JobStatus JobPrio A")
    for words, cause in [("A 1 JobStatus 1", "cannot be changed"), ("A 'two words'", "quotes"),
                         ("A", "no value"), ("'a b' 1", "not an attribute")]:
        assert cause in user.refusal(f"condor_qedit {job} {words}")
    assert "no job" in user.refusal(f"condor_qedit {job + 1} A 1")
    assert "not a priority" in user.refusal(f"condor_prio -p high {job}")
    assert user.rows("condor_q -af JobStatus JobPrio A") == before


def test_priorities_can_be_shifted(user):
    job = user.submit(SLEEPER, "hold = true", "priority = $(Process)", "queue 2")
    user.out(f"condor_prio -5 {job}")
    user.out(f"condor_prio +1 {job}.1")
    assert [ad["JobPrio"] for ad in user.queue(job)] == [-5, -3]
    user.out("condor_prio -a -p -7")
    assert [ad["JobPrio"] for ad in user.queue(job)] == [-7, -7]


def test_job_leaves_when_its_time_in_the_queue_is_up(user):
    job = user.submit("executable = /bin/true", "leave_in_queue = time() - CompletionDate < 2",
                      "queue")
    ad = user.finishes(job)
    assert ad["JobStatus"] == COMPLETED and time.time() >= ad["CompletionDate"] + 2


def test_submit_requirement_can_be_a_warning(user):
    done = user.run("""condor_submit executable=/bin/true '+Project=""' -queue 1""")
    assert done.returncode == 0 and "Labelled" in done.stderr


def test_reschedule_forces_a_cycle(own_pool):
    user = own_pool()
    cycle = "condor_status -negotiator -af LastNegotiationCycleMatches0"
    assert eventually(lambda: user.rows(cycle)) == [["undefined"]]
    eventually(lambda: user.run("condor_reschedule").returncode == 0)
    eventually(lambda: user.rows(cycle) == [["0"]])


def test_policy_sees_a_job_between_two_runs(user):
    job = user.submit("executable = /bin/false", "on_exit_remove = false",
                      "periodic_hold = JobStatus == 1 && NumJobStarts >= 1", "queue")
    assert user.reaches(job, HELD)["NumJobStarts"] == 1
    assert "exited with status 1" in user.logs(job, Ev.EVICTED).text


def test_vacated_job_gives_its_claim_back(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    [before] = user.queue(job)
    user.out(f"condor_vacate_job {job}")
    user.logs(job, Ev.EXECUTE, times=2)
    assert user.queue(job)[0]["PublicClaimId"] != before["PublicClaimId"]


def test_job_that_is_released_by_policy_only_to_fail_again_backs_off(user):
    job = user.submit("executable = /bin/true", "remote_initialdir = /nonexistent",
                      "periodic_release = true", "queue")
    began = time.monotonic()
    user.logs(job, Ev.HELD, times=4)
    assert time.monotonic() - began > 3.5  # its third rest alone is 3 seconds


def test_job_that_policy_vacates_every_time_backs_off(user):
    job = user.submit(SLEEPER, "periodic_vacate = NumJobStarts >= NumShadowStarts", "queue")
    began = time.monotonic()
    user.logs(job, Ev.EXECUTE, times=4)
    assert time.monotonic() - began > 3.5


def test_lease_is_fixed_at_the_submit(user):
    job = user.submit(SLEEPER, "hold = true", "+Long = 50", "job_lease_duration = 2 * Long",
                      "queue")
    user.out(f"condor_qedit {job} Long 1")
    assert user.queue(job)[0]["JobLeaseDuration"] == 100
